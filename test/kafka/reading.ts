import { writeFileSync } from "node:fs";
import { exactProducer } from "../../scripts/setup/kafka-broker.ts";
import { start } from "../builtins/harness.ts";
import { exited, project } from "../support/project.ts";
import { startProxy } from "./proxy.ts";
import { committed, numbered, printing, produce, range, spoutOf, stop, transact, untilCommitted } from "./support.ts";

/** Prints what a spout emits, until its group has committed `end`. */
async function read(t, broker, spout, end) {
  const folder = project(t, printing(spout));
  const run = folder.start();
  await untilCommitted(broker, spout.with.group, end, run);
  return Object.assign(await stop(run), { folder });
}

export function testReading(t, broker) {
  t.test("a record's parts, and one that is not text", async (t) => {
    await broker.createTopic("parts", 2);
    await produce(broker, "parts", [
      { partition: 1, timestamp: 1700000000123n, key: "ключ", value: "a\nb", headers: { 7: "x", raw: [255] } },
      { partition: 1, timestamp: 1700000000000n, key: [255, 0], value: null },
      { partition: 1, timestamp: 1700000000001n, value: [200] },
    ]);
    const outputs = ["topic", "partition", "offset", "timestamp", "key", "value", "headers"];
    const run = await read(t, broker, spoutOf(broker, "parts", outputs), 3);
    exited(t, run, 3);
    const raw = (base64) => ({ $polybolt: ["bytes", base64] });
    t.strictSame(run.rows.map(Object.values), [
      ["parts", 1, 0, 1700000000123, "ключ", "a\nb", { 7: "x", raw: raw("/w==") }],
      ["parts", 1, 1, 1700000000000, raw("/wA="), null, {}],
    ]);
    t.match(run.stderr, "offset 2 of parts/1 is not valid UTF-8");

    const bytes = await read(t, broker, spoutOf(broker, "parts", ["value"], { group: "raw", format: "bytes" }), 3);
    t.strictSame(bytes.rows, [{ value: raw("YQpi") }, { value: null }, { value: raw("yA==") }]);
  });

  t.test("JSON stays exact, and a bad record is a dead letter alone", async (t) => {
    await broker.createTopic("json", 1);
    const values = ['{"n":9223372036854775807}', "oops", '\ufeff{\r\n "n": 1.0\r\n}\r\n', " ", null, "{}", '{"n":[]}'];
    await produce(
      broker,
      "json",
      values.map((value) => ({ value })),
    );
    const run = await read(t, broker, spoutOf(broker, "json", ["kafka_offset", "n"]), values.length);
    exited(t, run, 3);
    t.equal(
      run.stdout,
      '{"kafka_offset":0,"n":9223372036854775807}\n{"kafka_offset":2,"n":1.0}\n{"kafka_offset":6,"n":[]}\n',
    );
    const letters = await run.folder.cli(["dead-letters", "list", "topology.yaml", "--json"]).ended;
    t.strictSame(letters.stdout.match(/offset \d of json\/0 \w+ \w+/g), [
      "offset 1 of json/0 is not",
      "offset 3 of json/0 is blank",
      "offset 4 of json/0 has a",
      "offset 5 of json/0 has no",
    ]);
  });

  t.test("batches that the broker packed with each of Java's codecs", async (t) => {
    const codecs = ["gzip", "snappy", "lz4", "zstd"];
    const records = range(0, 2000).map((n) => ({ value: `{"n":${n},"pad":"${`${n * 7919}`.repeat(15)}"}` }));
    for (const codec of codecs) {
      await broker.createTopic(codec, 1, { "compression.type": codec });
      await produce(broker, codec, records);
    }
    const { rows } = await read(t, broker, spoutOf(broker, codecs, ["kafka_topic", "n"], { group: "codecs" }), 8000);
    for (const codec of codecs) {
      t.strictSame(
        rows.filter((row) => row.kafka_topic === codec).map(({ n }) => n),
        range(0, 2000),
        codec,
      );
    }
  });

  t.test("aborted transactions are left out, and the offset passes the last marker", async (t) => {
    await broker.createTopic("transactions", 1);
    await transact(broker, "transactions", Object.entries({ a: "commit", b: "abort", c: "abort", d: "commit" }));
    const spout = spoutOf(broker, "transactions");
    t.strictSame((await read(t, broker, spout, 8)).rows, [{ value: "a" }, { value: "d" }]);

    const topics = [{ name: "transactions", partitions: [{ partition: 0, offset: 8n }] }];
    await broker.admin((admin) => admin.deleteRecords({ topics }));
    await produce(broker, "transactions", [{ value: "e" }]);
    t.strictSame((await read(t, broker, spout, 9)).rows, [{ value: "e" }], "deleting what was read is no loss");
  });

  t.test("a backlog's partitions are merged by time, whatever their sizes, and also while fetches fail", async (t) => {
    await broker.createTopic("merged", 2);
    const records = range(0, 6000).map((n) => ({
      partition: n % 2,
      timestamp: BigInt(Date.UTC(2026, 0) + n * 1000),
      value: `{"n":${n},"pad":"${"x".repeat(n % 2 ? 0 : 1000)}"}`,
    }));
    for (let at = 0; at < records.length; at += 1000) await produce(broker, "merged", records.slice(at, at + 1000));
    // The first fetch brings all of the small partition, but only a third of the large one.
    let fetches = 0;
    const onRequest = ({ api }) => api === "Fetch" && ++fetches > 1 && !run.stderr.includes("unavailable") && "close";
    const brokers = await startProxy(t, broker.address(), { onRequest });
    const run = project(t, printing(spoutOf(broker, "merged", ["n"], { brokers }))).start();
    await untilCommitted(broker, "merged", 6000, run);
    const { rows, stderr } = await stop(run);
    t.match(stderr, "Kafka is back");
    t.strictSame(
      rows.map(({ n }) => n),
      range(0, 6000),
    );
  });

  t.test("a spout with several partitions is behind until it has read their backlog", async (t) => {
    const flagsOf = async (topic, partitions) => {
      await broker.createTopic(topic, partitions);
      await produce(broker, topic, numbered(0, 6, partitions));
      const options = { brokers: [broker.address()], topic: [topic], group: topic, session_timeout: 10_000 };
      const spout = start("spout", "kafka", options, { stateDir: project(t, {}).dir, fields: ["value"] });
      const flags = [];
      while (spout.values.length < 6) {
        const answer = await spout.ask({ command: "next", count: 2 });
        if (answer.kind) throw new Error(answer.description);
        flags.push(answer.behind === true);
      }
      await spout.close();
      return flags;
    };
    t.strictSame(await flagsOf("behind", 3), [true, true, false]);
    t.strictSame(await flagsOf("never-behind", 1), [false, false, false]);
  });

  t.test("after waits for a topic's backlog, but not for its steady traffic to end", async (t) => {
    await broker.createTopic("table", 2);
    await produce(broker, "table", numbered(0, 20_000, 2));
    const run = project(t, {
      "later.txt": "later\n",
      "topology.yaml": {
        name: "test",
        spouts: {
          source: spoutOf(broker, "table", ["n"]),
          later: { use: "file", with: { path: "later.txt" }, after: ["source"] },
        },
        bolts: { print: { use: "stdout", inputs: [{ from: "source" }, { from: "later" }] } },
      },
    }).start();
    const producer = exactProducer(broker.address());
    const messages = [0, 1].map((partition) => ({ topic: "table", partition, value: Buffer.from('{"n":-1}') }));
    while (!run.stdout.includes("later") && run.code === undefined) await producer.send({ messages });
    await producer.close();
    exited(t, await stop(run), 0);
    const { rows } = run;
    const before = rows.slice(
      0,
      rows.findIndex(({ line }) => line),
    );
    t.equal(before.filter(({ n }) => n >= 0).length, 20_000);
  });

  t.test("no offset is committed past a root that has not ended", async (t) => {
    await broker.createTopic("held", 1);
    await produce(broker, "held", numbered(0, 10));
    const folder = project(t, {
      "topology.yaml": {
        name: "test",
        timeout: "5m",
        spouts: { source: spoutOf(broker, "held", ["n"]) },
        bolts: { hold: { run: "hold.py", tick: "1s", inputs: [{ from: "source" }] } },
      },
      "hold.py": `
        import os
        from polybolt import Bolt

        class Hold(Bolt):
            auto_ack = False
            held, seen = None, 0

            def process(self, tup):
                self.seen += 1
                if tup["n"] == 10:
                    self.held = tup
                else:
                    self.ack(tup)

            def process_tick(self, tup):
                print("seen", self.seen)
                if self.held and os.path.exists("release"):
                    self.ack(self.held)
                    self.held = None

        Hold().run()
      `,
    });
    const run = folder.start();
    await untilCommitted(broker, "held", 10, run);
    await produce(broker, "held", numbered(10, 20));
    await produce(broker, "held", numbered(20, 30));
    await run.logged(/(seen 30[\s\S]*){3}/);
    t.equal(await committed(broker, "held"), 10);
    writeFileSync(folder.path("release"), "");
    await untilCommitted(broker, "held", 30, run);
    exited(t, await stop(run), 0);
  });

  t.test("start: latest holds from the first run on", async (t) => {
    await broker.createTopic("latest", 1);
    await produce(broker, "latest", numbered(0, 5));
    const spout = spoutOf(broker, "latest", ["n"], { start: "latest" });
    t.strictSame((await read(t, broker, spout, 5)).rows, []);
    await produce(broker, "latest", numbered(5, 7));
    t.strictSame((await read(t, broker, spout, 7)).rows, [{ n: 5 }, { n: 6 }]);
  });

  t.test("records that were deleted unread stop the run, unless it may skip them", async (t) => {
    await broker.createTopic("expired", 1);
    await produce(broker, "expired", numbered(0, 2));
    await read(t, broker, spoutOf(broker, "expired", ["n"]), 2);
    await produce(broker, "expired", numbered(2, 6));
    const topics = [{ name: "expired", partitions: [{ partition: 0, offset: 5n }] }];
    await broker.admin((admin) => admin.deleteRecords({ topics }));
    const refused = await project(t, printing(spoutOf(broker, "expired", ["n"]))).run();
    exited(t, refused, 1);
    t.match(refused.stderr, "offsets 2 to 4 of expired/0 were deleted before they were read. Set skip_missing");
    const skipping = await read(t, broker, spoutOf(broker, "expired", ["n"], { skip_missing: true }), 6);
    t.strictSame(skipping.rows, [{ n: 5 }]);
  });

  t.test("a missing topic is named", async (t) => {
    const run = await project(t, printing(spoutOf(broker, "nowhere"))).run();
    exited(t, run, 1);
    t.match(run.stderr, "found no topic nowhere in Kafka. Create it");
  });
}
