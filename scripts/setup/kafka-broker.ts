import { type ChildProcess, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { Admin, Producer } from "@platformatic/kafka";
import { execa } from "execa";
import { reservePorts } from "./ports.ts";
import { installKafka, KAFKA } from "./tools.ts";

/** With only the quick JIT compiler and the serial garbage collector, a short-lived broker needs half the CPU time. */
const JAVA = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx512m", "-cp", join(KAFKA, "libs/*")];
const LOGGING = ["defaultLogLevel=error", "log.kafka.server.KafkaRaftServer=info"].map(
  (setting) => `-Dorg.slf4j.simpleLogger.${setting}`,
);
/** Kills the command when its standard input closes, so that it cannot outlive this process. */
const KILL_ON_STDIN_CLOSE = 'exec 3<&0; (read _ <&3; kill -9 $$) >/dev/null 2>&1 & exec "$@"';

const SETTINGS = {
  "node.id": 1,
  "process.roles": "broker,controller",
  "controller.listener.names": "CONTROLLER",
  "inter.broker.listener.name": "PLAINTEXT",
  "auto.create.topics.enable": false,
  "offsets.topic.num.partitions": 1,
  "offsets.topic.replication.factor": 1,
  "transaction.state.log.num.partitions": 1,
  "transaction.state.log.replication.factor": 1,
  "transaction.state.log.min.isr": 1,
  "group.initial.rebalance.delay.ms": 0,
  // Records with old timestamps would be deleted half a minute after the start.
  "log.retention.ms": -1,
  "log.cleaner.dedupe.buffer.size": 2_000_000,
  "broker.heartbeat.interval.ms": 500,
  "broker.session.timeout.ms": 6000,
};

/** Options for the library's clients. They allow long waits, because a broker on a busy machine answers slowly. */
export function clientOptions(brokers: string) {
  return { clientId: "polybolt-setup", bootstrapBrokers: brokers.split(","), retries: 50, timeout: 60_000 };
}

/**
 * Returns an idempotent producer. While a new topic's partitions come up one by one, the library repeats whole requests.
 * Without idempotence, the partitions that were already up would store their records twice.
 */
export function exactProducer(brokers: string, transactionalId?: string): Producer {
  return new Producer({ ...clientOptions(brokers), idempotent: true, transactionalId });
}

export interface BrokerOptions {
  /** The listeners to open in addition to PLAINTEXT. Each is named after its protocol, such as SASL_SSL. */
  readonly listeners?: readonly string[];
  readonly settings?: Readonly<Record<string, string>>;
  /** Extra arguments for the tool that formats the broker's storage. */
  readonly formatFlags?: readonly string[];
}

/** A real Kafka broker in KRaft mode, on loopback and in a scratch folder, for tests, the benchmark and an example. */
export class KafkaBroker {
  private readonly dir = mkdtempSync(join(tmpdir(), "polybolt-kafka-"));
  private readonly config = join(this.dir, "server.properties");
  private readonly addresses = new Map<string, string>();
  private process: ChildProcess | undefined;

  static async start(options: BrokerOptions = {}): Promise<KafkaBroker> {
    await installKafka();
    const broker = new KafkaBroker();
    try {
      await broker.format(options);
      await broker.restart();
      return broker;
    } catch (error) {
      await broker.remove();
      throw error;
    }
  }

  address(listener = "PLAINTEXT"): string {
    return this.addresses.get(listener) as string;
  }

  async admin<Result>(action: (admin: Admin) => Promise<Result>): Promise<Result> {
    const admin = new Admin(clientOptions(this.address()));
    return action(admin).finally(() => admin.close());
  }

  async createTopic(name: string, partitions: number, settings: Record<string, string> = {}): Promise<void> {
    const configs = Object.entries(settings).map(([name, value]) => ({ name, value }));
    await this.admin(async (admin) => {
      await admin.createTopics({ topics: [name], partitions, replicas: 1, configs });
      // The controller answers before the broker knows of the new topic.
      while (!(await admin.listTopics()).includes(name)) await setTimeout(20);
    });
  }

  /** Ends the broker with SIGKILL. Its data is kept for `restart`. */
  async kill(): Promise<void> {
    const { process } = this;
    if (!process || process.exitCode !== null || process.signalCode !== null) return;
    process.stdin?.end();
    await once(process, "exit");
  }

  async restart(): Promise<void> {
    await this.kill();
    const process = spawn("sh", ["-c", KILL_ON_STDIN_CLOSE, "sh", ...JAVA, ...LOGGING, "kafka.Kafka", this.config], {
      stdio: ["pipe", "ignore", "pipe"],
      detached: true,
    });
    this.process = process;
    let log = "";
    await new Promise<void>((resolve, reject) => {
      process.stderr.on("data", (text) => {
        log = log.slice(-8000) + text;
        if (log.includes("Kafka Server started")) resolve();
      });
      process.on("close", () => reject(new Error(`the Kafka broker did not start:\n${log}`)));
    });
  }

  async remove(): Promise<void> {
    await this.kill();
    rmSync(this.dir, { recursive: true, force: true });
  }

  private async format({ listeners = [], settings, formatFlags = [] }: BrokerOptions): Promise<void> {
    const names = ["PLAINTEXT", ...listeners, "CONTROLLER"];
    const ports = await reservePorts(names.length);
    for (const [index, name] of names.entries()) this.addresses.set(name, `127.0.0.1:${ports[index]}`);
    const all = {
      ...SETTINGS,
      listeners: names.map((name) => `${name}://${this.address(name)}`),
      "listener.security.protocol.map": names.map((name) => `${name}:${name === "CONTROLLER" ? "PLAINTEXT" : name}`),
      "controller.quorum.voters": `1@${this.address("CONTROLLER")}`,
      "log.dirs": join(this.dir, "data"),
      ...settings,
    };
    const lines = Object.entries(all).map(([name, value]) => `${name}=${value}\n`);
    writeFileSync(this.config, lines.join(""));
    const id = `--cluster-id=${randomBytes(16).toString("base64url")}`;
    const [java, ...flags] = [...JAVA, ...LOGGING];
    await execa(java, [...flags, "kafka.tools.StorageTool", "format", id, "--config", this.config, ...formatFlags]);
  }
}
