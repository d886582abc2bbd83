import { murmur2 as reference } from "@platformatic/kafka";
import fc from "fast-check";
import t from "tap";
import { assign } from "../../src/builtins/kafka/assignment.ts";
import { writeBatch } from "../../src/builtins/kafka/batch-writer.ts";
import { kafkaSpout } from "../../src/builtins/kafka/kafka-spout.ts";
import { OffsetTracker } from "../../src/builtins/kafka/offset-tracker.ts";
import { murmur2 } from "../../src/builtins/kafka/partitioners.ts";
import { Positions } from "../../src/builtins/kafka/positions.ts";
import { ReadPass } from "../../src/builtins/kafka/read-pass.ts";
import { RecordCursor } from "../../src/builtins/kafka/record-cursor.ts";

const holds = (t, property) => t.doesNotThrow(() => fc.assert(property, { seed: 7, numRuns: 300 }));

t.test(
  "whatever the order of acks, the committable offset is the end of the last batch with no open root before it",
  async (t) => {
    const sizes = fc.array(fc.integer({ min: 1, max: 5 }), { minLength: 1, maxLength: 8 });
    const choices = fc.infiniteStream(fc.tuple(fc.nat(), fc.nat(6)));
    holds(
      t,
      fc.property(sizes, choices, (sizes, choices) => {
        const tracker = new OffsetTracker();
        const ends = [0];
        for (const size of sizes) {
          ends.push(ends.at(-1) + size);
          tracker.add(size, new Map([["t/0", ends.at(-1)]]));
        }
        const open = Array.from({ length: ends.at(-1) }, (_, offset) => offset);
        while (open.length > 0) {
          const [place, most] = choices.next().value;
          const at = place % open.length;
          let count = 1;
          while (count <= most && open[at + count] === open[at] + count) count++;
          tracker.ack([open.splice(at, count)[0] + 1, count]);
          if ((tracker.committable.get("t/0") ?? 0) !== ends.findLast((end) => end <= (open[0] ?? Infinity)))
            return false;
        }
        return !tracker.hasUnackedRoots;
      }),
    );
  },
);

t.test(
  "after a rebalance, a partition that was lost is not committed, and one that was kept waits for its roots",
  async (t) => {
    const tracker = new OffsetTracker();
    tracker.add(2, new Map(Object.entries({ "t/0": 1, "t/1": 1 })));
    tracker.restart(new Map([["t/1", 1]]));
    t.equal(tracker.committable.size, 0);
    tracker.ack([1, 2]);
    t.strictSame([...tracker.committable], [["t/1", 1]]);
  },
);

t.test("murmur2 agrees with the library's", async (t) => {
  holds(
    t,
    fc.property(fc.uint8Array({ maxLength: 40 }), (key) => murmur2(Buffer.from(key)) === reference(Buffer.from(key))),
  );
});

t.test("the host that came first stays, whichever has state", async (t) => {
  const subscription = (host, more) => [host, { host, topics: { t: 2 }, ...more }];
  const assignments = assign(
    new Map([
      subscription("a", { usesState: true }),
      subscription("b", { since: 3 }),
      subscription("c", { fixed: [0] }),
    ]),
  );
  t.strictSame(assignments.get("b"), { partitions: ["t/0", "t/1"] });
  t.match(assignments.get("a").refusal, /host on b was there first, and the topology uses state/);
  t.match(assignments.get("c").refusal, /only one of the two has "partitions"/);
});

t.test("a cut batch waits for the next fetch, and a damaged one is refused", async (t) => {
  const sequence = { producerId: 1n, producerEpoch: 0, firstSequence: 0 };
  const records = writeBatch([{ key: null, value: Buffer.from("value"), headers: [] }], "none", sequence);
  const cursor = new RecordCursor("t/0", 0);
  cursor.append({ records: records.subarray(0, -1), aborted: [] });
  t.match(cursor, { hasRecord: false, fetchOffset: 0 });
  records[records.length - 2]++;
  t.throws(() => cursor.append({ records, aborted: [] }), /of t\/0: its checksum is wrong/);
});

t.test("a checkpoint and commits from before commits named their topic are resumed", async (t) => {
  const topicId = "c85c7cc6-d479-4b62-8141-7deb57be1113";
  const stored = new Map(Object.entries({ "state id": "v1 id=mine", t: `v1 id=${topicId}`, "t/0": "v1 offset=5" }));
  const context = { stored, options: {}, usesState: () => true };
  const positions = new Positions(context, { id: "cluster", topics: new Map([["t", { id: topicId }]]) }, "group", true);
  t.strictSame(positions.initialEntries(), ["t", `v1 id=${topicId}`]);
  const startAfter = (offset, state) => {
    const commit = { offset, metadata: `polybolt v1 state=${state} host=old.example` };
    return positions.startingPositions(["t/0"], new Map([["t/0", commit]])).get("t/0");
  };
  t.strictSame(startAfter(3, "mine"), { topicId, offset: 5, recordsEnd: 5 });
  t.throws(() => startAfter(6, "mine"), /has been moved to offset 6/);
  t.throws(() => startAfter(5, "other"), /a host on old.example has counted t\/0 up to offset 5/);
});

t.test("without state, a checkpoint overrules only the commits that its own reader made", async (t) => {
  const cluster = { id: "cluster", topics: new Map([["t", { id: "c85c7cc6-d479-4b62-8141-7deb57be1113" }]]) };
  const stored = new Map(Object.entries({ "reader id": "v1 id=me", "t/0": "v1 offset=50" }));
  const resume = (offset, metadata) => {
    const positions = new Positions({ stored, options: {}, usesState: () => false }, cluster, "group", false);
    positions.initialEntries();
    const commits = new Map(offset === undefined ? [] : [["t/0", { offset, metadata }]]);
    const starts = positions.startingPositions(["t/0"], commits);
    positions.start(starts, commits);
    return positions.toCommits(starts).get("t/0");
  };
  t.match(resume(10, "polybolt v1 reader=me"), { offset: 50, metadata: "reader=me" });
  t.equal(resume(70, "polybolt v1 reader=me").offset, 70);
  t.equal(resume(10, "polybolt v1 reader=other").offset, 10);
  t.equal(resume(), undefined, "a deleted group starts again");
  const reset = resume(10, "");
  t.equal(reset.offset, 10);
  t.equal(resume(reset.offset, reset.metadata).offset, 10, "a reset outlasts a kill before the next checkpoint");
});

t.test("a pass gets its last time once each partition is where it ended when the pass began", async (t) => {
  const partitions = [{ nextOffset: 0, endOffset: 5 }, { nextOffset: 0 }];
  const pass = new ReadPass(partitions);
  const lastTimeAt = (nextOffset, endOffset) => {
    for (const partition of partitions) Object.assign(partition, { nextOffset, endOffset });
    pass.onTaken(nextOffset * 1000);
    return pass.lastTime;
  };
  t.strictSame(
    [lastTimeAt(2, 8), lastTimeAt(6, 20), lastTimeAt(8, 30), lastTimeAt(9, 40)],
    [Infinity, Infinity, 8000, 8000],
  );
});

t.test("options that cannot work are named", async (t) => {
  const faulty = (options) =>
    kafkaSpout.check({ brokers: ["kafka", "[::1]:9092"], topic: ["t"], ...options }).map(({ option }) => option);
  t.strictSame(faulty({ partitions: "0-2, 5" }), []);
  const cases = {
    brokers: ["SSL://kafka:9093"],
    topic: ["a b"],
    partitions: "2-0",
    sasl: "plain",
    password: "p",
    tls_ca: "/no/such.pem",
  };
  for (const [option, value] of Object.entries(cases)) t.strictSame(faulty({ [option]: value }), [option]);
});
