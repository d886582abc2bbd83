import { hostname } from "node:os";
import type { IdRanges, TaskEvents } from "../../model/task.ts";
import type { BuiltinContext } from "../builtin.ts";
import { Cluster } from "./cluster.ts";
import { describe, fatal } from "./errors.ts";
import { FETCH } from "./fetch-api.ts";
import { Fetcher } from "./fetcher.ts";
import { asksToRejoin, Group } from "./group.ts";
import { type Commits, GROUP_REQUESTS } from "./group-apis.ts";
import { instanceId } from "./instance-id.ts";
import { LIST_OFFSETS, listOffsets } from "./list-offsets.ts";
import { OffsetTracker } from "./offset-tracker.ts";
import { byTopic, groupBy, keyOf, type PartitionKey, parsePartitions } from "./partition-list.ts";
import { type Position, type PositionMap, Positions } from "./positions.ts";
import { RetryWait } from "./retry-wait.ts";
import { Layout, TupleBatch } from "./tuple-batch.ts";

/**
 * The time between heartbeats to the consumer group. It also sets how often offsets are committed, and how soon the
 * spout learns of a rebalance.
 */
const HEARTBEAT_MS = 500;
const DRAIN_POLL_MS = 10;
/** How long the last commit and leaving the group may delay the end of a run. */
const CLOSE_TIMEOUT_MS = 5000;
const OPERATION = "group";

export interface ConsumerParts {
  readonly context: BuiltinContext;
  readonly events: TaskEvents;
  readonly resumesState: boolean;
  onChange(): void;
  onFault(error: unknown): void;
}

/** Keeps a spout in its consumer group, emits the records of its partitions, and commits the offsets of ended roots. */
export class Consumer {
  /** True while the group has assigned partitions to this consumer, and no rebalance is under way. */
  isAssigned = false;
  private readonly parts: ConsumerParts;
  private readonly context: BuiltinContext;
  private readonly topics: readonly string[];
  private readonly fixedPartitions: readonly number[] | undefined;
  private readonly groupName: string;
  private readonly layout: Layout;
  private readonly cluster: Cluster;
  private readonly retryWait: RetryWait;
  private readonly group: Group;
  private readonly fetcher: Fetcher;
  private readonly positions: Positions;
  private readonly tracker = new OffsetTracker<Position>();
  private committedRevision = 0;
  /** The partitions that `start: latest` applies to. A partition that is added during the run is never one of them. */
  private startAtLatest: ReadonlySet<PartitionKey> = new Set();
  private joinCount = 0;
  /**
   * What was true at the last join: whether this host told the group that it uses state, whether it was the only
   * member, and how many partitions it subscribed to.
   */
  private membership = { declaredState: false, isAlone: false, partitionCount: 0 };
  private firstGeneration: number | undefined;
  private lastBatchSize = 0;
  private loggedAssignment: string | undefined;

  constructor(parts: ConsumerParts) {
    const { context } = parts;
    const { options, topologyName, component } = context;
    this.parts = parts;
    this.context = context;
    this.topics = [...new Set(options.topic as string[])];
    this.fixedPartitions = options.partitions === undefined ? undefined : parsePartitions(options.partitions as string);
    this.groupName = (options.group as string | undefined) ?? `${topologyName}.${component.name}`;
    this.layout = new Layout(context);
    this.cluster = new Cluster(options, this.topics);
    this.retryWait = new RetryWait(context, this.cluster);
    const sessionMs = options.session_timeout as number;
    this.group = new Group(this.cluster, { name: this.groupName, instanceId: instanceId(context), sessionMs });
    this.fetcher = new Fetcher({ ...parts, cluster: this.cluster, retryWait: this.retryWait });
    this.positions = new Positions(context, this.cluster, this.groupName, parts.resumesState);
  }

  get hasBacklog(): boolean {
    return this.fetcher.hasBacklog;
  }

  get isBehind(): boolean {
    return this.fetcher.isBehind;
  }

  get quietMs(): number {
    return this.isAssigned ? this.fetcher.quietMs : 0;
  }

  async open(): Promise<void> {
    await this.cluster.open([FETCH, LIST_OFFSETS, ...GROUP_REQUESTS]);
    for (const topic of this.topics) {
      const count = this.cluster.partitionCount(topic);
      if (this.fixedPartitions?.some((partition) => partition >= count)) {
        throw fatal(`cannot read those "partitions": ${topic} has only 0 to ${count - 1}`);
      }
    }
    if (this.cluster.isClosed) return;
    this.parts.events.state(this.positions.initialEntries());
    this.stayInGroup().catch(this.parts.onFault);
  }

  /**
   * Emits up to `count` buffered records. Returns true if the engine should get an answer: either a position has moved,
   * which can happen without a record, or the spout has just finished reading its backlog.
   */
  emit(count: number): boolean {
    if (!this.isAssigned) return false;
    const { events } = this.parts;
    const batch = new TupleBatch(this.layout, count, this.lastBatchSize);
    const wasBehind = this.isBehind;
    const moved = this.fetcher.take(batch);
    this.lastBatchSize = batch.size;
    if (moved.size === 0) return wasBehind && !this.isBehind;
    let id = this.tracker.add(batch.count, moved);
    for (const tuples of batch.finish()) {
      events.emit({ stream: "default", id, ...tuples });
      id += tuples.rows.count;
    }
    events.state(this.positions.update(moved));
    return true;
  }

  ack(ids: IdRanges): void {
    this.tracker.ack(ids);
    if (!this.context.usesState()) return;
    // When a bolt uses state, the spout gets its acks only after a checkpoint. So this ack shows that one was stored.
    this.positions.onCheckpoint();
    if (this.membership.isAlone) this.positions.tieToState();
  }

  async close(): Promise<void> {
    this.cluster.close();
    if (this.joinCount === 0) return;
    // New connections are needed, because the old ones may have been blocked in a rebalance.
    const cluster = new Cluster(this.context.options, this.topics);
    const deadline = setTimeout(() => cluster.close(), CLOSE_TIMEOUT_MS);
    this.group.useCluster(cluster);
    await this.commit().catch((error) => {
      const effect = this.context.usesState() ? "the checkpoint has them" : "another host may read some records again";
      this.context.log("warn", this.context.label, `could not commit its last offsets: ${describe(error)}; ${effect}`);
    });
    // If this fails, the broker removes the member when its session times out.
    await this.group.leave().catch(() => {});
    clearTimeout(deadline);
    cluster.close();
  }

  /** All the partitions that this host could be assigned. */
  private get subscribedPartitions(): PartitionKey[] {
    return this.topics.flatMap((topic) => {
      const all = Array.from({ length: this.cluster.partitionCount(topic) }, (_, index) => index);
      return (this.fixedPartitions ?? all).map((partition) => keyOf(topic, partition));
    });
  }

  /**
   * Whether a bolt has begun to use state since this host joined the group. The host must then join again to say so,
   * and the group may refuse it. It is false for a host that joined alone, because the group prefers that host to all
   * that join later.
   */
  private get hasUndeclaredState(): boolean {
    return this.context.usesState() && !this.membership.declaredState && !this.membership.isAlone;
  }

  private async stayInGroup(): Promise<void> {
    while (!this.cluster.isClosed) {
      try {
        if (this.joinCount === 0) await this.prepareFirstJoin();
        await (this.isAssigned ? this.heartbeat() : this.join());
        this.retryWait.succeeded(OPERATION);
      } catch (error) {
        if (asksToRejoin(error)) await this.revokePartitions();
        else await this.retryWait.before(OPERATION, error);
      }
    }
  }

  /**
   * Prepares the first join: checks the group's commits, finds the partitions that `start: latest` applies to, and
   * removes any member that an earlier process of this host left. The check comes before the join, so that a host that
   * must be refused does not cause a rebalance.
   */
  private async prepareFirstJoin(): Promise<void> {
    const keys = this.subscribedPartitions;
    const known = this.positions.startingPositions(keys, await this.group.fetchCommits(keys));
    if (this.context.options.start === "latest") {
      const unreadTopics = byTopic(keys, (_, key) => key).filter(
        ({ partitions }) => !partitions.some((key) => known.has(key)),
      );
      this.startAtLatest = new Set(unreadTopics.flatMap(({ partitions }) => partitions));
    }
    await this.group.leave();
  }

  private async join(): Promise<void> {
    const { cluster, group, positions } = this;
    const { events } = this.parts;
    const usesState = this.context.usesState();
    this.membership = { declaredState: false, isAlone: false, partitionCount: this.subscribedPartitions.length };
    const { partitions, refusal, isAlone } = await group.join({
      host: hostname(),
      topics: Object.fromEntries(this.topics.map((topic) => [topic, cluster.partitionCount(topic)])),
      fixed: this.fixedPartitions,
      usesState,
      since: this.firstGeneration,
      serial: ++this.joinCount,
    });
    if (refusal) throw fatal(`cannot share the group ${this.groupName}: ${refusal}`);
    this.firstGeneration ??= group.generation;
    // Another member may have started this rebalance because it saw new partitions, or a topic that was made again.
    await cluster.refresh();
    if (cluster.isClosed) return;
    events.state(positions.adoptTopics());
    const commits = await group.fetchCommits(partitions);
    const starts = await this.startingPositions(partitions, commits);
    if (cluster.isClosed) return;
    // Only now is it certain that neither the group's leader nor its commits refuse this host.
    this.membership = { ...this.membership, declaredState: usesState, isAlone };
    if (usesState) positions.tieToState();
    events.state(positions.start(starts, commits));
    this.tracker.restart(starts);
    this.fetcher.assign(starts);
    await this.commit();
    this.isAssigned = true;
    this.logAssignment(partitions);
    this.parts.onChange();
  }

  private async startingPositions(keys: readonly PartitionKey[], commits: Commits): Promise<PositionMap> {
    const { cluster, positions } = this;
    const starts = positions.startingPositions(keys, commits);
    const unread = keys.filter((key) => !starts.has(key));
    const startOf = (key: PartitionKey) =>
      this.startAtLatest.has(key) && !positions.wasRecreated(key) ? "latest" : "earliest";
    for (const [start, some] of groupBy(unread, startOf)) {
      for (const [key, offset] of await listOffsets(cluster, start, some)) {
        starts.set(key, positions.positionAt(key, offset));
      }
    }
    return starts;
  }

  private async heartbeat(): Promise<void> {
    const { cluster } = this;
    await cluster.pause(HEARTBEAT_MS);
    await this.group.heartbeat();
    // These checks come before the commit, because a commit fails for ever if a topic was made again with fewer
    // partitions.
    const hasNewPartitions = this.membership.partitionCount !== this.subscribedPartitions.length;
    if (this.hasUndeclaredState || hasNewPartitions || this.positions.hasOutdatedTopic) return this.revokePartitions();
    await this.commit();
    if (cluster.isMetadataOld) await cluster.refresh();
  }

  /**
   * Stops emitting before a rebalance. It waits a limited time for the roots in flight to end, and commits their
   * offsets, so that a partition's next owner does not repeat them.
   */
  private async revokePartitions(): Promise<void> {
    if (!this.isAssigned) return;
    this.isAssigned = false;
    const deadline = performance.now() + (this.context.options.session_timeout as number) / 2;
    // A host with state need not wait, because it either keeps its partitions or is refused.
    const mustWait = () => this.tracker.hasUnackedRoots && !this.context.usesState() && !this.cluster.isClosed;
    while (mustWait() && performance.now() < deadline) await this.cluster.pause(DRAIN_POLL_MS);
    // The commit fails if the group has already moved on. Then the next owner reads those records again.
    await this.commit().catch(() => {});
  }

  private async commit(): Promise<void> {
    const { positions } = this;
    const { revision, committable } = this.tracker;
    if (revision === this.committedRevision || committable.size === 0) return;
    // Do not commit while the group does not know that this host uses state. The group may yet refuse this host, and
    // the host that stays must then read these records into its own state.
    if (positions.commitsNameState && this.hasUndeclaredState) return;
    await this.group.commit(positions.toCommits(committable));
    this.committedRevision = revision;
    positions.onCommit();
  }

  private logAssignment(keys: readonly PartitionKey[]): void {
    const topics = byTopic(keys, (partition) => partition);
    const text = topics.map(({ name, partitions }) => `${name} (${partitions.join(", ")})`).join(", ") || "nothing";
    if (text === this.loggedAssignment) return;
    this.loggedAssignment = text;
    this.context.log("info", this.context.label, `reads ${text} for the group ${this.groupName}`);
  }
}
