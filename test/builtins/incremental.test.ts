import { appendFileSync, mkdirSync, renameSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { crc32, gzipSync } from "node:zlib";
import t from "tap";
import { findBuiltin } from "../../src/builtins/index.ts";
import { folder } from "./file-support.ts";

/** A job over CSV files, in which each run starts from the state of the last run that completed. */
function dailyJob(t, path = "*.csv") {
  const place = folder(t);
  let stored: Map<string, string> | undefined;
  async function run(options = {}) {
    const context = { fields: ["n"], continuing: stored !== undefined };
    const spout = place.spout(path, stored, { format: "csv", ...options }, context);
    const ending = await spout.readAll();
    if (ending.kind === "closed") stored = spout.state;
    return { ...spout, ending };
  }
  async function newValues(options = {}) {
    const { ending, values } = await run(options);
    return ending.kind === "closed" ? values : ending.description;
  }
  return { ...place, run, newValues, keys: () => [...stored.keys()].sort() };
}

t.test("each run reads the new files and the new ends of old ones", async (t) => {
  const { at, write, newValues } = dailyJob(t);
  write({ "m.csv": "x,n\n,1\n", "open.csv": "x;n\r\n;2", "header.csv": "x,n", "empty.csv": "" });
  t.strictSame(await newValues(), ["1", "2"]);
  t.strictSame(await newValues(), []);
  write({ "a.csv": "n\n7\n", "z.csv": "x,n\n,1\n", "empty.csv": "n\n8\n" });
  appendFileSync(at("header.csv"), "\n,3\n");
  appendFileSync(at("m.csv"), ",4\n");
  appendFileSync(at("open.csv"), "\r\n;5");
  t.strictSame(await newValues(), ["3", "4", "5", "7", "8", "1"]);
  appendFileSync(at("open.csv"), "\r\n");
  t.strictSame(await newValues(), []);
  appendFileSync(at("open.csv"), ";6\r\n");
  t.strictSame(await newValues(), ["6"]);
});

t.test("text that is added to an emitted line is a dead letter, and the later lines are read", async (t) => {
  const { at, write, run, newValues } = dailyJob(t);
  write({ "a.csv": "n\n12" });
  await run();
  appendFileSync(at("a.csv"), "34\n5\nbad,row\n");
  const { values, refusals } = await run();
  t.strictSame(values, ["34", "5", "bad,row"]);
  t.match(refusals, { length: 2, 0: [1, /line 2 of .* was incomplete/], 1: [1, /line 4 of/] });
  t.strictSame(await newValues(), []);
});

t.test("a finished file may be deleted, archived, renamed, compressed or touched", async (t) => {
  const { at, write, newValues, keys } = dailyJob(t, "*.csv*");
  const names = ["archived", "compressed", "deleted", "renamed", "rewritten", "touched"];
  write(Object.fromEntries(names.map((name) => [`${name}.csv`, `n\n${name}\n`])));
  t.strictSame(await newValues(), names);
  mkdirSync(at("old"));
  renameSync(at("archived.csv"), at("old/archived.csv"));
  write({ "compressed.csv.gz": gzipSync("n\ncompressed\n"), "rewritten.csv": "n\nrewritten\n" });
  for (const name of ["compressed.csv", "deleted.csv"]) rmSync(at(name));
  renameSync(at("renamed.csv"), at("new-name.csv"));
  appendFileSync(at("new-name.csv"), "more\n");
  write({ "renamed.csv": "n\nsuccessor\n" });
  utimesSync(at("touched.csv"), 1, 1);
  t.strictSame(await newValues(), ["more", "successor"]);
  t.strictSame(await newValues(), []);
  t.strictSame(keys(), ["compressed.csv.gz", "new-name.csv", "renamed.csv", "rewritten.csv", "touched.csv"]);

  for (const name of keys()) rmSync(at(name));
  t.strictSame([await newValues(), await newValues(), keys()], [[], [], []]);
});

t.test("a new file is read whole, although it begins like one that was deleted", async (t) => {
  const { at, write, newValues } = dailyJob(t);
  write({ "monday.csv": "n\n1\n" });
  utimesSync(at("monday.csv"), 1, 1);
  await newValues();
  write({ "tuesday.csv": "n\n1\n2\n" });
  rmSync(at("monday.csv"));
  t.strictSame(await newValues(), ["1", "2"]);
});

t.test("an overwritten file is refused, until it is renamed or overwrites are allowed", async (t) => {
  const { at, write, newValues } = dailyJob(t);
  function overwrite(content) {
    write({ "export.csv": content });
    utimesSync(at("export.csv"), 1, 1);
  }
  overwrite("n\n1\n");
  await newValues();
  for (const content of ["n\n2\n", "n\n", "n\n2\n3\n"]) {
    overwrite(content);
    t.match(await newValues(), /export.csv (has been changed|is shorter).* new name or set allow_overwrites: true/);
  }
  t.strictSame(await newValues({ allow_overwrites: true }), ["2", "3"]);
  overwrite("n\n4\n");
  renameSync(at("export.csv"), at("export-2.csv"));
  t.strictSame(await newValues(), ["4"]);
});

t.test("a file whose metadata is unchanged is not read again, but a changed ctime is noticed", async (t) => {
  const { at, write, run, spout } = dailyJob(t);
  // The spout trusts only a ctime that is some seconds old.
  const { now } = Date;
  t.capture(Date, "now", () => now() + 60_000);
  write({ "a.csv": "n\n1\n" });
  utimesSync(at("a.csv"), 1, 1);
  const { state } = await run();
  const wrongChecksum = [["a.csv", state.get("a.csv").replace(/crc=\d+/, "crc=0")]];
  t.match(await spout("*.csv", wrongChecksum).readAll(), { kind: "closed" });
  const older = [["a.csv", wrongChecksum[0][1].replace(/"ctime":[\d.]+/, '"ctime":1')]];
  t.match(await spout("*.csv", older).readAll(), { kind: "fatal", description: /changed or replaced/ });
});

t.test("an empty folder is no error for an incremental job, but a missing folder is", async (t) => {
  const { at, write, newValues } = dailyJob(t, "in/*.csv");
  const problems = (isIncremental) => findBuiltin("spout", "file").check({ path: at("in/*.csv") }, { isIncremental });
  mkdirSync(at("in"));
  t.match([problems(true), problems(false)], [{ length: 0 }, [{ message: /no file matches/ }]]);
  write({ "in/a.csv": "n\n1\n" });
  await newValues();
  renameSync(at("in"), at("unmounted"));
  t.match([problems(true), await newValues()], [[{ message: /no file matches/ }], /no file matches/]);
  renameSync(at("unmounted"), at("in"));
  t.strictSame(await newValues(), []);
});

t.test("a file that a glob also reaches through links is read once", async (t) => {
  const { at, write, newValues, spout } = dailyJob(t);
  write({ "monday.csv": "n\n1\n", outside: "n\n0\n" });
  for (const link of ["a.csv", "b.csv"]) symlinkSync("outside", at(link));
  symlinkSync("monday.csv", at("latest.csv"));
  t.strictSame(await newValues(), ["0", "1"]);
  write({ "tuesday.csv": "n\n2\n3\n" });
  rmSync(at("latest.csv"));
  symlinkSync("tuesday.csv", at("latest.csv"));
  t.strictSame(await newValues(), ["2", "3"]);

  // Version 0.1.0 stored a position for each name.
  const stored = [
    ["latest.csv", `v1 lines=2 size=4 crc=${crc32("n\n2\n")}`],
    ["tuesday.csv", `v1 lines=1 size=2 crc=${crc32("n\n")}`],
  ];
  const resumed = spout("{latest,tuesday}.csv", stored, {}, { fields: ["n"] });
  await resumed.readAll();
  t.strictSame([resumed.values, [...resumed.state.keys()]], [["3"], ["tuesday.csv"]]);
});
