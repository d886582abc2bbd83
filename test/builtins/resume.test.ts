import { appendFileSync, copyFileSync, readFileSync, renameSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import t from "tap";
import { folder, stateAfter, take } from "./file-support.ts";
import { start } from "./harness.ts";

t.test("every format goes on after any record, with the right line numbers", async (t) => {
  const { at, spout } = folder(t);
  const csv = 'Title\nn;x\n1;"a\nb"\n\n2;\nbad\n3;';
  const files = [
    ["a.txt", Buffer.from("\xef\xbb\xbf1\r\n2\n\xff\n3", "latin1"), "line"],
    ["a.jsonl", '{"n":1}\n\n{"n":2}\nbad\n{"n":3}\n', "n"],
    ["a.csv", csv, "n"],
    ["b.csv", Buffer.from(`\ufeff${csv}`, "utf16le"), "n"],
    ["a.csv.gz", gzipSync(csv), "n"],
  ];
  for (const [name, content, field] of files) {
    writeFileSync(at(name), content);
    const open = (stored) => spout(name, stored, {}, { fields: [field] });
    const whole = open();
    await whole.readAll();
    t.strictSame([whole.values.length, whole.refusals.length], [4, 1]);
    for (let count = 1; count <= 4; count++) {
      const first = open();
      const second = open(await stateAfter(first, count));
      t.match(await second.readAll(), { kind: "closed" });
      t.strictSame([...first.values, ...second.values], whole.values, `${name} after ${count}`);
      t.strictSame([...first.refusals, ...second.refusals], whole.refusals);
    }
  }
});

t.test("an input may grow or move, but not change", async (t) => {
  const { at, spout } = folder(t);
  writeFileSync(at("in"), "a\nb");
  const stored = await stateAfter(spout("in"), 2);
  t.match(stored.get("in"), /^v1 lines=2 size=3 crc=\d+$/);
  const cases = [
    ["a\n", /is shorter/],
    ["x\nb\nc\n", /changed or replaced/],
  ];
  for (const [content, cause] of cases) {
    writeFileSync(at("in"), content);
    const refused = spout("in", stored);
    t.match(await refused.readAll(), { kind: "fatal", description: new RegExp(`${cause.source}.*--fresh`) });
    t.strictSame(refused.values, []);
  }
  writeFileSync(at("moved"), "a\nb\r\nc\n");
  const grown = spout("moved", stored);
  await grown.readAll();
  t.strictSame(grown.values, ["c"]);
  t.match(await spout("in", [["in", "v9 x"]]).ended, { kind: "fatal", description: /version.*--fresh/ });
});

t.test("a glob reads its files in order, tells its progress, and resumes each", async (t) => {
  const { at, spout } = folder(t);
  writeFileSync(at("p2.txt"), "a\n");
  writeFileSync(at("p10.txt"), "b\nc\n");
  writeFileSync(at("other"), "no\n");
  const first = spout("p*.txt");
  const stored = await stateAfter(first, 2);
  writeFileSync(at("p1.txt"), "a\n");
  const progress = [];
  const second = spout("p*.txt", stored, {}, { onProgress: (...bytes) => progress.push(bytes) });
  await second.readAll();
  t.strictSame(
    [first.values, second.values, progress[0], progress.at(-1)],
    [
      ["a", "b"],
      ["c", "a"],
      [4, 8],
      [8, 8],
    ],
  );
  rmSync(at("p10.txt"));
  t.match(await spout("p*.txt", stored).ended, { kind: "fatal", description: /p10.txt, which is gone/ });
});

t.test("follow reads through growth, rotation and truncation", async (t) => {
  const { at, spout } = folder(t);
  const log = at("app.log");
  const follower = spout("app.log", [], { follow: true });
  t.strictSame(await follower.ask({ command: "next", count: 9 }), {});
  writeFileSync(log, "1\n2");
  await take(follower, 1);
  appendFileSync(log, "2\n");
  renameSync(log, `${log}.1`);
  writeFileSync(log, "3\n");
  await take(follower, 3);
  appendFileSync(`${log}.1`, "late\n");
  await take(follower, 4);
  writeFileSync(log, "longer than before\n");
  await take(follower, 5);
  appendFileSync(log, "copied\n");
  copyFileSync(log, `${log}.2`);
  writeFileSync(log, "last\n");
  const stored = await stateAfter(follower, 7);
  t.strictSame(follower.values, ["1", "22", "3", "late", "longer than before", "copied", "last"]);

  appendFileSync(log, "more\n");
  const resumed = spout("app.log", stored, { follow: true });
  await stateAfter(resumed, 1);
  t.strictSame([resumed.values, resumed.logs], [["more"], []]);
});

t.test("follow catches up on rotations that happened while it was down, or says that it cannot", async (t) => {
  const { at, spout } = folder(t);
  writeFileSync(at("app.log"), "1\n");
  const stored = await stateAfter(spout("*.log", [], { follow: true }), 1);
  const files = { "app.log.3": "0\n", "app.log.2.gz": gzipSync("1\n2\n"), "app.log.1": "3\n", "app.log": "4\n" };
  for (const [age, [name, content]] of Object.entries(files).entries()) {
    writeFileSync(at(name), content);
    utimesSync(at(name), age + 1, age + 1);
  }
  const resumed = spout("*.log", stored, { follow: true });
  await stateAfter(resumed, 3);
  t.strictSame(resumed.values, ["2", "3", "4"]);

  rmSync(at("app.log.2.gz"));
  const withoutCopy = spout("*.log", stored, { follow: true });
  await stateAfter(withoutCopy, 1);
  t.match([withoutCopy.values, withoutCopy.logs], [["4"], [/lines after line 1 of the old file are missed/]]);
});

function output(t, options = {}) {
  const { dir, at } = folder(t);
  const path = at("out.csv");
  const sink = (context) => start("bolt", "file", { path, ...options }, { stateDir: dir, ...context });
  async function crash(task) {
    task.task.kill("crash");
    await task.ended;
  }
  return { path, sink, crash, content: () => readFileSync(path, "utf8") };
}

t.test("a resumed sink cuts off what came after its checkpoint, unless the file was changed", async (t) => {
  const { path, sink, crash, content } = output(t);
  const first = sink();
  await first.write([[1n]]);
  await first.ask({ command: "checkpoint" });
  await first.write([[2n]]);
  await crash(first);
  const resume = (context) => sink({ stored: first.state, continuing: true, ...context });
  const second = resume();
  await second.write([[3n]]);
  await second.close();
  t.equal(content(), "n\n1\n3\n");

  const cases = [
    ["n\n", /has 2 bytes, but had 4/],
    ["n\n7\n3\n", /changed since the checkpoint/],
    ["n\n1\n3\nmine\n", /changed by something else/],
  ];
  for (const [changed, description] of cases) {
    writeFileSync(path, changed);
    t.match(await resume({ usesState: () => true }).ended, { kind: "fatal", description });
    t.match(await resume({ hasFiniteInput: true }).ended, { kind: "fatal", description });
    t.equal(content(), changed);
    const endless = resume();
    await endless.write([[4n]]);
    await endless.close();
    t.match(endless.logs, [description], "an endless job without state only warns");
    t.equal(content(), `${changed}4\n`);
  }
});

t.test("a checkpoint from before the first write also cuts", async (t) => {
  const { sink, crash, content } = output(t);
  const first = sink();
  await first.write([[1n]]);
  await crash(first);
  const second = sink({ stored: first.state, continuing: true });
  await second.write([[1n]]);
  await second.close();
  t.equal(content(), "n\n1\n");
});

t.test("an appending run with no checkpoint is undone only if its input is read again", async (t) => {
  for (const [hasFiniteInput, expected] of [
    [true, "n\n0\n1\n2\n"],
    [false, "n\n0\n1\n1\n2\n"],
  ]) {
    const { path, sink, crash, content } = output(t, { append: true });
    writeFileSync(path, "n\n0");
    for (const [n, end] of [
      [1n, crash],
      [1n, (task) => task.close()],
      [2n, (task) => task.close()],
    ]) {
      const task = sink({ hasFiniteInput });
      await task.write([[n]]);
      await end(task);
    }
    t.equal(content(), expected);
  }
});
