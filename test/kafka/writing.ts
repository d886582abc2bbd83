import { once } from "node:events";
import { connect } from "node:net";
import { crc32c, murmur2 } from "@platformatic/kafka";
import { AT } from "../../src/builtins/kafka/batch-format.ts";
import { exited, project } from "../support/project.ts";
import { startProxy } from "./proxy.ts";
import { consume, range, sinkOf } from "./support.ts";

function fromLines(lines, outputs, bolts) {
  return {
    "in.jsonl": lines.join("\n"),
    "topology.yaml": { name: "test", spouts: { source: { use: "file", with: { path: "in.jsonl" }, outputs } }, bolts },
  };
}

export function testWriting(t, broker) {
  t.test("values, keys and headers arrive exact, in order, under each compression", async (t) => {
    const codecs = ["none", "gzip", "snappy", "lz4"];
    for (const topic of [...codecs, "picked"]) await broker.createTopic(`out-${topic}`, 1);
    const lines = [
      '{"k":"é","v":"a\\nb","h":{"one":"x","two":2.0,"three":null}}',
      '{"k":9223372036854775807,"v":{"b":1.0,"a":[]},"h":null}',
      '{"k":null,"v":null,"h":{}}',
      ...range(0, 3000).map((n) => `{"k":${n},"v":"${"text".repeat(n % 50)}","h":{}}`),
    ];
    const bolts = Object.fromEntries(
      codecs.map((compression) => [compression, sinkOf(broker, `out-${compression}`, "source", { compression })]),
    );
    bolts.picked = sinkOf(broker, "out-picked", "source", { key: "k", value: "v", headers: "h" });
    exited(t, await project(t, fromLines(lines, ["k", "v", "h"], bolts)).run(), 0);
    for (const [number, codec] of codecs.entries()) {
      const records = await consume(broker, `out-${codec}`);
      t.equal(records.map(({ value }) => value).join("\n"), lines.join("\n"), codec);
      t.equal(records[0].codec, number);
    }
    const text = (bytes) => bytes?.toString() ?? null;
    const picked = (await consume(broker, "out-picked")).slice(0, 3);
    t.strictSame(
      picked.map(({ key, value, headers }) => [text(key), text(value), headers.flat().map(text)]),
      [
        ["é", "a\nb", ["one", "x", "two", "2.0", "three", null]],
        ["9223372036854775807", '{"b":1.0,"a":[]}', []],
        [null, null, []],
      ],
    );
  });

  t.test("keys go where the fields grouping sends them, or where Java's producer would", async (t) => {
    await broker.createTopic("by-fields", 3);
    await broker.createTopic("by-murmur", 3);
    const lines = range(0, 200).map((n) => `{"word":"${"w".repeat(n % 5)}${n}","n":${n}}`);
    const fields = ["word", "n"];
    const run = await project(t, {
      ...fromLines(lines, fields, {
        ours: sinkOf(broker, "by-fields", "source", { key: fields }),
        java: sinkOf(broker, "by-murmur", "source", { key: "word", partitioner: "murmur2" }),
        tell: {
          run: "tell.py",
          parallelism: 3,
          inputs: [{ from: "source", grouping: "fields", fields }],
          outputs: ["key", "task"],
        },
        print: { use: "stdout", inputs: [{ from: "tell" }] },
      }),
      "tell.py": `
        from polybolt import Bolt

        class Tell(Bolt):
            def process(self, tup):
                self.emit([list(tup.values), self.task_id])

        Tell().run()
      `,
    }).run();
    exited(t, run, 0);
    const firstTask = Math.min(...run.rows.map(({ task }) => task));
    t.strictSame(
      Object.fromEntries((await consume(broker, "by-fields", 3)).map(({ key, partition }) => [key, partition])),
      Object.fromEntries(run.rows.map(({ key, task }) => [JSON.stringify(key), task - firstTask])),
    );
    const placed = await consume(broker, "by-murmur", 3);
    t.equal(placed.filter(({ key, partition }) => (murmur2(key) & 0x7fffffff) % 3 === partition).length, 200);
  });

  t.test("with crc32, keys go where librdkafka puts them", async (t) => {
    await broker.createTopic("by-crc32", 7);
    const keys = [...range(0, 100).map((n) => `user-${n}`), "ключ", "a", 42];
    // Each key's partition, as librdkafka 2.16 chose it with its default settings.
    const expected =
      "5532464553553306326344113011231231350256651146014205022022111001051053000636454243216150126546634461143";
    const sink = sinkOf(broker, "by-crc32", "source", { key: "k", partitioner: "crc32" });
    const lines = keys.map((k) => JSON.stringify({ k }));
    exited(t, await project(t, fromLines(lines, ["k"], { sink })).run(), 0);
    const placed = new Map(
      (await consume(broker, "by-crc32", 7)).map(({ key, partition }) => [String(key), partition]),
    );
    t.equal(keys.map((key) => placed.get(String(key))).join(""), expected);
  });

  t.test("a record that the broker refuses is a dead letter, and its neighbours arrive once", async (t) => {
    await broker.createTopic("strict", 1, { "max.message.bytes": "2000", "cleanup.policy": "compact" });
    const rows = range(0, 300).map((n) => ({ k: n === 200 ? null : n, v: "x".repeat(n === 100 ? 5000 : 50) }));
    const sink = sinkOf(broker, "strict", "source", { key: "k" });
    const run = await project(
      t,
      fromLines(
        rows.map((row) => JSON.stringify(row)),
        ["k", "v"],
        { sink },
      ),
    ).run();
    exited(t, run, 3);
    t.equal(run.summary.dead_letters, 2);
    t.match(run.stderr, "MESSAGE_TOO_LARGE");
    t.strictSame(
      (await consume(broker, "strict")).map(({ key }) => Number(key)),
      range(0, 300).filter((n) => n !== 100 && n !== 200),
    );
  });

  t.test("a batch is stored once and in order, although its answer is lost or it arrives late", async (t) => {
    await broker.createTopic("resent", 1);
    // The first request is stored, but its answer is lost. The third loses its connection, and reaches the broker last.
    let requests = 0;
    let lateFrame = Buffer.alloc(0);
    const brokers = await startProxy(t, broker.address(), {
      onRequest: ({ api, frame }) => {
        if (api !== "Produce" || ++requests !== 3) return undefined;
        lateFrame = frame;
        return "close";
      },
      onResponse: ({ api }) => api === "Produce" && requests === 1 && "close",
    });
    const lines = range(0, 20).map((n) => `{"n":${n},"pad":"${"x".repeat(100_000)}"}`);
    const sink = sinkOf(broker, "resent", "source", { brokers, key: "n" });
    exited(t, await project(t, fromLines(lines, ["n", "pad"], { sink })).run(), 0);
    const [host, port] = broker.address().split(":");
    const socket = connect(Number(port), host);
    socket.write(lateFrame);
    await once(socket, "data");
    socket.destroy();
    t.strictSame(
      (await consume(broker, "resent")).map(({ key }) => Number(key)),
      range(0, 20),
    );
  });

  t.test("if the broker rejects a sequence number, the sink goes on under a new producer id", async (t) => {
    await broker.createTopic("gap", 1);
    const producerIds = [];
    const onRequest = ({ api, frame }) => {
      if (api !== "Produce") return;
      // After the topic's name come the number of partitions, the partition and the size of its batch.
      const batch = frame.subarray(frame.indexOf("gap") + "gap".length + 12);
      if (producerIds.push(batch.readBigInt64BE(AT.producerId)) !== 2) return;
      batch.writeInt32BE(1000, AT.firstSequence);
      batch.writeUInt32BE(crc32c(batch.subarray(AT.attributes)), AT.checksum);
    };
    const brokers = await startProxy(t, broker.address(), { onRequest });
    const lines = range(0, 12).map((n) => `{"n":${n},"pad":"${"x".repeat(100_000)}"}`);
    const sink = sinkOf(broker, "gap", "source", { brokers, key: "n" });
    exited(t, await project(t, fromLines(lines, ["n", "pad"], { sink })).run(), 0);
    t.equal(new Set(producerIds).size, 2);
    t.strictSame(
      (await consume(broker, "gap")).map(({ key }) => Number(key)),
      range(0, 12),
    );
  });

  t.test("a key that is no field is named", async (t) => {
    await broker.createTopic("unkeyed", 1);
    const sink = sinkOf(broker, "unkeyed", "source", { key: "id" });
    const run = await project(t, fromLines(['{"n":1}'], ["n"], { sink })).run();
    exited(t, run, 1);
    t.match(run.stderr, 'has "id" as its key, but stream default of source has only n');
  });
}
