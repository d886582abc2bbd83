import {
  type API,
  findCoordinatorV4,
  heartbeatV4,
  joinGroupV7,
  leaveGroupV4,
  offsetCommitV8,
  offsetFetchV8,
  syncGroupV5,
} from "@platformatic/kafka";
import {
  ASSIGNOR,
  assign,
  type Claim,
  readClaim,
  readShare,
  type Share,
  writeClaim,
  writeShare,
} from "./assignment.ts";
import { type Cluster, REQUEST_MS } from "./cluster.ts";
import { idOf } from "./errors.ts";
import { NONE } from "./fetch-api.ts";
import type { Address } from "./options.ts";
import { byTopic, keyOf, type Offsets, type PartitionKey } from "./partition-list.ts";

const PROTOCOL_TYPE = "consumer";
const GROUP_COORDINATOR = 0;
const REJOIN_ERRORS = ["REBALANCE_IN_PROGRESS", "ILLEGAL_GENERATION", "UNKNOWN_MEMBER_ID"];

export interface Commit {
  readonly offset: number;
  readonly note: string;
}

export interface GroupSettings {
  readonly name: string;
  /** It is the same for a host and its successor. */
  readonly instance: string;
  readonly sessionMs: number;
}

export function asksToRejoin(error: unknown): boolean {
  return REJOIN_ERRORS.includes(idOf(error) ?? "");
}

/** One member's requests to the coordinator of its consumer group. */
export class Group {
  generation = NONE;
  cluster: Cluster;
  private readonly settings: GroupSettings;
  private coordinator: Address | undefined;
  private memberId = "";

  constructor(cluster: Cluster, settings: GroupSettings) {
    this.cluster = cluster;
    this.settings = settings;
  }

  /** `isAlone`: no other member is in this generation. */
  async join(claim: Claim): Promise<Share & { isAlone: boolean }> {
    const { name, instance, sessionMs } = this.settings;
    // Longer than a session, so that a dead member is gone before partitions are dealt out.
    const rebalanceMs = 2 * sessionMs;
    const timeoutMs = rebalanceMs + REQUEST_MS;
    const protocols = [{ name: ASSIGNOR, metadata: writeClaim(claim) }];
    const member = [this.memberId, instance, PROTOCOL_TYPE] as const;
    const joined = await this.call(timeoutMs, joinGroupV7.api, name, sessionMs, rebalanceMs, ...member, protocols);
    this.memberId = joined.memberId as string;
    this.generation = joined.generationId;
    // Only the leader is told of the members.
    const claims = new Map(joined.members.map(({ memberId, metadata }) => [memberId, readClaim(metadata as Buffer)]));
    const shares = Array.from(assign(claims), ([memberId, share]) => ({ memberId, assignment: writeShare(share) }));
    const synced = await this.call(timeoutMs, syncGroupV5.api, ...this.identity, PROTOCOL_TYPE, ASSIGNOR, shares);
    return { ...readShare(synced.assignment), isAlone: joined.members.length === 1 };
  }

  async heartbeat(): Promise<void> {
    await this.call(this.settings.sessionMs, heartbeatV4.api, ...this.identity);
  }

  /** Removes whichever member has this instance's id: this one, or a predecessor that was killed. */
  async leave(): Promise<void> {
    const { name, instance } = this.settings;
    const members = [{ memberId: this.memberId, groupInstanceId: instance }];
    await this.call(REQUEST_MS, leaveGroupV4.api, name, members).catch((error) => {
      if (idOf(error) !== "UNKNOWN_MEMBER_ID" && idOf(error) !== "GROUP_ID_NOT_FOUND") throw error;
    });
  }

  async commit(offsets: Offsets, note: string): Promise<void> {
    const topics = byTopic(offsets.keys(), (partitionIndex, key) => ({
      partitionIndex,
      committedOffset: BigInt(offsets.get(key) as number),
      committedLeaderEpoch: NONE,
      committedMetadata: note,
    }));
    await this.call(REQUEST_MS, offsetCommitV8.api, ...this.identity, topics);
  }

  /** Partitions with no commit are left out. */
  async commits(keys: readonly PartitionKey[]): Promise<Map<PartitionKey, Commit>> {
    const topics = byTopic(keys, (partition) => partition).map(({ name, partitions }) => ({
      name,
      partitionIndexes: partitions,
    }));
    const wanted = [{ groupId: this.settings.name, memberEpoch: NONE, topics }];
    const { groups } = await this.call(REQUEST_MS, offsetFetchV8.api, wanted, true);
    const commits = new Map<PartitionKey, Commit>();
    for (const { name, partitions } of groups[0].topics) {
      for (const { partitionIndex, committedOffset, metadata } of partitions) {
        if (committedOffset < 0) continue;
        commits.set(keyOf(name, partitionIndex), { offset: Number(committedOffset), note: metadata ?? "" });
      }
    }
    return commits;
  }

  private get identity(): readonly [string, number, string, string] {
    return [this.settings.name, this.generation, this.memberId, this.settings.instance];
  }

  private async call<Args extends unknown[], Result>(
    timeoutMs: number,
    api: API<Args, Result>,
    ...args: Args
  ): Promise<Result> {
    const { cluster, settings } = this;
    try {
      this.coordinator ??= (
        await cluster.callAny(findCoordinatorV4.api, GROUP_COORDINATOR, [settings.name])
      ).coordinators[0];
      return await cluster.call({ address: this.coordinator, lane: "group", timeoutMs }, api, ...args);
    } catch (error) {
      if (idOf(error) === "UNKNOWN_MEMBER_ID") this.memberId = "";
      if (!asksToRejoin(error) && !cluster.isClosed) this.coordinator = undefined;
      throw error;
    }
  }
}
