import { setTimeout } from "node:timers/promises";
import { Connection, fetchV12, offsetFetchV8 } from "@platformatic/kafka";
import tap from "tap";
import { exactProducer, KafkaBroker } from "../../scripts/setup/kafka-broker.ts";
import { exited, project } from "../support/project.ts";

/** The broker of one test file. */
export async function startBroker(options?) {
  tap.setTimeout(900_000);
  const broker = await KafkaBroker.start(options);
  tap.teardown(() => broker.remove());
  return broker;
}

const bytes = (value) => (value === null || value === undefined ? undefined : Buffer.from(value));

/** Writes by the library's own producer, which shares no record code with the built-ins. */
export async function produce(broker, topic, records) {
  const producer = exactProducer(broker.address());
  const messages = records.map(({ key, value, headers = {}, ...rest }) => ({
    topic,
    partition: 0,
    key: bytes(key),
    value: bytes(value),
    headers: new Map(Object.entries(headers).map(([name, text]) => [bytes(name), bytes(text)])),
    ...rest,
  }));
  for (let at = 0; at < messages.length; at += 5000) await producer.send({ messages: messages.slice(at, at + 5000) });
  await producer.close();
}

/** Writes one transaction for each `[value, "commit" or "abort"]`. Each takes two offsets: its record and its marker. */
export async function transact(broker, topic, transactions) {
  const producer = exactProducer(broker.address(), topic);
  for (const [value, ending] of transactions) {
    const transaction = await producer.beginTransaction();
    await transaction.send({ messages: [{ topic, partition: 0, value: Buffer.from(value) }] });
    await transaction[ending]();
  }
  await producer.close();
}

/** `{"n": …}` for each number from `start` up to `end`, dealt out over the partitions. */
export function numbered(start, end, partitions = 1) {
  return range(start, end).map((n) => ({ value: `{"n":${n}}`, partition: n % partitions }));
}

export function range(start, end) {
  return Array.from({ length: end - start }, (_, index) => start + index);
}

async function connected(broker, action) {
  const [host, port] = broker.address().split(":");
  const connection = new Connection("test");
  await connection.connect(host, Number(port));
  return action(connection).finally(() => connection.close());
}

/** All that a topic holds, as the library's own reader sees it. */
export function consume(broker, topic, partitions = 1) {
  return connected(broker, async (connection) => {
    const found = [];
    for (const partition of range(0, partitions)) {
      for (let fetchOffset = 0n, end = 1n; fetchOffset < end; ) {
        const wanted = {
          partition,
          fetchOffset,
          currentLeaderEpoch: -1,
          lastFetchedEpoch: -1,
          partitionMaxBytes: 1 << 22,
        };
        const topics = [{ topicId: topic, partitions: [wanted] }];
        const { responses } = await fetchV12.api.async(connection, 0, 0, 1 << 22, 0, 0, -1, topics, [], "");
        const [{ highWatermark, records = [] }] = responses[0].partitions;
        end = highWatermark;
        for (const batch of records) {
          for (const { key, value, headers } of batch.records) {
            found.push({ partition, key, value, headers, codec: batch.attributes & 7 });
          }
          fetchOffset = batch.firstOffset + BigInt(batch.lastOffsetDelta + 1);
        }
      }
    }
    return found;
  });
}

/** The sum of a group's offsets; undefined while the broker cannot tell. */
export function committed(broker, groupId) {
  return connected(broker, async (connection) => {
    const { groups } = await offsetFetchV8.api.async(connection, [{ groupId, topics: null }], false);
    const partitions = groups[0].topics.flatMap((topic) => topic.partitions);
    return partitions.reduce((sum, { committedOffset }) => sum + Number(committedOffset), 0);
  }).catch(() => undefined);
}

/** Waits, while `run` lasts, until a group has committed at least this much. */
export async function untilCommitted(broker, group, least, run) {
  while (!((await committed(broker, group)) >= least)) {
    if (run.code !== undefined) throw new Error(`the run ended (${run.code}) before ${least}:\n${run.stderr}`);
    await setTimeout(50);
  }
}

export function stop(run) {
  run.child.kill("SIGTERM");
  return run.ended;
}

/** A `kafka` spout or sink. A spout's group is named as its topic. */
export function spoutOf(broker, topic, outputs, options = {}) {
  return { use: "kafka", with: { brokers: broker.address(), topic, group: topic, ...options }, outputs };
}

export function sinkOf(broker, topic, from, options = {}) {
  return { use: "kafka", with: { brokers: broker.address(), topic, ...options }, inputs: [{ from }] };
}

export function printing(spout) {
  const print = { use: "stdout", inputs: [{ from: "source" }] };
  return { "topology.yaml": { name: "test", spouts: { source: spout }, bolts: { print } } };
}

/** Keeps the count and the sum of the numbers in state, and emits both after each batch. */
export const TOTAL = `
  from polybolt import Bolt

  class Total(Bolt):
      def process_many(self, batch):
          numbers = batch.column("n")
          self.state["count"] = self.state.get("count", 0) + len(numbers)
          self.state["sum"] = self.state.get("sum", 0) + sum(numbers)
          self.emit([self.state["count"], self.state["sum"]])

  Total().run()
`;

export function totalOf(numbers) {
  return { count: numbers.length, sum: numbers.reduce((sum, n) => sum + n, 0) };
}

export function totalling(t, spout) {
  return project(t, {
    "total.py": TOTAL,
    "topology.yaml": {
      name: "test",
      spouts: { source: spout },
      bolts: {
        total: { run: "total.py", inputs: [{ from: "source" }], outputs: ["count", "sum"] },
        print: { use: "stdout", inputs: [{ from: "total" }] },
      },
    },
  });
}

export async function reaches(t, run, numbers) {
  await run.until(() => run.rows.at(-1)?.count >= numbers.length);
  exited(t, await stop(run), 0);
  t.strictSame(run.rows.at(-1), totalOf(numbers));
}
