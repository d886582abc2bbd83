import { rmSync, writeFileSync } from "node:fs";
import t from "tap";
import { print, range } from "../support/components.ts";
import { exited, project } from "../support/project.ts";
import { redisServer } from "./server.ts";
import { COUNT, chain, deadLetters, eventually, stop, sumBelow, WAIT_FOR_FILE } from "./topologies.ts";

const redis = await redisServer(t);
const { client } = redis;
const GROUP = "test.source";

const numbers = (stream, options) => ({ ...redis.use(stream, { claim_after: "3s", ...options }), outputs: ["n"] });
const seen = (run) => run.rows.map(({ n }) => Number(n)).sort((a, b) => a - b);
const printed = (run, n) => run.until(() => run.rows.find((row) => row.n === `${n}`));
const totalsOf = (count) => ({ n: `${count - 1}`, count, sum: sumBelow(count) });

t.test("a slow consumer keeps its entries, and a dead one loses them", async (t) => {
  await redis.fill("shared", 20);
  const slow = chain(t, numbers("shared"), { wait: WAIT_FOR_FILE }).start();
  await slow.written("held");
  const other = chain(t, numbers("shared"), {}).start();
  const oldestIdleMs = async () => (await client.xpending("shared", GROUP, "-", "+", 1))[0][2];
  await eventually(other, async () => (await client.xinfo("CONSUMERS", "shared", GROUP)).length === 2);
  const before = await oldestIdleMs();
  await eventually(other, async () => (await oldestIdleMs()) > before + 4000);
  t.notMatch(other.stderr, /took over/);
  t.notOk(seen(other).includes(0));
  await stop(slow, "SIGKILL");
  await other.until(() => other.rows.length >= 20);
  exited(t, await stop(other), 0);
  t.match(other.stderr, /took over \d+ records? from consumer/);
  t.strictSame(seen(other), range(20));
  t.equal(await redis.pending("shared"), 0);
});

t.test("after waits for a stream's backlog, but not for its steady traffic to end", async (t) => {
  await redis.fill("table", 20_000);
  const later = { use: "file", with: { path: "later.txt" }, after: ["source"] };
  const run = project(t, {
    "later.txt": "later\n",
    "topology.yaml": {
      name: "test",
      spouts: { source: numbers("table"), later },
      bolts: { print: print("source", "later") },
    },
  }).start();
  while (!run.stdout.includes("later") && run.code === undefined) await client.xadd("table", "*", "n", -1);
  exited(t, await stop(run), 0);
  const { rows } = run;
  const before = rows.slice(
    0,
    rows.findIndex(({ line }) => line),
  );
  t.equal(before.filter(({ n }) => n >= 0).length, 20_000);
});

t.test("a pending entry that was deleted is a dead letter", async (t) => {
  for (const n of [1, 2]) await client.xadd("trimmed", `${n}-0`, "n", n);
  await client.xgroup("CREATE", "trimmed", GROUP, 0);
  await client.xreadgroup("GROUP", GROUP, "me", "STREAMS", "trimmed", ">");
  await client.xdel("trimmed", "1-0");
  const folder = chain(t, numbers("trimmed", { consumer: "me" }), {});
  const run = folder.start();
  await printed(run, 2);
  exited(t, await stop(run), 3);
  t.match(JSON.stringify(await deadLetters(folder)), /entry 1-0 of trimmed was deleted/);
});

t.test("entries that were counted but never acked are not counted again", async (t) => {
  await redis.fill("unacked", 100);
  const folder = chain(t, numbers("unacked", { consumer: "me" }), { count: COUNT });
  const first = folder.start();
  await printed(first, 99);
  await eventually(first, async () => (await redis.pending("unacked")) === 0);
  await stop(first, "SIGKILL");
  // As if the host had died just before its XACK, holding 50 more that no checkpoint has.
  await redis.fill("unacked", 50, 100);
  await client.xgroup("SETID", "unacked", GROUP, 0);
  await client.xreadgroup("GROUP", GROUP, "me", "STREAMS", "unacked", ">");
  const second = folder.start();
  t.strictSame(await printed(second, 149), totalsOf(150));
  exited(t, await stop(second), 0);
  t.equal(second.rows.length, 50);
  t.equal(await redis.pending("unacked"), 0);
});

t.test("state stays exact when the server forgets what it handed out, or the group", async (t) => {
  await redis.fill("forgetful", 100);
  const run = chain(t, numbers("forgetful"), { count: COUNT }).start();
  await printed(run, 99);
  await client.xgroup("SETID", "forgetful", GROUP, 0);
  await redis.fill("forgetful", 10, 100);
  t.strictSame(await printed(run, 109), totalsOf(110));
  await client.xgroup("DESTROY", "forgetful", GROUP);
  await redis.fill("forgetful", 10, 110);
  t.strictSame(await printed(run, 119), totalsOf(120));
  exited(t, await stop(run), 0);
  t.match(run.stderr, /hands out entries again.*the group was gone/s);
  t.equal(await redis.pending("forgetful"), 0);
});

t.test("after a lost connection, entries in flight are not emitted twice and those of a lost reply are", async (t) => {
  await redis.fill("cut", 1);
  const folder = chain(t, numbers("cut", { consumer: "me" }), { wait: WAIT_FOR_FILE });
  const run = folder.start();
  await run.written("held");
  await client.multi().xadd("cut", "*", "n", 1).xreadgroup("GROUP", GROUP, "me", "STREAMS", "cut", ">").exec();
  await client.client("KILL", "TYPE", "normal");
  await run.logged(/\d is back/);
  writeFileSync(folder.path("go"), "");
  await printed(run, 1);
  exited(t, await stop(run), 0);
  t.strictSame(seen(run), [0, 1]);
});

t.test("a group whose entries go into state has room for one host", async (t) => {
  await redis.fill("single", 10);
  const folder = chain(t, numbers("single"), { count: COUNT });
  const first = folder.start();
  await eventually(first, async () => first.rows.length === 10 && (await redis.pending("single")) === 0);
  const second = await chain(t, numbers("single"), { count: COUNT }).run();
  exited(t, second, 1);
  t.match(second.stderr, /has used the same group.*each would hold part of every key's state/);
  await redis.fill("single", 10, 10);
  t.strictSame(await printed(first, 19), totalsOf(20));

  // Another client asks no leave. The run ends, and the next one reads those entries itself.
  const taking = client.multi().xadd("single", "*", "n", 20);
  await taking.xreadgroup("GROUP", GROUP, "other", "NOACK", "STREAMS", "single", ">").exec();
  exited(t, await first.ended, 1);
  t.match(first.stderr, /another consumer has taken entries/);
  await client.xgroup("DELCONSUMER", "single", GROUP, "other");
  const third = folder.start();
  t.strictSame(await printed(third, 20), totalsOf(21));
  await stop(third);

  const elsewhere = chain(t, numbers("single"), { count: COUNT });
  t.match((await elsewhere.run()).stderr, /were counted in the state of consumer.*--fresh/);
  await redis.fill("single", 1, 21);
  const fresh = elsewhere.start(["--fresh"]);
  t.strictSame(await printed(fresh, 21), { n: "21", count: 1, sum: 21 });
  exited(t, await stop(fresh), 0);

  rmSync(elsewhere.path(".polybolt"), { recursive: true });
  t.match((await elsewhere.run()).stderr, /were counted in the state of consumer/, "nor may it lose its own folder");
});

t.test("a restart of the server keeps other hosts out, even if the marker was only in its memory", async (t) => {
  await redis.fill("restarted", 10);
  const owner = chain(t, numbers("restarted", { consumer: "owner" }), { count: COUNT });
  const other = chain(t, numbers("restarted", { consumer: "other" }), { count: COUNT });
  const refusesOtherAfterRestart = async () => {
    await redis.kill();
    await redis.start();
    await client.xgroup("DELCONSUMER", "restarted", GROUP, "owner");
    const refused = await other.run(["--for", "2s"]);
    exited(t, refused, 1);
    t.match(refused.stderr, /were counted in the state of consumer "owner"/);
  };
  const first = owner.start();
  await printed(first, 9);
  exited(t, await stop(first), 0);
  await refusesOtherAfterRestart();

  // In a group from version 0.1.0 the marker comes from an empty read, which is not in the append-only file.
  await client.xgroup("DELCONSUMER", "restarted", GROUP, "owner:holds-state");
  await client.xreadgroup("GROUP", GROUP, "owner:holds-state", "STREAMS", "restarted", 0);
  await redis.fill("restarted", 1, 10);
  // A full server must not keep the owner from reading.
  await client.config("SET", "maxmemory", 1);
  const second = owner.start();
  t.strictSame(await printed(second, 10), totalsOf(11));
  exited(t, await stop(second), 0);
  await refusesOtherAfterRestart();
});

t.test("a host that turns out to have state leaves a shared group", async (t) => {
  const plain = chain(t, numbers("joined"), {}).start();
  await eventually(plain, () => client.exists("joined"));
  const eager = { ...COUNT, code: COUNT.code.replace("with open", 'self.state.get("totals")\n        with open') };
  const stateful = chain(t, numbers("joined"), { count: eager }).start();
  exited(t, await stateful.ended, 1);
  t.match(stateful.stderr, /each would hold part of every key's state/);
  exited(t, await stop(plain), 0);
});

t.test("a server that falls silent is an outage too", async (t) => {
  await redis.fill("silent", 1);
  const run = chain(t, numbers("silent"), { count: COUNT }).start();
  await printed(run, 0);
  redis.process.kill("SIGSTOP");
  await run.logged(/is unavailable: it was silent for 10s/).finally(() => redis.process.kill("SIGCONT"));
  await redis.fill("silent", 1, 1);
  t.strictSame(await printed(run, 1), totalsOf(2));
  exited(t, await stop(run), 0);
});

t.test("a stop during an outage ends, and keeps what was not delivered", async (t) => {
  await redis.fill("stranded", 1);
  const folder = chain(t, numbers("stranded"), { wait: WAIT_FOR_FILE }, redis.use("never"));
  const run = folder.start();
  await run.written("held");
  await redis.kill();
  writeFileSync(folder.path("go"), "");
  await run.logged(/sink.* is unavailable/);
  exited(t, await stop(run), 3);
  t.equal(run.stderr.match(/is unavailable/g).length, 2, "the spout and the sink each say so once");
  t.match(run.stderr, /gave up on Redis.*has not heard that 1 record ended/s);
  t.match(await deadLetters(folder), [{ values: ["0"] }]);
});
