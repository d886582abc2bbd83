import { symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import t from "tap";
import { readCheck, readMinitest, readPhpunit, readPytest } from "../../scripts/suite/outcomes.ts";
import { quickSteps } from "../../scripts/suite/quick.ts";
import { runSuite } from "../../scripts/suite/run.ts";
import { type Step, tapStep } from "../../scripts/suite/steps.ts";
import { packagePath } from "../../src/base/package-root.ts";
import { project } from "../topology/project.ts";

async function run(steps: Step[], words: string[] = []) {
  const lines: string[] = [];
  const code = await runSuite(steps, words, (text) => lines.push(text));
  return { code, report: lines.join("\n"), closing: lines.at(-1)?.trim() };
}

const shell = (name: string, script: string, read = readCheck) => ({
  name,
  argv: ["sh", "-c", script],
  cwd: ".",
  read,
});

t.test("the closing line adds up what each real runner counted, and failures are shown", async (t) => {
  const dir = project(t, {
    "a.test.mjs": `import t from "tap";
      t.test("good", async (t) => { t.pass(); t.pass(); });
      t.test("bad", async (t) => t.equal("tap found", "tap wanted"));`,
    "test_a.py": "def test_a(): assert True\ndef test_b(): assert True\ndef test_c(): assert not 'pytest says no'",
    "a_test.rb": `require "minitest/autorun"
      describe("a") { it("a") { pass }; it("b") { raise "minitest says no" }; it("c") { skip } }`,
    "ATest.php": `<?php class ATest extends PHPUnit\\Framework\\TestCase {
      function testA() { $this->assertTrue(true); } function testB() { $this->fail("phpunit says no"); } }`,
  });
  symlinkSync(packagePath("node_modules"), join(dir, "node_modules"));
  const cwd = relative(packagePath(), dir);
  const { code, report, closing } = await run([
    tapStep(join(dir, "a.test.mjs")),
    { name: "pytest", argv: [packagePath(".tools/venv/bin/pytest"), "-q"], cwd, read: readPytest },
    { name: "minitest", argv: ["ruby", "a_test.rb"], cwd, read: readMinitest },
    { name: "phpunit", argv: ["phpunit", "ATest.php"], cwd, read: readPhpunit },
  ]);
  t.equal(closing, "5 passed, 4 failed, 1 skipped");
  t.equal(code, 1);
  for (const text of ["tap found", "pytest says no", "minitest says no", "phpunit says no"]) t.match(report, text);
});

t.test("a runner that dies, is missing or finds no test has failed", async (t) => {
  const { read } = tapStep("");
  const { code, report, closing } = await run([
    shell("dies", "echo ok 1; echo 1..1; echo last words >&2; exit 3", read),
    shell("stops short", "echo 1..2; echo ok 1", read),
    shell("empty", "echo no tests ran in 0.01s", readPytest),
    { name: "missing", argv: ["no-such-linter"], cwd: ".", read: readCheck },
  ]);
  t.equal(closing, "2 passed, 4 failed");
  t.equal(code, 1);
  t.match(report, "last words");
});

t.test("words choose steps, and a word that matches none is refused", async (t) => {
  const steps = [shell("lint ruby", "echo noise"), shell("lint php", "false")];
  const chosen = await run(steps, ["Ruby"]);
  t.hasStrict(chosen, { code: 0, closing: "1 passed, 0 failed" });
  t.notMatch(chosen.report, /noise/);
  t.has(await run(steps, ["ruby", "perl"]), { code: 2 });
});

t.test("the quick steps have the unit tests, the linters and one smoke test, but no test with a server", async (t) => {
  const names = quickSteps().map(({ name }) => name.replace(/^tap /, ""));
  const included = [
    "test/values/hash.test.ts",
    "test/wire/framing.test.ts",
    "test/simulation/simulation.test.ts",
    "test/run/first-steps.test.ts",
    "pytest adapters/python",
    "lint typescript: layers",
  ];
  t.strictSame(
    included.filter((name) => !names.includes(name)),
    [],
  );
  t.strictSame(
    names.filter((name) => /\.slow\.|test\/package\/|test\/state\/killed|test\/conform\/adapters/.test(name)),
    [],
  );
});
