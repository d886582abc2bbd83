import { chmodSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { CachedScript } from "../../src/tools/cli/cached-script.ts";
import { exited, project } from "../support/project.ts";

const FILES = {
  "topology.yaml": `
    spouts:
      lines: { use: stdin }
    bolts:
      print: { use: stdout, inputs: [{ from: lines, grouping: custom, module: first.mjs }] }
  `,
  "first.mjs": "export default await Promise.resolve(({ targets }) => () => targets[0]);",
};

t.test("the host's compiled code is used again, but only while it is whole and private", async (t) => {
  const folder = project(t, FILES);
  const cache = folder.path("caches/polybolt/host");
  const run = async (caches = folder.path("caches")) => {
    const ended = await folder.run([], { env: { XDG_CACHE_HOME: caches }, input: "a\n" });
    exited(t, ended, 0);
    t.strictSame(ended.rows, [{ line: "a" }]);
  };
  await run();
  const slot = join(cache, readdirSync(cache)[0]);
  const { ino } = statSync(slot);
  await run();
  t.equal(statSync(slot).ino, ino, "code that V8 accepts is not written again");

  const damaged = readFileSync(slot).fill(0, 1000, 50_000);
  writeFileSync(slot, damaged);
  await run();
  t.notOk(readFileSync(slot).equals(damaged), "damaged code is replaced");

  writeFileSync(slot, "");
  chmodSync(cache, 0o777);
  await run();
  t.equal(statSync(slot).size, 0, "a folder that others can write to is left alone");

  await run(folder.path("topology.yaml/no-folder"));
});

t.test("code is not taken for another source of the same length", async (t) => {
  const folder = project(t, {});
  process.env.XDG_CACHE_HOME = folder.path("caches");
  const results = ["1", "2"].map((source) => {
    writeFileSync(folder.path("script.js"), source);
    const cached = new CachedScript(folder.path("script.js"), "run");
    cached.save();
    return cached.script.runInThisContext();
  });
  t.strictSame(results, [1, 2]);
});

t.test("no cache is made for a user without a home", async (t) => {
  const folder = project(t, {});
  for (const HOME of ["", folder.path("nobody")]) {
    exited(t, await folder.cli(["--version"], { env: { HOME, XDG_CACHE_HOME: "" } }).ended, 0);
  }
  t.strictSame(readdirSync(folder.dir), []);
});

t.test("a grouping module that never loads is an error", async (t) => {
  const run = await project(t, { ...FILES, "first.mjs": "await new Promise(() => {});" }).run([], { input: "" });
  t.match(run, { code: 1, stderr: /can never happen.*grouping module/ });
});
