import { symlinkSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { packagePath } from "../../src/base/package-root.ts";
import { check } from "../../src/tools/cli/check.ts";
import { project } from "./project.ts";

t.test("check shows what each component will be started with", async (t) => {
  const dir = project(t, {
    "count.py": "",
    "flow.yaml": `
spouts: { lines: { use: stdin } }
bolts: { count: { run: count.py, parallelism: 2, inputs: [{ from: lines }] } }`,
  });
  symlinkSync(packagePath(".tools/venv"), join(dir, ".venv"));
  const printed = t.capture(console, "log");
  await check(join(dir, "flow.yaml"));
  t.strictSame(printed.args().flat(), [
    `${dir}/flow.yaml: the topology flow has no problems`,
    "  spout  lines  1 task   built-in stdin",
    `  bolt   count  2 tasks  ${dir}/.venv/bin/python3, with the packages of ${dir}/.venv`,
  ]);
});
