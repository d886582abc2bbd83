import t from "tap";
import { reservePort } from "../../scripts/setup/ports.ts";
import { pythonSpout } from "../support/components.ts";
import { exited, project } from "../support/project.ts";
import { PASSWORD, redisServer } from "./server.ts";
import { chain, deadLetters, eventually, stop } from "./topologies.ts";

const redis = await redisServer(t);
const { client } = redis;
const IDLE = ["--until-idle", "300ms"];

async function readUntil(folder, count) {
  const run = folder.start();
  await run.until(() => run.rows.length >= count);
  return stop(run);
}

t.test("an entry is its id and its fields, and a later run carries on", async (t) => {
  await client.xadd("whole", "1-1", "b", "é", "a", Buffer.from([255]), "$polybolt", "x");
  const folder = chain(t, redis.use("whole"), {});
  const first = await readUntil(folder, 1);
  exited(t, first, 0);
  const fields = { $polybolt: ["map", ["b", "é", "a", { $polybolt: ["bytes", "/w=="] }, "$polybolt", "x"]] };
  t.strictSame(first.rows, [{ id: "1-1", fields }]);
  t.equal(await redis.pending("whole"), 0);
  t.strictSame(await client.xinfo("CONSUMERS", "whole", "test.source"), []);
  await client.xadd("whole", "2-1", "c", "1");
  t.strictSame((await readUntil(folder, 1)).rows, [{ id: "2-1", fields: { c: "1" } }]);
});

t.test("start: latest leaves out what is there", async (t) => {
  await redis.fill("late", 3);
  const run = chain(t, { ...redis.use("late", { start: "latest" }), outputs: ["n"] }, {}).start();
  await eventually(run, async () => (await client.xinfo("GROUPS", "late")).length > 0);
  await redis.fill("late", 1, 3);
  await run.until(() => run.rows.length > 0);
  t.strictSame((await stop(run)).rows, [{ n: "3" }]);
});

t.test("a bad entry is a dead letter, and is acked like its neighbours", async (t) => {
  const entries = [
    ["n", "1.0"],
    ["m", "1"],
    ["n", "{"],
    ["n", "1,2"],
    ["n", "1", "n", "2"],
    ["n", "9223372036854775807"],
  ];
  for (const [index, fields] of entries.entries()) await client.xadd("mixed", `1-${index}`, ...fields);
  const source = { ...redis.use("mixed", { values: "json", id_field: "at" }), outputs: ["at", "n"] };
  const folder = chain(t, source, {});
  const run = await readUntil(folder, 2);
  exited(t, run, 3);
  t.equal(run.stdout, '{"at":"1-0","n":1.0}\n{"at":"1-5","n":9223372036854775807}\n');
  const letters = JSON.stringify(await deadLetters(folder));
  for (const cause of [
    /1-1 of mixed has no field/,
    /1-2 of mixed has no valid JSON/,
    /not one value/,
    /1-4 .* twice/,
  ]) {
    t.match(letters, cause);
  }
  t.equal(await redis.pending("mixed"), 0);
});

t.test("the sink writes text as it is, or everything as JSON that reads back exactly", async (t) => {
  const folder = project(t, {
    "topology.yaml": {
      spouts: { source: { run: "source.py", outputs: ["text", "big", "float", "raw", "none", "map"] } },
      bolts: {
        text: { ...redis.use("as-text"), inputs: [{ from: "source" }] },
        json: { ...redis.use("as-json", { values: "json" }), inputs: [{ from: "source" }] },
      },
    },
    "source.py": pythonSpout(`
      def next_tuple(self):
          self.emit(["é\\r\\nFLUSHALL\\r\\n", 2**63 - 1, 1.0, b"\\xff", None, {"b": 1, "a": []}])
          self.done()
    `),
  });
  exited(t, await folder.run(), 0);
  const [[, fields]] = await client.xrangeBuffer("as-text", "-", "+");
  const values = ["é\r\nFLUSHALL\r\n", "9223372036854775807", "1.0", [255], "null", '{"b":1,"a":[]}'];
  t.strictSame(
    fields.filter((_, index) => index % 2),
    values.map((value) => Buffer.from(value)),
  );
  const back = await readUntil(chain(t, redis.use("as-json", { values: "json" }), {}), 1);
  t.match(
    back.stdout,
    '{"text":"é\\r\\nFLUSHALL\\r\\n","big":9223372036854775807,"float":1.0,"raw":{"$polybolt":["bytes","/w=="]},"none":null,"map":{"b":1,"a":[]}}',
  );
});

t.test("max_length trims, and a full server holds the flow back", async (t) => {
  await redis.fill("many", 1000);
  const run = chain(t, { ...redis.use("many"), outputs: ["n"] }, {}, redis.use("short", { max_length: 100 })).start();
  const hasReached = async (n) => (await redis.entries("short")).at(-1)?.[1] === n;
  await eventually(run, () => hasReached("999"));
  await client.multi().xadd("many", "*", "n", "last").config("SET", "maxmemory", 1).exec();
  await run.logged(/sink.* is unavailable: OOM/);
  await client.config("SET", "maxmemory", 0);
  await eventually(run, () => hasReached("last"));
  exited(t, await stop(run), 0);
  const length = await client.xlen("short");
  t.ok(length >= 100 && length <= 200, `${length} are left`);
});

t.test("what a retry cannot mend ends the run, and shows no password", async (t) => {
  await client.set("plain", "text");
  const closed = `redis://127.0.0.1:${await reservePort()}`;
  const cases = [
    [redis.use("s", { password: "wrong-password" }), undefined, /WRONGPASS.*Check "password"/],
    [redis.use("s", { url: closed }), undefined, /could not reach Redis at 127.0.0.1:\d+: connection refused/],
    [redis.use("s", { url: `${redis.url}/99` }), undefined, /DB index is out of range/],
    [redis.use("s", { id_field: "at" }), undefined, /Add "at" to "outputs"/],
    [redis.use("plain"), undefined, /source.*WRONGTYPE.*Set "stream"/],
    [redis.use("s"), redis.use("plain"), /sink.*WRONGTYPE.*value\. Set "stream"/],
  ];
  for (const [source, sink, message] of cases) {
    const run = await chain(t, source, {}, sink).run(IDLE);
    exited(t, run, 1);
    t.match(run.stderr, message);
    t.notMatch(run.stderr + JSON.stringify(run.summary), /wrong-password|s3cret|node_modules/);
  }
  const typed = await chain(t, redis.use("s", { url: `redis://:${PASSWORD}@127.0.0.1` }), {}).run();
  exited(t, typed, 2);
  t.match(typed.stderr, /Put a password that has signs/);
});

t.test("a password in the URL works, and reaches no other component", async (t) => {
  await redis.fill("private", 1);
  const source = { use: "redis", with: { url: "${" + "SERVER}", stream: "private" } };
  const spy = { outputs: ["seen"], code: "def process(self, tup): self.emit([repr([os.environ, vars(self)])])" };
  const SERVER = redis.url.replace("//", `//default:${encodeURIComponent(PASSWORD)}@`);
  const run = chain(t, source, { spy }).start([], { env: { SERVER } });
  await run.until(() => run.rows.length > 0);
  await stop(run);
  t.match(run.stdout, "PATH");
  t.notMatch(run.stdout + run.stderr + JSON.stringify(run.summary), "s3cret");
});
