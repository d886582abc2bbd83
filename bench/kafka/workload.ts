import { createReadStream, mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { Consumer } from "@platformatic/kafka";
import { execaNode } from "execa";
import { clientOptions, exactProducer, KafkaBroker } from "../../scripts/setup/kafka-broker.ts";
import { VIRTUALENV } from "../../scripts/setup/tools.ts";
import { packagePath } from "../../src/base/package-root.ts";

const TOPIC = "bench";
const PARTITIONS = 6;
const RECORD_BYTES = 100;
const RECORDS_PER_SEND = 6000;
const POLL_MS = 5;

/** Rates in records a second. The time starts when the consumer has joined its group. */
export interface KafkaRates {
  /** The rate of @platformatic/kafka's own consumer, which only counts the records. */
  readonly bareClient: number;
  /** The rate of a topology that reads Kafka, passes each record through a Python bolt, and writes a file. */
  readonly polybolt: number;
}

/** Starts a broker, loads a topic and reads it both ways. It needs `dist/`, and throws if the output is wrong. */
export async function measureKafka(records = 1_000_000): Promise<KafkaRates> {
  const broker = await KafkaBroker.start();
  const dir = mkdtempSync(join(tmpdir(), "polybolt-bench-"));
  try {
    await broker.createTopic(TOPIC, PARTITIONS);
    await load(broker.address(), records);
    // The first reading warms up the broker and the library.
    await readBare(broker.address(), "warm-up", Math.ceil(records / 5));
    const bareClient = records / (await readBare(broker.address(), "bare", records));
    const output = join(dir, "out.jsonl");
    const polybolt = records / (await runTopology(broker.address(), dir, output, records));
    await check(output, records);
    return { bareClient, polybolt };
  } finally {
    rmSync(dir, { recursive: true });
    await broker.remove();
  }
}

function valueOfRecord(number: number): string {
  return String(number).padEnd(RECORD_BYTES, " and some text");
}

function lineOfRecord(number: number): string {
  return JSON.stringify({ value: valueOfRecord(number) });
}

async function load(address: string, records: number): Promise<void> {
  const producer = exactProducer(address);
  for (let start = 0; start < records; start += RECORDS_PER_SEND) {
    const messages = Array.from({ length: Math.min(RECORDS_PER_SEND, records - start) }, (_, index) => ({
      topic: TOPIC,
      partition: index % PARTITIONS,
      value: Buffer.from(valueOfRecord(start + index)),
    }));
    await producer.send({ messages });
  }
  await producer.close();
}

/** Returns the seconds taken. */
async function readBare(address: string, groupId: string, records: number): Promise<number> {
  const consumer = new Consumer({ ...clientOptions(address), groupId, maxWaitTime: 500 });
  const stream = await consumer.consume({ topics: [TOPIC], mode: "earliest", autocommit: false });
  const startedAt = performance.now();
  let count = 0;
  await new Promise<void>((resolve, reject) => {
    stream.on("error", reject).on("data", () => {
      if (++count === records) resolve();
    });
  });
  const seconds = (performance.now() - startedAt) / 1000;
  await stream.close();
  await consumer.close(true);
  return seconds;
}

/** Returns the seconds taken. */
async function runTopology(address: string, dir: string, output: string, records: number): Promise<number> {
  const PATH = `${join(VIRTUALENV, "bin")}${delimiter}${process.env.PATH}`;
  const args = ["run", packagePath("bench/kafka/topology.yaml"), "--state-dir", dir, "--until-idle", "5s"];
  const host = execaNode(packagePath("dist/cli.js"), args, {
    env: { PATH, BROKERS: address, TOPIC, OUTPUT: output, PYTHONDONTWRITEBYTECODE: "1" },
    nodeOptions: [],
    reject: false,
  });
  let startedAt = Number.NaN;
  createInterface(host.stderr).on("line", (line) => {
    if (line.includes(`reads ${TOPIC}`)) startedAt = performance.now();
  });
  const isWhole = () =>
    (statSync(output, { throwIfNoEntry: false })?.size ?? 0) >= records * (lineOfRecord(0).length + 1);
  while (!isWhole() && host.exitCode === null && host.signalCode === null) await setTimeout(POLL_MS);
  const seconds = (performance.now() - startedAt) / 1000;
  host.kill("SIGTERM");
  const { exitCode, stderr } = await host;
  if (exitCode !== 0 || Number.isNaN(seconds)) throw new Error(`the Kafka topology failed:\n${stderr}`);
  return seconds;
}

async function check(output: string, records: number): Promise<void> {
  const seen = new Uint8Array(records);
  for await (const line of createInterface(createReadStream(output))) {
    const number = Number.parseInt(JSON.parse(line).value, 10);
    if (line !== lineOfRecord(number) || seen[number]++ !== 0) throw new Error(`a wrong or repeated line: ${line}`);
  }
  if (seen.includes(0)) throw new Error(`record ${seen.indexOf(0)} is missing from the output`);
}
