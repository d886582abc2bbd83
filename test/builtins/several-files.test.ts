import { appendFileSync, renameSync } from "node:fs";
import t from "tap";
import { catchUp, folder, stateAfter } from "./file-support.ts";

const FILES = { "a.log": "a1\na2\n", "b.log": "b1\nb2\n" };

/** Asks for one tuple at a time, and returns `behind` of each answer. */
async function behindIn(spout, turns, afterEach = () => {}) {
  const flags = [];
  for (let turn = 0; turn < turns; turn++) {
    flags.push((await spout.ask({ command: "next", count: 1 })).behind === true);
    afterEach();
  }
  return flags;
}

t.test("finite files are behind until their end, unless they are sorted or only one is unread", async (t) => {
  const { spout, write } = folder(t);
  write({ ...FILES, "empty.txt": "", "one.txt": "1\n2\n" });
  const flagsOf = async (started, turns) => {
    const flags = await behindIn(started, turns);
    await started.close();
    return flags;
  };
  t.strictSame(await flagsOf(spout("*.log"), 5), [true, true, true, true, false]);
  t.strictSame(await flagsOf(spout("*.log", [], { sorted: true }), 2), [false, false]);
  t.strictSame(await flagsOf(spout("*.txt"), 2), [false, false]);
  t.strictSame(await flagsOf(spout("*.log", await stateAfter(spout("*.log"), 3)), 1), [false]);
});

t.test("a pass over followed files ends where they ended when it began, however fast they grow", async (t) => {
  const { at, spout, write } = folder(t);
  write(FILES);
  const started = spout("*.log", [], { follow: true });
  const grow = () => {
    for (const name of Object.keys(FILES)) appendFileSync(at(name), "new\n");
  };
  t.strictSame(await behindIn(started, 4, grow), [true, true, true, true]);
  t.equal(started.task.quietMs, 0);
  t.strictSame(await behindIn(started, 1, grow), [false]);
  t.ok(started.task.quietMs > 0, "it has caught up");
  t.strictSame(started.values, ["a1", "a2", "b1", "b2"]);
  t.strictSame(await behindIn(started, 11, grow), [...Array(10).fill(true), false]);
  await started.close();
});

t.test("one followed file is never behind, and its lines stay in order if it is rotated in a pass", async (t) => {
  const { at, spout, write } = folder(t);
  write(FILES);
  const started = spout("a.log", [], { follow: true });
  t.strictSame(await behindIn(started, 1), [false]);
  appendFileSync(at("a.log"), "a3\n");
  renameSync(at("a.log"), at("a.log.1"));
  write({ "a.log": "a4\n" });
  t.strictSame(await catchUp(started), ["a1", "a2", "a3", "a4"]);
  await started.close();
});
