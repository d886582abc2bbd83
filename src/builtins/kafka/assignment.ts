import { Reader, Writer } from "@platformatic/kafka";
import { fatal } from "./errors.ts";
import { byTopic, keyOf, type PartitionKey } from "./partition-list.ts";

/**
 * The name of polybolt's way to assign partitions. All members of a consumer group must use the same name. It includes
 * a version, so that members with different message formats cannot share a group.
 */
export const ASSIGNOR = "polybolt-v1";

/** What a member tells the group's leader. It is sent as JSON, so the names of its fields must not change. */
export interface Subscription {
  readonly host: string;
  /** The number of partitions of each topic that the member reads. */
  readonly topics: Readonly<Record<string, number>>;
  /** The member's `partitions` option. */
  readonly fixed: readonly number[] | undefined;
  readonly usesState: boolean;
  /** The generation in which the member first got an assignment, if it has had one. */
  readonly since: number | undefined;
  /**
   * The number of times that the member has joined. It makes each subscription differ from the last one, because only
   * then does the broker start a rebalance.
   */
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

/**
 * Returns the partitions of each member of the group, by member id. If two members cannot be in one group, the one that
 * joined later gets a refusal and no partitions.
 */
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

/**
 * Returns one member's partitions: those in its `partitions` option, or else its share of each topic. Partitions with
 * the same number go to the same host, so that topics with the same keys can be joined there.
 */
function partitionsFor(subscription: Subscription, admitted: readonly Subscription[]): PartitionKey[] {
  return Object.keys(subscription.topics).flatMap((topic) => {
    const readers = admitted.filter(({ topics }) => Object.hasOwn(topics, topic));
    const all = Array.from({ length: Math.max(...readers.map(({ topics }) => topics[topic])) }, (_, index) => index);
    const mine = subscription.fixed ?? all.filter((partition) => readers[partition % readers.length] === subscription);
    return mine.map((partition) => keyOf(topic, partition));
  });
}

// Subscriptions and assignments are encoded in Kafka's consumer protocol, so that Kafka's tools can show which host
// reads which partition. polybolt's own fields are JSON in the protocol's "user data".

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
