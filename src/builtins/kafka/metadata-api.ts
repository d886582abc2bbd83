import { createAPI, metadataV11, type Reader, Writer } from "@platformatic/kafka";
import { classicApi, keepingErrors, readList, type Versions } from "./api-versions.ts";
import type { Address } from "./options.ts";

/** The id of every topic on a broker that does not give topics ids, such as Kafka before 2.8. */
export const NO_TOPIC_ID = "00000000-0000-0000-0000-000000000000";

export interface Metadata {
  readonly clusterId?: string | null;
  readonly brokers: readonly (Address & { readonly nodeId: number })[];
  readonly topics: readonly {
    readonly errorCode: number;
    readonly name?: string | null;
    readonly topicId: string;
    readonly partitions: readonly { readonly partitionIndex: number; readonly leaderId: number }[];
  }[];
}

const { key, version } = metadataV11.api;
const AUTO_CREATE_TOPICS = false;

/** The Metadata request in version 11, or else in version 7. Version 11 is preferred because it has topic ids. */
export const METADATA: Versions<[topics: readonly string[]], Metadata> = [
  createAPI<[readonly string[]], Metadata>(
    key,
    version,
    (topics: readonly string[]) => metadataV11.createRequest([...topics], AUTO_CREATE_TOPICS),
    keepingErrors(metadataV11.parseResponse),
  ),
  classicApi(key, 7, writeV7, readV7),
];

/** Whether two topic ids differ, which shows that the topic was deleted and made again. False if either is unknown. */
export function areDifferentTopics(oneId: string, otherId: string): boolean {
  return oneId !== otherId && oneId !== NO_TOPIC_ID && otherId !== NO_TOPIC_ID;
}

function writeV7(topics: readonly string[]): Writer {
  const writer = Writer.create().appendInt32(topics.length);
  for (const topic of topics) writer.appendString(topic, false);
  return writer.appendBoolean(AUTO_CREATE_TOPICS);
}

function readV7(reader: Reader): Metadata {
  const skipNodeIds = () => reader.skip(4 * reader.readInt32());
  reader.skip(4); // The throttle time.
  const brokers = readList(reader, () => ({
    nodeId: reader.readInt32(),
    host: reader.readString(false),
    port: reader.readInt32(),
    rack: reader.readNullableString(false),
  }));
  const clusterId = reader.readNullableString(false);
  reader.skip(4); // The controller's id.
  const topics = readList(reader, () => ({
    errorCode: reader.readInt16(),
    name: reader.readString(false),
    topicId: NO_TOPIC_ID,
    isInternal: reader.readBoolean(),
    partitions: readList(reader, () => {
      reader.skip(2); // The error code. A partition that cannot be used also has no leader.
      const partition = { partitionIndex: reader.readInt32(), leaderId: reader.readInt32() };
      reader.skip(4); // The leader's epoch.
      skipNodeIds(); // All replicas.
      skipNodeIds(); // The in-sync replicas.
      skipNodeIds(); // The offline replicas.
      return partition;
    }),
  }));
  return { clusterId, brokers, topics };
}
