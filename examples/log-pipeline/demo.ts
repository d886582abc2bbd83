import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Admin } from "@platformatic/kafka";
import { execaNode } from "execa";
import { clientOptions, exactProducer, KafkaBroker } from "../../scripts/setup/kafka-broker.ts";
import { packagePath } from "../../src/base/package-root.ts";

const TOPIC = `polybolt-demo-${Date.now()}`;
const PARTITIONS = 3;
const START = Date.UTC(2026, 0, 31, 9);
/** Five minutes of log, and ten seconds more, which close the fifth window. */
const SECONDS = 310;
const SECOND_OF_LOG = [
  "INFO web GET /",
  "debug cart cache hit",
  "info search 12 results",
  "WARN cart slow query",
  "Warning web retrying",
  "ERR pay card declined",
];
const INCIDENT = { minute: 3, line: "FATAL pay database is down" };

async function loadLog(brokers: string): Promise<void> {
  const admin = new Admin(clientOptions(brokers));
  // Retention goes by the records' timestamps, and these are old.
  const configs = [{ name: "retention.ms", value: "-1" }];
  await admin
    .createTopics({ topics: [TOPIC], partitions: PARTITIONS, replicas: 1, configs })
    .finally(() => admin.close());
  const producer = exactProducer(brokers);
  try {
    for (let second = 0; second < SECONDS; second++) {
      const time = new Date(START + second * 1000);
      const lines = time.getUTCMinutes() === INCIDENT.minute ? [...SECOND_OF_LOG, INCIDENT.line] : SECOND_OF_LOG;
      const messages = lines.map((line, index) => ({
        topic: TOPIC,
        partition: index % PARTITIONS,
        timestamp: BigInt(time.getTime()),
        value: Buffer.from(`${time.toISOString()} ${line}`),
      }));
      await producer.send({ messages });
    }
  } finally {
    await producer.close();
  }
}

const broker = process.env.KAFKA_BROKERS ? undefined : await KafkaBroker.start();
const stateDir = mkdtempSync(join(tmpdir(), "polybolt-demo-"));
try {
  const brokers = broker?.address() ?? (process.env.KAFKA_BROKERS as string);
  await loadLog(brokers);
  const topology = packagePath("examples/log-pipeline/topology.yaml");
  const run = await execaNode(
    packagePath("dist/cli.js"),
    ["run", topology, "--until-idle", "3s", "--state-dir", stateDir],
    {
      env: { KAFKA_BROKERS: brokers, KAFKA_TOPIC: TOPIC },
      nodeOptions: [],
      stdio: "inherit",
      reject: false,
    },
  );
  process.exitCode = run.exitCode ?? 1;
} finally {
  rmSync(stateDir, { recursive: true });
  await broker?.remove();
}
