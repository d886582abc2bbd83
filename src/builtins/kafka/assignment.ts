import { Reader, Writer } from "@platformatic/kafka";
import { fatal } from "./errors.ts";
import { byTopic, keyOf, type PartitionKey } from "./partition-list.ts";

/** All members of a group must use the same assignor name, so it includes the version of the messages below. */
export const ASSIGNOR = "polybolt-v1";

/** What a member tells the group's leader. It is sent as JSON, so the names of its fields must not change. */
export interface Subscription {
  readonly host: string;
  /** The number of partitions of each of its topics. */
  readonly topics: Readonly<Record<string, number>>;
  /** The member's `partitions` option. */
  readonly fixed: readonly number[] | undefined;
  readonly usesState: boolean;
  /** The generation in which the member first got an assignment, if it has had one. */
  readonly since: number | undefined;
  /** It counts the member's joins. The broker starts a rebalance only if a subscription differs from the last one. */
  readonly serial: number;
}

export interface Assignment {
  readonly partitions: readonly PartitionKey[];
  /** Why the member must leave. In the message, it follows "cannot share the group NAME:". */
  readonly refusal?: string;
}

export const SPLIT_STATE_ADVICE =
  "Each host would hold only a part of a key's state. Run one host, or give each its own " +
  '"partitions" of a topic that is keyed as the state is';

/** Assigns the partitions. If two members cannot be in one group, the one that joined first stays. */
export function assign(subscriptions: ReadonlyMap<string, Subscription>): Map<string, Assignment> {
  const assignments = new Map<string, Assignment>();
  const admitted: Subscription[] = [];
  const ranked = [...subscriptions].sort(
    ([oneId, one], [otherId, other]) => byJoinOrder(one, other) || (oneId < otherId ? -1 : 1),
  );
  for (const [id, subscription] of ranked) {
    const refusal = admitted.map((earlier) => conflict(earlier, subscription)).find(Boolean);
    if (refusal) assignments.set(id, { partitions: [], refusal });
    else admitted.push(subscription);
  }
  for (const [id, subscription] of ranked) {
    if (!assignments.has(id)) assignments.set(id, { partitions: partitionsFor(subscription, admitted) });
  }
  return assignments;
}

function byJoinOrder(one: Subscription, other: Subscription): number {
  const since = (subscription: Subscription) => subscription.since ?? Number.MAX_SAFE_INTEGER;
  return since(one) - since(other) || Number(other.usesState) - Number(one.usesState);
}

function conflict(earlier: Subscription, later: Subscription): string | undefined {
  if (!Object.keys(later.topics).some((topic) => Object.hasOwn(earlier.topics, topic))) return undefined;
  const other = `a host on ${earlier.host} was there first`;
  if (earlier.fixed && later.fixed) {
    const shared = later.fixed.filter((partition) => earlier.fixed?.includes(partition));
    if (shared.length === 0) return undefined;
    return `${other}, and has partition ${shared.join(", ")} too. Give each host its own "partitions"`;
  }
  if (earlier.fixed || later.fixed) return `${other}, and only one of the two has "partitions". Set it on all or none`;
  return earlier.usesState || later.usesState
    ? `${other}, and the topology uses state. ${SPLIT_STATE_ADVICE}`
    : undefined;
}

/** Partitions with the same number go to the same host, so that topics with the same keys can be joined there. */
function partitionsFor(subscription: Subscription, admitted: readonly Subscription[]): PartitionKey[] {
  return Object.keys(subscription.topics).flatMap((topic) => {
    const readers = admitted.filter(({ topics }) => Object.hasOwn(topics, topic));
    const all = Array.from({ length: Math.max(...readers.map(({ topics }) => topics[topic])) }, (_, index) => index);
    const mine = subscription.fixed ?? all.filter((partition) => readers[partition % readers.length] === subscription);
    return mine.map((partition) => keyOf(topic, partition));
  });
}

// Both messages follow Kafka's consumer protocol, so that Kafka's tools can show which host reads which partition.
// polybolt's own fields are JSON in the protocol's "user data".

export function writeSubscription(subscription: Subscription): Buffer {
  const topics = Object.keys(subscription.topics);
  return withUserData(subscription, (writer) =>
    writer.appendArray(topics, (_, name) => writer.appendString(name, false), false, false),
  );
}

export function readSubscription(bytes: Buffer): Subscription {
  return userData(bytes, (reader) => reader.readString(false));
}

export function writeAssignment(assignment: Assignment): Buffer {
  const topics = byTopic(assignment.partitions, (partition) => partition);
  return withUserData(assignment, (writer) => {
    writer.appendInt32(topics.length);
    for (const { name, partitions } of topics) {
      writer.appendString(name, false).appendArray(partitions, (_, number) => writer.appendInt32(number), false, false);
    }
  });
}

export function readAssignment(bytes: Buffer): Assignment {
  return userData(bytes, (reader) => {
    reader.readString(false);
    reader.skip(4 * reader.readInt32());
  });
}

function withUserData(data: Subscription | Assignment, writeTopics: (writer: Writer) => void): Buffer {
  const writer = Writer.create().appendInt16(0);
  writeTopics(writer);
  return writer.appendBytes(Buffer.from(JSON.stringify(data)), false).buffer;
}

function userData<Data>(bytes: Buffer, skipTopic: (reader: Reader) => void): Data {
  try {
    const reader = Reader.from(bytes);
    reader.skip(2).readArray(skipTopic, false, false);
    return JSON.parse(reader.readBytes(false).toString());
  } catch {
    throw fatal('cannot understand another member of its group. Stop that member, or set another "group"');
  }
}
