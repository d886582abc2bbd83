import { exited, project } from "../support/project.ts";
import { startProxy } from "./proxy.ts";
import { consume, numbered, printing, produce, range, sinkOf, spoutOf, stop, untilCommitted } from "./support.ts";

/** The highest versions that Redpanda had at the end of 2023, from the handlers in its source. Kafka 2.8 has them all. */
const REDPANDA = {
  Produce: 7,
  Fetch: 11,
  ListOffsets: 4,
  Metadata: 7,
  OffsetCommit: 8,
  OffsetFetch: 7,
  FindCoordinator: 3,
  JoinGroup: 6,
  Heartbeat: 4,
  LeaveGroup: 4,
  SyncGroup: 4,
  InitProducerId: 3,
};

export function testVersions(t, broker) {
  t.test("a broker with only Redpanda's versions is read and written, and its offsets are resumed", async (t) => {
    await broker.createTopic("old-in", 2);
    await broker.createTopic("old-out", 1);
    const brokers = await startProxy(t, broker.address(), { maxVersions: REDPANDA });
    const folder = project(t, {
      "topology.yaml": {
        name: "test",
        spouts: { source: spoutOf(broker, "old-in", ["n"], { brokers }) },
        bolts: { sink: sinkOf(broker, "old-out", "source", { brokers, value: "n" }) },
      },
    });
    for (const end of [10, 20]) {
      await produce(broker, "old-in", numbered(end - 10, end, 2));
      const run = folder.start();
      await untilCommitted(broker, "old-in", end, run);
      exited(t, await stop(run), 0);
    }
    const written = (await consume(broker, "old-out")).map(({ value }) => Number(value));
    t.strictSame(
      written.sort((one, other) => one - other),
      range(0, 20),
    );
  });

  t.test("a broker that is too old is told what it lacks, at the start", async (t) => {
    await broker.createTopic("too-old", 1);
    const brokers = await startProxy(t, broker.address(), { maxVersions: { Fetch: 10, OffsetFetch: 5 } });
    const run = await project(t, printing(spoutOf(broker, "too-old", ["n"], { brokers }))).run();
    exited(t, run, 1);
    t.match(run.stderr, "lacks Fetch version 11 or 13 (it has 4 to 10) and OffsetFetch version 7 (it has 1 to 5)");
  });
}
