import {
  createAPI,
  findCoordinatorV4,
  heartbeatV4,
  joinGroupV6,
  leaveGroupV4,
  offsetCommitV8,
  offsetFetchV8,
  type Reader,
  syncGroupV4,
  Writer,
} from "@platformatic/kafka";
import { classicApi, throwIfError, type Versions } from "./api-versions.ts";
import type { Address } from "./options.ts";
import { byTopic, keyOf, type PartitionKey } from "./partition-list.ts";

/** What a group has stored for one partition. */
export interface Commit {
  readonly offset: number;
  readonly metadata: string;
}

export type Commits = ReadonlyMap<PartitionKey, Commit>;

const GROUP_COORDINATOR = 0;
/**
 * A flag of the OffsetFetch request. It makes the broker ask for a retry while a transaction is about to change the
 * group's offsets.
 */
const REQUIRE_STABLE = true;

// The library's versions of FindCoordinator and OffsetFetch need Kafka 3.0, so these two are defined here.

export const FIND_COORDINATOR: Versions<[group: string], Address> = [
  classicApi(
    findCoordinatorV4.api.key,
    2,
    (group: string) => Writer.create().appendString(group, false).appendInt8(GROUP_COORDINATOR),
    readCoordinator,
  ),
];

/**
 * The request that reads a group's commits for some partitions. The result leaves out partitions that have no commit.
 */
export const OFFSET_FETCH: Versions<[group: string, keys: readonly PartitionKey[]], Commits> = [
  createAPI(offsetFetchV8.api.key, 7, writeOffsetFetch, (_id, _key, _version, reader) => readCommits(reader)),
];

export const JOIN_GROUP = [joinGroupV6.api];
export const SYNC_GROUP = [syncGroupV4.api];
export const HEARTBEAT = [heartbeatV4.api];
export const LEAVE_GROUP = [leaveGroupV4.api];
export const OFFSET_COMMIT = [offsetCommitV8.api];

export const GROUP_REQUESTS = [
  FIND_COORDINATOR,
  OFFSET_FETCH,
  JOIN_GROUP,
  SYNC_GROUP,
  HEARTBEAT,
  LEAVE_GROUP,
  OFFSET_COMMIT,
];

function readCoordinator(reader: Reader): Address {
  reader.skip(4); // The throttle time.
  throwIfError(reader.readInt16(), reader.readNullableString(false));
  reader.skip(4); // The broker's id.
  return { host: reader.readString(false), port: reader.readInt32() };
}

function writeOffsetFetch(group: string, keys: readonly PartitionKey[]): Writer {
  const writer = Writer.create().appendString(group);
  const topics = byTopic(keys, (partition) => partition);
  writer.appendArray(topics, (_, { name, partitions }) => {
    writer.appendString(name).appendArray(partitions, (_, partition) => writer.appendInt32(partition), true, false);
  });
  return writer.appendBoolean(REQUIRE_STABLE).appendTaggedFields();
}

function readCommits(reader: Reader): Commits {
  const commits = new Map<PartitionKey, Commit>();
  reader.skip(4); // The throttle time.
  reader.readArray(() => {
    const topic = reader.readString();
    reader.readArray(() => {
      const key = keyOf(topic, reader.readInt32());
      const offset = Number(reader.readInt64());
      reader.skip(4); // The leader's epoch.
      const metadata = reader.readNullableString() ?? "";
      throwIfError(reader.readInt16());
      if (offset >= 0) commits.set(key, { offset, metadata });
    });
  });
  throwIfError(reader.readInt16());
  return commits;
}
