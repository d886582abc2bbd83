import { execa } from "execa";
import { packagePath } from "../../src/base/package-root.ts";
import { consume, numbered, produce, range } from "./support.ts";

export function testExample(t, broker) {
  t.test("the example's producer stores each record once in a topic that is still coming up", async (t) => {
    for (const topic of range(0, 8).map((n) => `just-made-${n}`)) {
      await broker.admin((admin) => admin.createTopics({ topics: [topic], partitions: 6, replicas: 1 }));
      await produce(broker, topic, numbered(0, 12, 6));
      t.equal((await consume(broker, topic, 6)).length, 12, topic);
    }
  });

  t.test("the log-pipeline example", { timeout: 300_000 }, async (t) => {
    const { stdout } = await execa(process.execPath, ["--import", "tsx", "demo.ts"], {
      cwd: packagePath("examples/log-pipeline"),
      env: { KAFKA_BROKERS: broker.address(), PYTHONDONTWRITEBYTECODE: "1" },
    });
    const expected = range(0, 5).flatMap((minute) =>
      Object.entries({ error: minute === 3 ? 120 : 60, info: 180, warning: 120 }).map(([level, count]) =>
        JSON.stringify({ minute: `2026-01-31 09:0${minute}`, level, count }),
      ),
    );
    t.strictSame(stdout.split("\n").sort(), expected);
  });
}
