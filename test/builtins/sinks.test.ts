import { once } from "node:events";
import { appendFileSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { execa } from "execa";
import t from "tap";
import { EMPTY, extended } from "../../src/builtins/files/fingerprint.ts";
import { OutputRecord } from "../../src/builtins/files/output-record.ts";
import { findBuiltin } from "../../src/builtins/index.ts";
import { encodeRows } from "../../src/values/encode.ts";
import { scanned } from "../values/support.ts";
import { start } from "./harness.ts";
import { CHILD, reportOf, runChild } from "./run-child.ts";

t.setTimeout(300_000);
const REFUSED = { kind: "fatal", description: /will not replace .*append: true/ };

function project(t) {
  const stateDir = t.testdir();
  const path = join(stateDir, "out.jsonl");
  const sink = (options = {}, continuing = false) =>
    start("bolt", "file", { path, ...options }, { stateDir, continuing });
  async function run(n, options, continuing) {
    const task = sink(options, continuing);
    await task.write([[n]]);
    return task.close();
  }
  return { stateDir, path, sink, run, content: () => readFileSync(path, "utf8") };
}

t.test("lines are exact, alike from either codec, and acked once written", async (t) => {
  const { stateDir, sink } = project(t);
  const path = join(stateDir, "new", "folder", "out.jsonl");
  const task = sink({ path });
  const row = [2n ** 63n - 1n, [1.0, "é\x1b\x9b"]];
  const json = { ...scanned("json", '[9223372036854775807, [1e0,\t"\\u00e9\\u001b\x9b"]]'), width: 2, count: 1 };
  await task.write([row, row], ["id", 'a"b'], [encodeRows([row], "msgpack"), json]);
  t.equal(readFileSync(path, "utf8"), '{"id":9223372036854775807,"a\\"b":[1.0,"é\\u001b\\u009b"]}\n'.repeat(2));
  t.strictSame([await task.ask({ command: "heartbeat" }), task.acks], [{}, [1, 2]]);
  t.match(await task.close(), { kind: "closed" });
});

t.test("its own unchanged file is replaced, or continued", async (t) => {
  const { run, content } = project(t);
  await run(1n);
  await run(2n);
  await run(3n, {}, true);
  await run(4n, { append: true });
  t.equal(content(), '{"n":2}\n{"n":3}\n{"n":4}\n');
  await run(5n);
  t.equal(content(), '{"n":5}\n');
});

t.test("a file that was changed since is left alone", async (t) => {
  const { path, run, content } = project(t);
  await run(1n);
  for (const changed of ['{"n":7}\n', '{"n":1}\nnote', "{"]) {
    writeFileSync(path, changed);
    t.match(await run(2n), REFUSED);
    t.equal(content(), changed);
  }
});

t.test("someone else's file can be added to, but never replaced", async (t) => {
  const { path, run, content } = project(t);
  writeFileSync(path, "mine");
  t.match(await run(1n), REFUSED);
  await run(2n, { append: true });
  t.match(await run(3n), REFUSED);
  t.equal(content(), 'mine\n{"n":2}\n');
});

t.test("the file is recognized after kill -9", async (t) => {
  const { stateDir, path, run, content } = project(t);
  t.match(await runChild(["write-and-die", path, stateDir], { reject: false }), { signal: "SIGKILL" });
  t.equal(content(), '{"n":1}\n');
  await run(2n);
  t.equal(content(), '{"n":2}\n');
});

t.test("a write that a kill tore is cut off", async (t) => {
  const { stateDir, path, run, content } = project(t);
  await run(1n);
  const record = await OutputRecord.open(stateDir, relative(stateDir, path));
  const before = extended(EMPTY, readFileSync(path));
  await record.write({ shorter: before, longer: extended(before, Buffer.from('{"n":2}\n')), isShared: false });
  await record.close();
  appendFileSync(path, '{"n');
  await run(3n, {}, true);
  t.equal(content(), '{"n":1}\n{"n":3}\n');
});

t.test("two sinks cannot share a file, and a folder is no file", async (t) => {
  const { stateDir, sink, run, content } = project(t);
  const first = sink();
  await first.write([[1n]]);
  t.match(await run(2n), { kind: "fatal", description: /cannot share/ });
  await first.close();
  t.equal(content(), '{"n":1}\n');
  t.match(findBuiltin("bolt", "file").check({ path: stateDir }), [{ option: "path", message: /is a folder/ }]);
});

t.test("a file that can grow no more holds exactly what was acked", async (t) => {
  const { stateDir, path, content } = project(t);
  for (const scenario of ["write-forever", "print-forever"]) {
    const limited = ["-c", 'ulimit -f 500 && exec "$@"', "sh", ...CHILD, scenario, path, stateDir];
    const { ending, acked } = await reportOf(execa("sh", limited, { stdout: openSync(path, "w") }));
    t.match(ending, { kind: "fatal", description: /could not write to .*: file too large/ });
    t.ok(acked > 0 && content() === '{"n":"some text"}\n'.repeat(acked), scenario);
  }
});

t.test("a FIFO is written once it has a reader, and the wait can be given up", async (t) => {
  const { path, sink } = project(t);
  await execa("mkfifo", [path]);
  const impatient = sink();
  await once(impatient.signals, "log");
  t.match(await impatient.close(), { kind: "closed" });

  const task = sink();
  const reading = readFile(path, "utf8");
  await task.write([[1n]]);
  await task.close();
  t.equal(await reading, '{"n":1}\n');
});

t.test("a reader that stalls holds back the acks, but not the host", async (t) => {
  const { path, sink } = project(t);
  await execa("mkfifo", [path]);
  const reader = execa("sh", ["-c", 'exec <"$0"; head -c 1; exec sleep 600', path], { reject: false });
  const task = sink();
  task.write([["x".repeat(4e6)]]);
  await once(reader.stdout, "data");
  reader.kill();
  t.match(await task.ended, { kind: "fatal", description: /broken pipe/ });
  t.strictSame(task.acks, []);
});

t.test("sinks on stdout never mix within a line", async (t) => {
  const lines = (await runChild(["two-printers"])).stdout.split("\n");
  t.equal(lines.filter((line) => /^\{"n":"(a{3000}|b{3000})"\}$/.test(line)).length, 1000);
});

t.test("a closed stdout is a quiet end", async (t) => {
  const child = execa("sh", ["-c", '"$@" | head -n 1', "sh", ...CHILD, "print-forever"]);
  t.match(await reportOf(child), { ending: { kind: "output-closed" } });
  t.equal((await child).stdout, '{"n":"some text"}');
});
