import { execa } from "execa";
import t from "tap";
import { packagePath } from "../../src/base/package-root.ts";
import { project } from "../topology/project.ts";

async function lint(t, files: Record<string, string>) {
  const args = ["--import", "tsx", "scripts/lint-layers.ts", project(t, files)];
  const { exitCode, stderr } = await execa(process.execPath, args, { cwd: packagePath(), reject: false });
  return { exitCode, places: stderr.match(/^(src|scripts)\/\S+/gm) ?? [], stderr };
}

t.test("imports from the same layer, from earlier layers and from packages pass", async (t) => {
  const result = await lint(t, {
    "src/host/a.ts": `import "./monitor/b.ts"; import "../base/c.ts"; import "yaml";
      // import "../tools/in-a-comment.ts";`,
    "src/engine/run/a.ts": `import "../routing/b.ts"; import "../limits.ts";`,
    "scripts/a.ts": `import "../src/tools/b.ts";`,
  });
  t.hasStrict(result, { exitCode: 0, stderr: "" });
});

t.test("every form of import from a later layer is refused, with its place", async (t) => {
  const { exitCode, places, stderr } = await lint(t, {
    "src/engine/limits.ts": `import "./routing/a.ts";`,
    "src/engine/routing/a.ts": `import "../tracking/b.ts";`,
    "src/host/a.ts": `import { a } from "../tools/a.ts";
      import type { B } from "../tools/b.ts";
      export * from "../tools/c.ts";
      export type { D } from "../tools/d.ts";
      export const load = () => import("../tools/e.ts");
      export type F = import("../tools/f.ts").F;`,
    "src/misc/a.ts": "",
    "src/tools/a.tsx": `import "../../scripts/a.ts";
      import "../../test/a.ts";`,
  });
  t.equal(exitCode, 1);
  t.strictSame(places, [
    "src/engine/limits.ts:1",
    "src/engine/routing/a.ts:1",
    ...[1, 2, 3, 4, 5, 6].map((line) => `src/host/a.ts:${line}`),
    "src/misc/a.ts",
    "src/tools/a.tsx:1",
    "src/tools/a.tsx:2",
  ]);
  t.match(stderr, "src/host/a.ts:2 imports src/tools/b.ts, but src/host may not depend on src/tools.");
});
