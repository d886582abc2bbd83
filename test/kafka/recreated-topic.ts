import { setTimeout } from "node:timers/promises";
import { exited, project } from "../support/project.ts";
import { startProxy } from "./proxy.ts";
import {
  consume,
  numbered,
  printing,
  produce,
  range,
  reaches,
  sinkOf,
  spoutOf,
  stop,
  totalling,
  untilCommitted,
} from "./support.ts";

async function recreate(broker, topic, records) {
  await broker.admin(async (admin) => {
    await admin.deleteTopics({ topics: [topic] });
    while ((await admin.listTopics()).includes(topic)) await setTimeout(20);
  });
  await broker.createTopic(topic, 1);
  await produce(broker, topic, records);
}

export function testRecreatedTopic(t, broker) {
  const cases = { "by-id": {}, "by-name": { Fetch: 12 } };
  for (const [topic, maxVersions] of Object.entries(cases)) {
    t.test(`a topic that is made again during a run is read from its start: fetching ${topic}`, async (t) => {
      await broker.createTopic(topic, 1);
      // The proxy holds the first commit of offset 3, and all fetches, until the new topic has more records than the old
      // one. So no request sees the topic missing, and the old topic's offset is committed for the new one.
      let hasRecords = false;
      let release = () => {};
      const released = new Promise((resolve) => {
        release = resolve;
      });
      const held = new Set();
      const brokers = await startProxy(t, broker.address(), {
        maxVersions,
        onResponse: ({ api, frame }) => {
          hasRecords ||= api === "Fetch" && frame.includes('{"n":2}');
        },
        onRequest: ({ api }) => hasRecords && ["Fetch", "OffsetCommit"].includes(api) && held.add(api) && released,
      });
      const run = project(t, printing(spoutOf(broker, topic, ["n"], { brokers, start: "latest" }))).start();
      await run.logged(/reads by-/);
      await produce(broker, topic, numbered(0, 3));
      await run.until(() => held.size === 2);
      await recreate(broker, topic, numbered(3, 9));
      release();
      await untilCommitted(broker, topic, 6, run);
      exited(t, await stop(run), 0);
      t.strictSame(
        run.rows.map(({ n }) => n),
        range(0, 9),
      );
      t.match(run.stderr, `${topic} was deleted and made again`);
    });
  }

  t.test("with state, a topic that is made again is refused, unless records may be skipped", async (t) => {
    await broker.createTopic("remade", 1);
    await produce(broker, "remade", numbered(0, 3));
    // biome-ignore lint/suspicious/noTemplateCurlyInString: the topology reads this variable.
    const folder = totalling(t, spoutOf(broker, "remade", ["n"], { skip_missing: "${SKIP:-false}" }));
    const run = folder.start();
    await untilCommitted(broker, "remade", 3, run);
    await recreate(broker, "remade", numbered(3, 9));
    const refusal = { code: 1, stderr: /remade was deleted and made again.*--fresh.*skip_missing/ };
    t.match(await run.ended, refusal, "during the run");
    t.match(await folder.run(), refusal, "when it resumes");
    await reaches(t, folder.start([], { env: { SKIP: "true" } }), range(0, 9));
  });

  t.test("a sink goes on in a topic that is made again with fewer partitions", async (t) => {
    await broker.createTopic("shrunk", 3);
    const run = project(t, {
      "topology.yaml": {
        name: "test",
        spouts: { source: { use: "stdin" } },
        bolts: { sink: sinkOf(broker, "shrunk", "source", { key: "line" }) },
      },
    }).start();
    run.child.stdin.write(`${range(0, 20).join("\n")}\n`);
    while ((await consume(broker, "shrunk", 3).catch(() => [])).length < 20 && run.code === undefined)
      await setTimeout(50);
    await recreate(broker, "shrunk", []);
    run.child.stdin.end(`${range(20, 40).join("\n")}\n`);
    exited(t, await run.ended, 0);
    t.strictSame((await consume(broker, "shrunk")).map(({ key }) => Number(key)).sort(), range(20, 40));
  });
}
