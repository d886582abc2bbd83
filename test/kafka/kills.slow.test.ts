import { rmSync, writeFileSync } from "node:fs";
import t from "tap";
import { exited, project } from "../support/project.ts";
import { startProxy } from "./proxy.ts";
import {
  consume,
  numbered,
  printing,
  produce,
  range,
  sinkOf,
  spoutOf,
  startBroker,
  stop,
  TOTAL,
  totalOf,
  untilCommitted,
} from "./support.ts";

const RECORDS = 200_000;
const PARTITIONS = 6;

/** Passes numbers on, but blocks at those from the one in the file `gate`, so that a kill finds work under way. */
const RELAY = `
  import os, time
  from polybolt import Bolt

  def gate():
      try:
          with open("gate") as file:
              return int(file.read() or 0)
      except FileNotFoundError:
          return float("inf")

  class Relay(Bolt):
      def process_many(self, batch):
          numbers = batch.column("n")
          if max(numbers) >= gate():
              print("blocked at", gate(), "in", os.getpid(), flush=True)
          while max(numbers) >= gate():
              time.sleep(0.02)
          self.emit_columns(numbers)

  Relay().run()
`;

const broker = await startBroker();

function relaying(t, topic, { spout = {}, bolts = {} } = {}) {
  const folder = project(t, {
    "relay.py": RELAY,
    "total.py": TOTAL,
    "topology.yaml": {
      name: "test",
      timeout: "5m",
      spouts: { source: spoutOf(broker, topic, ["n"], spout) },
      bolts: {
        relay: { run: "relay.py", inputs: [{ from: "source" }], outputs: ["n"] },
        sink: sinkOf(broker, `${topic}-out`, "relay", { key: "n", value: "n" }),
        ...bolts,
      },
    },
  });
  return Object.assign(folder, {
    gate: (n) => writeFileSync(folder.path("gate"), String(n)),
    open: () => rmSync(folder.path("gate")),
  });
}

async function createTopics(topic) {
  await broker.createTopic(topic, PARTITIONS);
  await broker.createTopic(`${topic}-out`, PARTITIONS);
}

async function assertNoneLost(t, topic, count = RECORDS) {
  const found = new Set((await consume(broker, `${topic}-out`, PARTITIONS)).map(({ value }) => Number(value)));
  t.strictSame(
    range(0, count)
      .filter((n) => !found.has(n))
      .slice(0, 10),
    [],
    "none is lost",
  );
  t.equal(found.size, count);
}

const blockedAt = async (run, n) => Number((await run.logged(new RegExp(`blocked at ${n} in (\\d+)`)))[1]);

async function kill(run) {
  run.child.kill("SIGKILL");
  await run.ended;
}

t.test("a bolt, the host and the broker are each killed", async (t) => {
  await createTopics("kills");
  await produce(broker, "kills", numbered(0, RECORDS, PARTITIONS));
  const save = (from) => ({ use: "file", with: { path: "out.jsonl" }, inputs: [{ from }] });
  // A successor that had to wait for this session to end would time the test out.
  const spout = { session_timeout: "20m" };
  const total = { run: "total.py", inputs: [{ from: "relay" }], outputs: ["count", "sum"] };
  const plain = relaying(t, "kills", { spout: { ...spout, group: "plain" }, bolts: { save: save("relay") } });
  await broker.createTopic("counted-out", PARTITIONS);
  const sink = sinkOf(broker, "counted-out", "relay", { value: "n" });
  const counting = relaying(t, "kills", { spout, bolts: { sink, total, save: save("total") } });
  const folders = [plain, counting];

  const runs = await Promise.all(
    folders.map(async (folder) => {
      folder.gate(40_000);
      const first = folder.start();
      process.kill(await blockedAt(first, 40_000), "SIGKILL");
      folder.gate(90_000);
      await blockedAt(first, 90_000);
      await kill(first);
      folder.gate(140_000);
      const second = folder.start();
      await blockedAt(second, 140_000);
      return second;
    }),
  );
  await broker.kill();
  for (const folder of folders) folder.open();
  for (const run of runs) await run.logged(/sink\S*\s.*Kafka is unavailable/);
  await broker.restart();
  await untilCommitted(broker, "plain", RECORDS, runs[0]);
  await untilCommitted(broker, "kills", RECORDS, runs[1]);
  for (const run of runs) {
    exited(t, await stop(run), 0);
    t.match(run.stderr, "Kafka is back");
  }
  await assertNoneLost(t, "kills");
  await assertNoneLost(t, "counted");
  const saved = plain.rows("out.jsonl").map(({ n }) => n);
  t.strictSame([saved.length, new Set(saved).size], [RECORDS, RECORDS], "a file has each of them once");
  t.strictSame(counting.rows("out.jsonl").at(-1), totalOf(range(0, RECORDS)), "the totals in state are exact");
});

for (const sink of [{ use: "file", with: { path: "out.jsonl" } }, { use: "stdout" }]) {
  t.test(`without state, a kill between a checkpoint and its commit repeats nothing (${sink.use})`, async (t) => {
    const topic = `window-${sink.use}`;
    await broker.createTopic(topic, 2);
    let holdsCommits = false;
    let hasHeldCommit = false;
    const onRequest = ({ api }) => {
      if (api !== "OffsetCommit" || !holdsCommits) return undefined;
      hasHeldCommit = true;
      return new Promise(() => {});
    };
    const brokers = await startProxy(t, broker.address(), { onRequest });
    const folder = project(t, {
      "topology.yaml": {
        name: "test",
        spouts: { source: spoutOf(broker, topic, ["n"], { brokers }) },
        bolts: { sink: { ...sink, inputs: [{ from: "source" }] } },
      },
    });
    const readUpTo = async (offset) => {
      const run = folder.start();
      await run.logged(/reads window/);
      await untilCommitted(broker, topic, offset, run);
      return stop(run);
    };
    const numbersOf = (...runs) =>
      (sink.use === "file" ? folder.rows("out.jsonl") : runs.flatMap(({ rows }) => rows))
        .map(({ n }) => n)
        .sort((a, b) => a - b);

    const killed = folder.start();
    await killed.logged(/reads window/);
    holdsCommits = true;
    // The spout hears of a dead letter only after the checkpoint that stores it, and commits nothing beyond it before that.
    await produce(broker, topic, [...numbered(0, 100), { value: "bad" }]);
    await killed.until(() => hasHeldCommit);
    await kill(killed);
    holdsCommits = false;
    await produce(broker, topic, numbered(100, 200, 2));
    const resumed = await readUpTo(201);
    t.strictSame(numbersOf(killed, resumed), range(0, 200));
    const letters = await folder.cli(["dead-letters", "list", "topology.yaml", "--json"]).ended;
    t.equal(letters.rows.length, 1);

    rmSync(folder.path("out.jsonl"), { force: true });
    const topics = [{ name: topic, partitionOffsets: [{ partition: 1, offset: 48n }] }];
    await broker.admin((admin) => admin.alterConsumerGroupOffsets({ groupId: topic, topics }));
    t.strictSame(numbersOf(await readUpTo(201)), [197, 199], "the user may reset offsets, and remove the file");
  });
}

t.test("three hosts share six partitions; one is killed, one joins and one leaves", async (t) => {
  await createTopics("shared");
  const folders = range(0, 4).map(() => relaying(t, "shared", { spout: { session_timeout: "6s" } }));
  const shareOf = (run) => [...run.stderr.matchAll(/reads shared \((.*?)\)/g)].at(-1)?.[1].split(", ") ?? [];
  const sharing = (runs) =>
    runs[0].until(
      () =>
        runs.every((run) => shareOf(run).length === PARTITIONS / runs.length) &&
        new Set(runs.flatMap(shareOf)).size === PARTITIONS,
    );
  folders[0].gate(50_000);
  const [doomed, leaver, stayer] = folders.slice(0, 3).map((folder) => folder.start());
  await sharing([doomed, leaver, stayer]);
  await produce(broker, "shared", numbered(0, 100_000, PARTITIONS));
  await blockedAt(doomed, 50_000);
  await kill(doomed);
  await sharing([leaver, stayer]);

  const joiner = folders[3].start();
  await produce(broker, "shared", numbered(100_000, 150_000, PARTITIONS));
  await sharing([leaver, stayer, joiner]);
  await produce(broker, "shared", numbered(150_000, 180_000, PARTITIONS));
  exited(t, await stop(leaver), 0);
  await produce(broker, "shared", numbered(180_000, RECORDS, PARTITIONS));
  await untilCommitted(broker, "shared", RECORDS, stayer);
  for (const run of [stayer, joiner]) {
    exited(t, await stop(run), 0);
    t.ok(run.summary.components.relay.received > 0, "it had work");
  }
  await assertNoneLost(t, "shared");
});

t.test("a stop during an outage ends, and says what was not delivered", async (t) => {
  await createTopics("outage");
  await produce(broker, "outage", numbered(0, 100));
  const folder = relaying(t, "outage");
  folder.gate(0);
  const run = folder.start();
  await blockedAt(run, 0);
  await broker.kill();
  folder.open();
  await run.logged(/sink\S*\s.*Kafka is unavailable/);
  exited(t, await stop(run), 1);
  t.match(run.stderr, /gave up on Kafka as the run stopped: .* were not delivered to outage-out/);

  const unreachable = await project(t, printing(spoutOf(broker, "outage"))).run();
  exited(t, unreachable, 1);
  t.match(unreachable.stderr, `could not reach Kafka at ${broker.address()}: connection refused`);
});
