import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { start } from "./harness.ts";

/** A new folder for one test, with a way to start `file` spouts on paths inside it. */
export function folder(t) {
  const dir = t.testdir();
  const at = (name) => join(dir, name);
  const spout = (name, stored, options = {}, context = {}) =>
    start("spout", "file", { path: at(name), ...options }, { stored: new Map(stored), ...context });
  function write(files) {
    for (const [name, content] of Object.entries(files)) writeFileSync(at(name), content);
  }
  return { dir, at, spout, write };
}

/** Asks until the spout has emitted `total` tuples in all, or has ended. */
export async function take(spout, total) {
  while (spout.values.length < total) {
    const answer = await spout.ask({ command: "next", count: total - spout.values.length });
    if (answer.kind || answer.done) break;
  }
  return spout;
}

export async function stateAfter(spout, total) {
  await (await take(spout, total)).close();
  return spout.state;
}

/** Asks a following spout until it has nothing more, and returns all that it has emitted. */
export async function catchUp(spout) {
  // The first empty answer may only have finished a cycle through the files.
  for (let emptyAnswers = 0; emptyAnswers < 2; ) {
    const before = spout.values.length;
    await spout.ask({ command: "next", count: 5000 });
    emptyAnswers = spout.values.length === before ? emptyAnswers + 1 : 0;
  }
  return spout.values;
}
