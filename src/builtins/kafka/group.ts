import { NONE, type Versions } from "./api-versions.ts";
import {
  ASSIGNOR,
  type Assignment,
  assign,
  readAssignment,
  readSubscription,
  type Subscription,
  writeAssignment,
  writeSubscription,
} from "./assignment.ts";
import { REQUEST_TIMEOUT_MS } from "./broker-connection.ts";
import type { Cluster } from "./cluster.ts";
import { idOf } from "./errors.ts";
import {
  type Commit,
  type Commits,
  FIND_COORDINATOR,
  HEARTBEAT,
  JOIN_GROUP,
  LEAVE_GROUP,
  OFFSET_COMMIT,
  OFFSET_FETCH,
  SYNC_GROUP,
} from "./group-apis.ts";
import type { Address } from "./options.ts";
import { byTopic, type PartitionKey } from "./partition-list.ts";

const PROTOCOL_TYPE = "consumer";
const REJOIN_ERRORS = ["REBALANCE_IN_PROGRESS", "ILLEGAL_GENERATION", "UNKNOWN_MEMBER_ID"];

export interface GroupSettings {
  readonly name: string;
  /**
   * This host's id in the group. It stays the same across restarts, so a new process takes the old one's place at once.
   */
  readonly instanceId: string;
  readonly sessionMs: number;
}

export function asksToRejoin(error: unknown): boolean {
  return REJOIN_ERRORS.includes(idOf(error) ?? "");
}

/**
 * Sends one member's requests to the coordinator of its consumer group. The library's `Consumer` is not used. It sends
 * no metadata with a commit and no user data with an assignment, and polybolt needs both to refuse a second host with
 * state. It also rejoins at once in a rebalance, so a host could not finish and commit its records before their
 * partitions move.
 */
export class Group {
  generation = NONE;
  private readonly settings: GroupSettings;
  private cluster: Cluster;
  private coordinator: Address | undefined;
  private memberId = "";

  constructor(cluster: Cluster, settings: GroupSettings) {
    this.cluster = cluster;
    this.settings = settings;
  }

  /** Sends all later requests through another set of connections. */
  useCluster(cluster: Cluster): void {
    this.cluster = cluster;
  }

  /**
   * Joins the group and returns this member's assignment. The group's leader also computes the assignments of all
   * members. `isAlone` in the result is true if the group has no other member.
   */
  async join(subscription: Subscription): Promise<Assignment & { isAlone: boolean }> {
    const { name, instanceId, sessionMs } = this.settings;
    // A rebalance may last longer than a session, so that a dead member is removed before partitions are assigned.
    const rebalanceMs = 2 * sessionMs;
    const timeoutMs = rebalanceMs + REQUEST_TIMEOUT_MS;
    const protocols = [{ name: ASSIGNOR, metadata: writeSubscription(subscription) }];
    const member = [this.memberId, instanceId, PROTOCOL_TYPE] as const;
    const joined = await this.call(timeoutMs, JOIN_GROUP, name, sessionMs, rebalanceMs, ...member, protocols);
    this.memberId = joined.memberId as string;
    this.generation = joined.generationId;
    // Only the group's leader gets the list of members. For the others it is empty, so they assign nothing.
    const subscriptions = new Map(
      joined.members.map(({ memberId, metadata }) => [memberId, readSubscription(metadata as Buffer)]),
    );
    const assignments = Array.from(assign(subscriptions), ([memberId, assignment]) => ({
      memberId,
      assignment: writeAssignment(assignment),
    }));
    const synced = await this.call(timeoutMs, SYNC_GROUP, ...this.identity, PROTOCOL_TYPE, ASSIGNOR, assignments);
    return { ...readAssignment(synced.assignment), isAlone: joined.members.length === 1 };
  }

  async heartbeat(): Promise<void> {
    await this.call(this.settings.sessionMs, HEARTBEAT, ...this.identity);
  }

  /**
   * Removes this host's member from the group, by its instance id. That member is this process, or an earlier one that
   * was killed.
   */
  async leave(): Promise<void> {
    const { name, instanceId } = this.settings;
    const members = [{ memberId: this.memberId, groupInstanceId: instanceId }];
    await this.call(REQUEST_TIMEOUT_MS, LEAVE_GROUP, name, members).catch((error) => {
      if (idOf(error) !== "UNKNOWN_MEMBER_ID" && idOf(error) !== "GROUP_ID_NOT_FOUND") throw error;
    });
  }

  async commit(commits: Commits): Promise<void> {
    const topics = byTopic(commits.keys(), (partitionIndex, key) => {
      const { offset, metadata } = commits.get(key) as Commit;
      return {
        partitionIndex,
        committedOffset: BigInt(offset),
        committedLeaderEpoch: NONE,
        committedMetadata: metadata,
      };
    });
    await this.call(REQUEST_TIMEOUT_MS, OFFSET_COMMIT, ...this.identity, topics);
  }

  fetchCommits(keys: readonly PartitionKey[]): Promise<Commits> {
    return this.call(REQUEST_TIMEOUT_MS, OFFSET_FETCH, this.settings.name, keys);
  }

  private get identity(): readonly [string, number, string, string] {
    return [this.settings.name, this.generation, this.memberId, this.settings.instanceId];
  }

  private async call<Args extends unknown[], Result>(
    timeoutMs: number,
    versions: Versions<Args, Result>,
    ...args: Args
  ): Promise<Result> {
    const { cluster, settings } = this;
    try {
      this.coordinator ??= await cluster.callAny(FIND_COORDINATOR, settings.name);
      return await cluster.call({ address: this.coordinator, purpose: "group", timeoutMs }, versions, ...args);
    } catch (error) {
      if (idOf(error) === "UNKNOWN_MEMBER_ID") this.memberId = "";
      if (!asksToRejoin(error) && !cluster.isClosed) this.coordinator = undefined;
      throw error;
    }
  }
}
