import { once } from "node:events";
import {
  appendFileSync,
  closeSync,
  copyFileSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeSync,
} from "node:fs";
import { dirname } from "node:path";
import { crc32, gzipSync } from "node:zlib";
import { execa } from "execa";
import t from "tap";
import { catchUp, folder, stateAfter, take } from "./file-support.ts";

const FOLLOW = { follow: true };

/** Follows until there is nothing more, and then stops. */
async function followOnce(spout) {
  await catchUp(spout);
  await spout.close();
  return spout;
}

function repoint(link, target) {
  rmSync(link, { force: true });
  symlinkSync(target, link);
}

t.test("the NUL bytes that copytruncate leaves at the start of a log are skipped", async (t) => {
  const { at, spout, write } = folder(t);
  const open = (stored) => spout("app.log", stored, { ...FOLLOW, format: "jsonl" }, { fields: ["n"] });
  const writer = openSync(at("app.log"), "w");
  writeSync(writer, `{"n":1,"padding":"${"x".repeat(3e6)}"}\n`);
  const first = await take(open(), 1);
  copyFileSync(at("app.log"), at("app.log.1"));
  truncateSync(at("app.log"));
  writeSync(writer, '{"n":2}\n');
  await followOnce(first);
  writeSync(writer, '{"n":3}\n');
  closeSync(writer);
  const second = await followOnce(open(first.state));
  t.strictSame([first.values, second.values, first.refusals, second.losses], [[1n, 2n], [3n], [], []]);

  write({ "old.log": "\0\0\0a\n\0\0b\n" });
  const resumed = spout("old.log", [["old.log", `v1 lines=1 size=5 crc=${crc32("\0\0\0a\n")}`]]);
  await resumed.readAll();
  t.strictSame(resumed.values, ["\0\0b"], "a position counts them, and later ones are data");
});

t.test("a link that was pointed at other files while the run was down loses nothing", async (t) => {
  const series = [
    ["day8.txt", "day9.txt", "day10.txt.gz", "day11.txt", "day12.txt"],
    ["w1-2026-01-30.log", "w1-2026-01-31.log", "w1-2026-02-01.log", "w1-2026-02-02.log", "w1-2026-03-31.log"],
    ["2026/01/30/a.log", "2026/01/31/a.log", "2026/02/01/a.log", "2026/02/02/a.log", "2026/03/31/a.log"],
  ];
  for (const names of series) {
    await t.test(names[1], async (t) => {
      const { at, spout, write } = folder(t);
      const [earlier, stored, ...later] = names;
      const unrelated = ["day10.csv", "w2-2026-02-01.log", "2026/02/01/b.log"];
      for (const name of [...names, ...unrelated]) mkdirSync(dirname(at(name)), { recursive: true });
      write({ [earlier]: "0\n", [stored]: "1\n" });
      repoint(at("current"), stored);
      const first = await followOnce(spout("current", [], FOLLOW));
      appendFileSync(at(stored), "2\n");
      for (const name of unrelated) write({ [name]: "unrelated\n" });
      for (const [n, name] of later.entries()) write({ [name]: name.endsWith(".gz") ? gzipSync("3\n") : `${n + 3}\n` });
      repoint(at("current"), later.at(-1));

      const stoppedAtOnce = spout("current", first.state, FOLLOW);
      const second = await followOnce(spout("current", await stateAfter(stoppedAtOnce, 1), FOLLOW));
      const third = await followOnce(spout("current", second.state, FOLLOW));
      t.strictSame([first.values, stoppedAtOnce.values, second.values], [["1"], ["2"], ["3", "4", "5"]]);
      t.strictSame([third.values, second.logs, third.logs], [[], [], []]);
    });
  }
});

t.test("a link's target is found after it was rotated, and its loss is reported", async (t) => {
  const { at, spout, write } = folder(t);
  mkdirSync(at("pod"));
  write({ "pod/0.log": "1\n" });
  repoint(at("app.log"), "pod/0.log");
  const stored = await stateAfter(spout("*.log", [], FOLLOW), 1);
  write({ "pod/0.log.20260131-120000.gz": gzipSync("1\n2\n"), "pod/0.log": "3\n" });
  t.strictSame((await followOnce(spout("*.log", stored, FOLLOW))).values, ["2", "3"]);
  rmSync(at("pod/0.log.20260131-120000.gz"));
  const { values, losses } = await followOnce(spout("*.log", stored, FOLLOW));
  t.match([values, losses], [["3"], [/lines after line 1 of the old file are missed/]]);
});

t.test("a log that was empty at the stop, and was then written and rotated, is read", async (t) => {
  const { at, spout, write } = folder(t);
  write({ "app.log.3": "old\n", "app.log": "" });
  utimesSync(at("app.log.3"), 1, 1);
  const first = await followOnce(spout("app.log", [], FOLLOW));
  write({ "app.log.2": "1\n", "app.log.1.xz": Buffer.from("fd377a585a00", "hex"), "app.log": "3\n" });
  const later = Date.now() / 1000 + 60;
  for (const name of ["app.log.2", "app.log.1.xz"]) utimesSync(at(name), later, later);
  const { values, losses } = await followOnce(spout("app.log", first.state, FOLLOW));
  t.strictSame(values, ["1", "3"]);
  t.match(losses, [/missed the lines of the rotated file .*app.log.1.xz: it is compressed with xz/]);
});

t.test("start: latest skips only what the files have at the first start", async (t) => {
  const { at, spout, write } = folder(t);
  const options = { ...FOLLOW, start: "latest", line_number_field: "at" };
  const open = (path, stored) => spout(path, stored, options, { fields: ["n", "at"] });
  write({ "a.csv": `x;n\n${";old\n".repeat(300_000)};ha` });
  const first = await followOnce(open("*.csv"));
  t.strictSame(first.values, []);
  appendFileSync(at("a.csv"), "lf\n");
  write({ "b.csv": "n\nnew file\n" });
  t.strictSame((await followOnce(open("*.csv", first.state))).values, [
    ["half", 300_002n],
    ["new file", 2n],
  ]);

  const live = open("b.csv");
  await catchUp(live);
  appendFileSync(at("b.csv"), "appended\n");
  t.strictSame((await followOnce(live)).values, [["appended", 3n]]);

  const withNoFile = await followOnce(open("c.csv"));
  write({ "c.csv": "n\nmade while down\n" });
  t.strictSame((await followOnce(open("c.csv", withNoFile.state))).values, [["made while down", 2n]]);
});

t.test("every format gives the path and the first line of each record, also after a resume", async (t) => {
  const { at, spout, write } = folder(t);
  const cases = [
    ["a.txt", "a\n\nb", "line", {}, { a: 1n, "": 2n, b: 3n }],
    ["a.jsonl", '\n{"n":"a"}\nbad\n\n{"n":"b"}\n{"n":"\\ud800"}\n{"n":"c"}', "n", {}, { a: 2n, b: 5n, c: 7n }],
    ["a.csv", 'T\nn,x\n\na,"1\n2"\n,\n#c\nb,\nbad\nn,x\nc,', "n", { comment: "#" }, { a: 4n, b: 8n, c: 11n }],
    ["a.log", "a\n 1\n 2\nb\n 3\nc", "text", { multiline_continue: "^ " }, { "a\n 1\n 2": 1n, "b\n 3": 4n, c: 6n }],
  ];
  for (const [name, content, field, options, lines] of cases) {
    write({ [name]: content });
    const fields = ["at", field, "file"];
    const open = (stored) =>
      spout(name, stored, { ...options, path_field: "file", line_number_field: "at" }, { fields });
    const expected = Object.entries(lines).map(([value, line]) => [line, value, at(name)]);
    for (const count of [0, 1, 2]) {
      const first = open();
      const second = open(await stateAfter(first, count));
      await second.readAll();
      t.strictSame([...first.values, ...second.values].filter(Array.isArray), expected, `${name} after ${count}`);
    }
  }
});

t.test("a rotated log keeps its path", async (t) => {
  const { at, spout, write } = folder(t);
  const open = (stored) => spout("app.log", stored, { ...FOLLOW, path_field: "file" }, { fields: ["line", "file"] });
  write({ "app.log": "1\n2\n" });
  const stored = await stateAfter(open(), 1);
  renameSync(at("app.log"), at("app.log.1"));
  t.strictSame((await followOnce(open(stored))).values, [["2", at("app.log")]]);
});

const TRACE = "2026 ERROR failed\njava.io.IOException: é\n\tat Main.run\n\nCaused by: x";
const MULTILINE = { multiline_start: "^\\d{4} " };
const NEVER = 3_600_000;

t.test(
  "records of several lines do not depend on line endings, on blank lines after them, or on where chunks end",
  async (t) => {
    const { spout, write } = folder(t);
    const records = ["\tat Cut.off", ...Array.from({ length: 40_000 }, (_, n) => (n % 2 ? TRACE : `2026 INFO ${n}`))];
    write({ "lf.log": `${records.join("\n")}\n\n  \n`, "crlf.log": records.join("\n").replaceAll("\n", "\r\n") });
    for (const name of ["lf.log", "crlf.log"]) {
      const reader = spout(name, [], MULTILINE);
      await reader.readAll();
      t.ok(JSON.stringify(reader.values) === JSON.stringify(records), name);
    }
  },
);

t.test("a followed record waits for its further lines, across a stop, until its timeout", async (t) => {
  const { at, spout, write } = folder(t);
  const open = (stored, timeout) => spout("app.log", stored, { ...FOLLOW, ...MULTILINE, multiline_timeout: timeout });
  write({ "app.log": `2026 INFO\n${TRACE.slice(0, 18)}` });
  const first = open([], NEVER);
  await catchUp(first);
  appendFileSync(at("app.log"), TRACE.slice(18, 46));
  t.strictSame((await followOnce(first)).values, ["2026 INFO"]);

  const second = open(first.state, 0);
  t.strictSame(await catchUp(second), [], "a line has only partly arrived");
  appendFileSync(at("app.log"), `${TRACE.slice(46)}\n`);
  t.strictSame((await followOnce(second)).values, [TRACE]);
  t.strictSame((await followOnce(open(second.state, 0))).values, []);
});

t.test("the last record from a pipe is emitted after its timeout, or at a stop", async (t) => {
  const { at, spout } = folder(t);
  await execa("mkfifo", [at("fifo")]);
  for (const timeout of [10, NEVER]) {
    const reader = spout("fifo", [], { ...MULTILINE, multiline_timeout: timeout });
    const turn = reader.ask({ command: "next", count: 9 });
    await once(reader.signals, "waiting");
    const writer = openSync(at("fifo"), "w");
    writeSync(writer, `2026 INFO\n${TRACE}\n`);
    await turn;
    t.strictSame(reader.values, ["2026 INFO"]);
    await reader.ask(timeout === NEVER ? { command: "deactivate" } : { command: "next", count: 9 });
    t.strictSame(reader.values, ["2026 INFO", TRACE]);
    await reader.close();
    closeSync(writer);
  }
});
