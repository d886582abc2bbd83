import t from "tap";
import { reservePort } from "../../scripts/setup/ports.ts";
import { start } from "../builtins/harness.ts";
import { deadLetters, eventually, stop, sumBelow } from "../redis/topologies.ts";
import { lines, range } from "../support/components.ts";
import { exited, project } from "../support/project.ts";
import { postgresServer } from "./server.ts";

const postgres = await postgresServer(t);
const { rows } = postgres;

/** A topology that writes the JSON lines of its standard input. */
function loader(t, sink, outputs) {
  const source = { use: "stdin", with: { format: "jsonl" }, outputs };
  return project(t, {
    "topology.yaml": { spouts: { source }, bolts: { sink: { ...sink, inputs: [{ from: "source" }] } } },
  });
}

const jsonl = (items) => lines(items.map((item) => JSON.stringify(item)));
const numbered = (count, from = 0) => jsonl(range(count).map((n) => ({ n: from + n })));

t.test("values arrive exactly, and names and text stay text", async (t) => {
  const odd = 'x"); DROP TABLE victim; --';
  await rows(`
    CREATE TABLE victim (); CREATE SCHEMA shop;
    CREATE TABLE shop."Or""ders; --" (
      big bigint, float float8, nan float8, "x""); DROP TABLE victim; --" text, raw bytea, words bytea, doc json,
      tags text[], at timestamptz, nothing int, serial serial
    )`);
  const text = "'); DROP TABLE victim; -- \\ $1 é\n";
  const line =
    `{"BIG":9223372036854775807,"float":-0.0,"nan":{"$polybolt":["float","NaN"]},${JSON.stringify(odd)}:${JSON.stringify(text)},
    "raw":{"$polybolt":["bytes","/wA="]},"words":"\\\\x41","doc":{"b":1.0,"a":[]},"tags":["a,b",null],
    "at":"2026-01-02T03:04:05Z","nothing":null}`.replaceAll("\n", "");
  const folder = loader(t, postgres.use('shop.Or"ders; --'), Object.keys(JSON.parse(line)));
  exited(t, await folder.run([], { input: line }), 0);
  const columns = `big, float, nan, "x""); DROP TABLE victim; --", raw, words, doc::text, tags, at, nothing, serial`;
  const [raw, words, at] = [Buffer.from([255, 0]), Buffer.from("\\x41"), new Date("2026-01-02T03:04:05Z")];
  t.strictSame(await rows(`SELECT ${columns} FROM shop."Or""ders; --"`), [
    ["9223372036854775807", -0, Number.NaN, text, raw, words, '{"b":1.0,"a":[]}', ["a,b", null], at, null, 1],
  ]);
  t.strictSame(await rows("SELECT * FROM victim"), []);
});

t.test("values inside arrays and composite types arrive exactly, or their row is refused", async (t) => {
  await rows(`
    CREATE DOMAIN blob AS bytea; CREATE DOMAIN photo AS blob;
    CREATE TYPE part AS (raw photo, "Size" float8, doc jsonb); CREATE TYPE crate AS (label text, parts part[]);
    CREATE TABLE nested (n int, grid bytea[], floats float8[], words text[], boxed crate, note text)`);
  const bytes = { $polybolt: ["bytes", "/wA="] };
  const nan = { $polybolt: ["float", "NaN"] };
  const empty = { grid: null, floats: null, words: null, boxed: null, note: null };
  const parts = [{ raw: bytes, size: nan, doc: { any: 1 } }, null];
  const good = { grid: [[bytes], ["a"], [null]], floats: [nan, 1.5], boxed: { LABEL: "x", parts }, note: [1, "a"] };
  const bad = [
    [{ words: ["a", bytes] }, /column words cannot take bytes/],
    [{ note: { deep: [bytes] } }, /column note cannot take bytes/],
    [{ note: [nan] }, /column note cannot take NaN inside a list/],
    [{ boxed: { label: bytes } }, /column boxed cannot take bytes/],
    [{ boxed: { lable: "x" } }, /cannot take the key "lable", which crate lacks; did you mean "label"/],
    [{ boxed: { parts: [{ extra: 1 }] } }, /cannot take the key "extra", which part lacks/],
    [{ boxed: { label: "x", Label: "y" } }, /two keys for the attribute label/],
    [{ grid: [1] }, /column grid takes only bytes or text/],
  ];
  const items = [...bad.map(([item]) => item), good].map((item, n) => ({ n, ...empty, ...item }));
  const folder = loader(t, postgres.use("nested"), Object.keys(items[0]));
  exited(t, await folder.run([], { input: jsonl(items) }), 3);
  const part = "(boxed).parts[1]";
  const columns = `grid, floats, (boxed).label, (${part}).raw, (${part})."Size", (${part}).doc, note`;
  const raw = Buffer.from([255, 0]);
  t.strictSame(await rows(`SELECT ${columns} FROM nested`), [
    [[[raw], [Buffer.from("a")], [null]], [Number.NaN, 1.5], "x", raw, Number.NaN, { any: 1 }, '[1,"a"]'],
  ]);
  const letters = (await deadLetters(folder)).sort((a, b) => a.values[0] - b.values[0]);
  t.match(
    letters.map(({ error }) => error),
    bad.map(([, cause]) => cause),
  );
});

t.test("an upsert takes each key's last row, also within a batch, and a replay changes nothing", async (t) => {
  await rows("CREATE TABLE counts (shop int, word text, n int, PRIMARY KEY (shop, word))");
  const sink = start("bolt", "postgres", postgres.use("Counts", { key: ["shop", "word"] }).with);
  // The server takes "01" and 1 for the same key.
  const batch = [
    [1n, "a", 1n],
    [1n, "b", 2n],
    ["01", "a", 3n],
    [2n, "a", 4n],
  ];
  for (const _time of range(2)) await sink.write(batch, ["shop", "word", "n"]);
  t.match(await sink.close(), { kind: "closed" });
  t.strictSame(sink.acks, [1, 4, 5, 4], "each batch took one statement");
  t.strictSame(await rows("SELECT * FROM counts ORDER BY n"), [
    [1, "b", 2],
    [1, "a", 3],
    [2, "a", 4],
  ]);
});

t.test("a refused row is a dead letter, and its neighbours go in once", async (t) => {
  await rows(`
    CREATE TABLE parents (id int PRIMARY KEY); INSERT INTO parents VALUES (1);
    CREATE TABLE picky (n int CHECK (n <> 10), code varchar(2), parent int REFERENCES parents INITIALLY DEFERRED)`);
  const items = range(300).map((n) => ({ n, code: "ok", parent: 1 }));
  items[50].code = "too long";
  items[51].code = "\0";
  items[100].n = 1.5;
  items[150].code = { $polybolt: ["bytes", "/w=="] };
  items[299].parent = 2;
  const folder = loader(t, postgres.use("picky"), ["n", "code", "parent"]);
  exited(t, await folder.run([], { input: jsonl(items) }), 3);
  const refused = [10, 50, 51, 100, 150, 299];
  t.strictSame(
    (await rows("SELECT n FROM picky ORDER BY n")).flat(),
    range(300).filter((n) => !refused.includes(n)),
  );
  const letters = await deadLetters(folder);
  t.equal(letters.length, refused.length);
  for (const cause of [/check constraint/, /value too long/, /type integer/, /cannot take bytes/, /foreign key/]) {
    t.match(JSON.stringify(letters), cause);
  }
  t.notMatch(JSON.stringify(letters), "s3cret");
});

t.test("a null key is refused, since its replay would add a row", async (t) => {
  await rows("CREATE TABLE names (name text UNIQUE)");
  const input = jsonl([{ name: "a" }, { name: null }, { name: "a" }]);
  const run = await loader(t, postgres.use("names", { key: "name" }), ["name"]).run([], { input });
  exited(t, run, 3);
  t.match(run.stderr, /is part of the key, so it cannot be null/);
  t.strictSame(await rows("SELECT * FROM names"), [["a"]]);
});

t.test("what a retry cannot mend ends the run, and shows no password", async (t) => {
  await rows("CREATE TABLE plain (num int UNIQUE, other int); CREATE ROLE guest LOGIN PASSWORD 'guest-password'");
  const closed = `postgres://tester@127.0.0.1:${await reservePort()}/postgres`;
  const guest = { url: postgres.url.replace("tester", "guest:guest-password"), password: undefined };
  const cases = [
    [postgres.use("plain", { password: "wrong-password" }), "num", /authentication failed.*Check "password"/],
    [postgres.use("plain", { url: closed }), "num", /could not reach PostgreSQL at .*connection refused/],
    [postgres.use("absent"), "num", /there is no table "absent"/],
    [postgres.use("plain"), "numb", /no column "numb" in plain for that field of source; did you mean "num"/],
    [postgres.use("plain", { key: "other" }), "other", /need a primary key or a unique index/],
    [postgres.use("plain", { key: "num" }), "other", /source has no field for num, which is in "key"/],
    [postgres.use("plain", guest), "num", /permission denied.*Grant its user/],
  ];
  for (const [sink, field, message] of cases) {
    const run = await loader(t, sink, [field]).run([], { input: jsonl([{ [field]: 1 }]) });
    exited(t, run, 1);
    t.match(run.stderr, message);
    t.notMatch(run.stderr + JSON.stringify(run.summary), /-password|s3cret|node_modules/);
  }
});

const WAITING = "SELECT pid FROM pg_stat_activity WHERE application_name = 'polybolt' AND wait_event_type = 'Lock'";

/** Keeps others from writing to a table, until the returned function is called. */
async function lock(table) {
  const client = await postgres.pool.connect();
  client.on("error", () => {});
  await client.query(`BEGIN; LOCK ${table}`);
  return () => client.release(true);
}

t.test("a connection that is cut, or a server that crashes, in mid-statement loses nothing", async (t) => {
  await rows("CREATE TABLE numbers (n int PRIMARY KEY)");
  const run = loader(t, postgres.use("numbers", { key: "n" }), ["n"]).start();
  const faults = [
    () => rows(`SELECT pg_terminate_backend(pid) FROM (${WAITING}) AS sink`),
    () => postgres.crash().then(postgres.start),
  ];
  run.child.stdin.write(numbered(10_000));
  for (const [index, fault] of faults.entries()) {
    const written = (index + 1) * 10_000;
    await eventually(run, async () => (await rows("SELECT count(*)::int FROM numbers"))[0][0] === written);
    const unlock = await lock("numbers");
    run.child.stdin.write(numbered(10_000, written));
    await eventually(run, async () => (await rows(WAITING)).length > 0);
    await fault();
    unlock();
  }
  run.child.stdin.end();
  exited(t, await run.ended, 0);
  t.strictSame(run.stderr.match(/is unavailable|(?<!it )is back/g), [
    "is unavailable",
    "is back",
    "is unavailable",
    "is back",
  ]);
  t.strictSame(await rows("SELECT count(*)::int, sum(n)::int FROM numbers"), [[30_000, sumBelow(30_000)]]);
});

t.test("a stop while the server does not answer ends, and keeps what was not confirmed", async (t) => {
  await rows("CREATE TABLE stuck (n int)");
  const unlock = await lock("stuck");
  t.teardown(unlock);
  const folder = loader(t, postgres.use("stuck"), ["n"]);
  const run = folder.start();
  run.child.stdin.write(numbered(3));
  await eventually(run, async () => (await rows(WAITING)).length > 0);
  exited(t, await stop(run), 3);
  t.match(run.stderr, /gave up on PostgreSQL/);
  t.equal((await deadLetters(folder)).length, 3);
});
