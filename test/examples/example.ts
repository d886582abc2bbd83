import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import fc from "fast-check";
import { packagePath } from "../../src/base/package-root.ts";
import { sorted } from "../support/components.ts";
import { exited, project } from "../support/project.ts";

/** An example's files, without what running it in place leaves behind. */
export function exampleFiles(name) {
  const dir = packagePath("examples", name);
  const files = readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(dir, join(entry.parentPath, entry.name)))
    .filter((file) => !/^\.|__pycache__/.test(file));
  return Object.fromEntries(files.map((file) => [file, readFileSync(join(dir, file))]));
}

/** A copy of an example with other data, which it reads in many small checkpoints, so that its watermarks move often. */
export function inSmallSteps(t, name, data) {
  const files = exampleFiles(name);
  const jsonLines = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");
  for (const [file, rows] of Object.entries(data)) files[file] = Buffer.from(jsonLines(rows));
  return project(t, { ...files, "topology.yaml": `checkpoint: 1ms\nmax_pending: 40\n${files["topology.yaml"]}` });
}

/** Seeded records of whole numbers, each from 0 up to and including its limit. */
export function randomRecords(count, limits, seed = 1) {
  const fields = Object.entries(limits).map(([name, max]) => [name, fc.nat({ max })]);
  return fc.sample(fc.noBias(fc.record(Object.fromEntries(fields))), { numRuns: count, seed });
}

export async function printsExactly(t, folder, expected, env = {}) {
  const run = await folder.run([], { env });
  exited(t, run, 0);
  t.ok(expected.length > 0, "there is something to find");
  t.strictSame(sorted(run.rows), sorted(expected), `the rows are right with ${JSON.stringify(env)}`);
}
