import { setTimeout as sleep } from "node:timers/promises";
import type { ConnectionOptions } from "@platformatic/kafka";
import type { Options } from "../builtin.ts";
import type { VersionList, Versions } from "./api-versions.ts";
import { BrokerConnection, connectionSettings, REQUEST_TIMEOUT_MS } from "./broker-connection.ts";
import { brokerError, describe, fatal, idOf, throwIfFatal } from "./errors.ts";
import { METADATA } from "./metadata-api.ts";
import { type Address, addressText, parseAddress } from "./options.ts";
import { type PartitionKey, splitKey } from "./partition-list.ts";

/** Metadata is read again when it is this old, so that new partitions are found. */
const METADATA_MAX_AGE_MS = 30_000;

export interface Route {
  readonly address: Address;
  /**
   * Selects one of the connections to the broker, since each purpose has its own. A broker answers the requests of one
   * connection in order, so a fetch that waits for records would otherwise delay a heartbeat.
   */
  readonly purpose: "control" | "data" | "group";
  readonly timeoutMs?: number;
}

export interface Topic {
  /** Kafka's id for the topic. A topic that is deleted and made again gets a new id. */
  readonly id: string;
  /** The leader of each partition, by the partition's number. */
  readonly leaders: readonly (Address | undefined)[];
}

/** The connections to a cluster's brokers, and the metadata of the topics that one task uses. */
export class Cluster {
  readonly topics = new Map<string, Topic>();
  id = "";
  private readonly topicNames: readonly string[];
  private readonly bootstrapBrokers: readonly Address[];
  private readonly settings: ConnectionOptions;
  private readonly connections = new Map<string, BrokerConnection>();
  private readonly closing = new AbortController();
  /** The known brokers, in the order to try them. The one that answered most recently comes first. */
  private brokers: readonly Address[] = [];
  private refreshedAt = 0;
  private refreshing: Promise<void> | undefined;

  constructor(options: Options, topicNames: readonly string[]) {
    this.topicNames = topicNames;
    this.bootstrapBrokers = (options.brokers as string[]).map((text) => parseAddress(text) as Address);
    this.settings = connectionSettings(options);
  }

  get isClosed(): boolean {
    return this.closing.signal.aborted;
  }

  get isMetadataOld(): boolean {
    return performance.now() - this.refreshedAt > METADATA_MAX_AGE_MS;
  }

  /**
   * Checks that a broker answers, that it has the `requests` that the task will send, and that the topics exist. Nothing is
   * retried here, because a failure at the start usually means that an option is wrong.
   */
  async open(requests: readonly VersionList[]): Promise<void> {
    try {
      await this.withAnyBroker((connection) => connection.require([METADATA, ...requests]));
      await this.refresh();
    } catch (error) {
      throwIfFatal(error);
      if (idOf(error) === "UNKNOWN_TOPIC_OR_PARTITION") {
        const missing = this.topicNames.filter((name) => !this.topics.has(name));
        throw fatal(`found no topic ${missing.join(" or ")} in Kafka. Create it, or correct "topic"`);
      }
      throw fatal(
        `could not reach Kafka at ${this.bootstrapBrokers.map(addressText).join(", ")}: ${describe(error)}. ` +
          'Check that it runs, and that "brokers", "tls", "tls_ca" and "sasl" suit its listener',
      );
    }
  }

  refresh(): Promise<void> {
    this.refreshing ??= this.readMetadata().finally(() => {
      this.refreshing = undefined;
    });
    return this.refreshing;
  }

  partitionCount(topic: string): number {
    return this.topics.get(topic)?.leaders.length ?? 0;
  }

  leaderOf(key: PartitionKey): Address | undefined {
    const { topic, partition } = splitKey(key);
    return this.topics.get(topic)?.leaders[partition];
  }

  async call<Args extends unknown[], Result>(
    route: Route,
    versions: Versions<Args, Result>,
    ...args: Args
  ): Promise<Result> {
    return this.connectionFor(route).call(route.timeoutMs ?? REQUEST_TIMEOUT_MS, versions, args);
  }

  /** Sends a request that any broker can answer. */
  callAny<Args extends unknown[], Result>(versions: Versions<Args, Result>, ...args: Args): Promise<Result> {
    return this.withAnyBroker((connection) => connection.call(REQUEST_TIMEOUT_MS, versions, args));
  }

  /** Waits for `ms`, or until the cluster is closed. */
  async pause(ms: number): Promise<void> {
    await sleep(ms, undefined, { signal: this.closing.signal }).catch(() => {});
  }

  /** Closes all connections. Every request that is in flight fails, and so do all later ones. */
  close(): void {
    this.closing.abort();
    for (const connection of this.connections.values()) connection.close();
  }

  private connectionFor({ address, purpose }: Route): BrokerConnection {
    this.closing.signal.throwIfAborted();
    const name = `${purpose} ${addressText(address)}`;
    let connection = this.connections.get(name);
    if (!connection || connection.isClosed) {
      connection = new BrokerConnection(address, this.settings);
      this.connections.set(name, connection);
    }
    return connection;
  }

  /** Tries one broker after another until one answers. An error code from a broker counts as an answer. */
  private async withAnyBroker<Result>(action: (connection: BrokerConnection) => Promise<Result>): Promise<Result> {
    let failure: unknown;
    for (const address of [...this.brokers, ...this.bootstrapBrokers]) {
      try {
        const result = await action(this.connectionFor({ address, purpose: "control" }));
        this.brokers = [address, ...this.brokers.filter((other) => other !== address)];
        return result;
      } catch (error) {
        if (idOf(error)) throw error;
        failure = error;
      }
    }
    throw failure;
  }

  private async readMetadata(): Promise<void> {
    const { clusterId, brokers, topics } = await this.callAny(METADATA, this.topicNames);
    this.id = clusterId ?? "";
    const [lastUsed] = this.brokers;
    this.brokers = [lastUsed, ...brokers.filter((broker) => addressText(broker) !== addressText(lastUsed))];
    for (const { name, topicId, partitions } of topics.filter(({ partitions }) => partitions.length > 0)) {
      const leaders: (Address | undefined)[] = [];
      for (const { partitionIndex, leaderId } of partitions) {
        leaders[partitionIndex] = brokers.find(({ nodeId }) => nodeId === leaderId);
      }
      this.topics.set(name as string, { id: topicId, leaders });
    }
    const missing = topics.find(({ partitions }) => partitions.length === 0);
    if (missing) throw brokerError(missing.errorCode, `the topic ${missing.name} is not available`);
    this.refreshedAt = performance.now();
  }
}
