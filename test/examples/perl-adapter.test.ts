import { readFileSync } from "node:fs";
import t from "tap";
import { packagePath } from "../../src/base/package-root.ts";
import { exited, project } from "../support/project.ts";
import { exampleFiles } from "./example.ts";

const files = exampleFiles("perl-adapter");
const tutorial = readFileSync(packagePath("docs/writing-an-adapter.md"), "utf8");
const ACRONYMS = [
  { phrase: "practical extraction and report language", acronym: "PERL" },
  { phrase: "directed acyclic graph", acronym: "DAG" },
  { phrase: "end of input", acronym: "EOI" },
];

t.test("it passes the levels that it declares, with no warning", async (t) => {
  const run = await project(t, files).cli(["conform", "--timeout", "20s", "--", "testee.pl"]).ended;
  t.equal(run.code, 0, "exits 0", { report: run.stdout.replace(/^ok .*\n/gm, "") });
  for (const level of ["classic", "batch"]) {
    t.match(run.stdout, new RegExp(`^${level}: +[1-9]\\d+ passed, 0 failed, \\d+ skipped$`, "m"));
  }
});

for (const [protocol, flags] of Object.entries({ batch: [], classic: ["--until-idle", "500ms"] })) {
  t.test(`its topology runs on the ${protocol} protocol`, async (t) => {
    const run = await project(t, files).run(["--strict", ...flags], { env: { PROTOCOL: protocol } });
    exited(t, run, 0);
    t.strictSame(run.rows, ACRONYMS);
    t.hasStrict(run.summary.components, { phrases: { protocol }, acronym: { protocol, acked: 3 } });
  });
}

t.test("the tutorial's code is in the example, in the file that it last named", async (t) => {
  const blocks = [...tutorial.matchAll(/^```perl\n(.*?)^```$/gms)];
  t.ok(blocks.length > 10);
  for (const { 1: code, index } of blocks) {
    const [, file] = [...tutorial.slice(0, index).matchAll(/\]\(\.\.\/examples\/perl-adapter\/(.+?)\)/g)].at(-1);
    t.ok(files[file].includes(code), `${file}: ${code.trim().split("\n")[0]}`);
  }
});
