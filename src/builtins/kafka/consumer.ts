import { hostname } from "node:os";
import type { IdRanges, TaskEvents } from "../../engine/task.ts";
import type { BuiltinContext } from "../builtin.ts";
import { Cluster, METADATA_AGE_MS } from "./cluster.ts";
import { CommitLog } from "./commit-log.ts";
import { describe, fatal } from "./errors.ts";
import { Fetcher } from "./fetcher.ts";
import { asksToRejoin, Group } from "./group.ts";
import { instanceId } from "./instance-id.ts";
import { offsetsAt } from "./log-ends.ts";
import { Outage } from "./outage.ts";
import { byTopic, groupBy, keyOf, type Offsets, type PartitionKey, parsePartitions } from "./partition-list.ts";
import { Positions } from "./positions.ts";
import { Layout, TupleBatch } from "./tuple-batch.ts";

/** How often it commits, and hears of rebalances. */
const BEAT_MS = 500;
const DRAIN_POLL_MS = 10;
/** How long the last commit, and leaving the group, may hold up the end of a run. */
const FAREWELL_MS = 5000;
const JOB = "group";

export interface ConsumerParts {
  readonly context: BuiltinContext;
  readonly events: TaskEvents;
  readonly resumesState: boolean;
  onChange(): void;
  onFault(error: unknown): void;
}

/** Keeps a spout in its consumer group: joins, emits the records of its share, and commits what has ended. */
export class Consumer {
  /** It has a share, and is not in a rebalance. */
  isAssigned = false;
  private readonly parts: ConsumerParts;
  private readonly context: BuiltinContext;
  private readonly topics: readonly string[];
  private readonly fixed: readonly number[] | undefined;
  private readonly groupName: string;
  private readonly layout: Layout;
  private readonly cluster: Cluster;
  private readonly outage: Outage;
  private readonly group: Group;
  private readonly fetcher: Fetcher;
  private readonly positions: Positions;
  private readonly log = new CommitLog();
  /** Those that begin at their end if they have no offset. A partition that is added later never does. */
  private fromLatest: ReadonlySet<PartitionKey> = new Set();
  private claimed = { usesState: false, isAlone: false, partitions: 0, serial: 0 };
  private since: number | undefined;
  private lastBatchSize = 0;
  private announced: string | undefined;

  constructor(parts: ConsumerParts) {
    const { context } = parts;
    const { options, topologyName, component } = context;
    this.parts = parts;
    this.context = context;
    this.topics = [...new Set(options.topic as string[])];
    this.fixed = options.partitions === undefined ? undefined : parsePartitions(options.partitions as string);
    this.groupName = (options.group as string | undefined) ?? `${topologyName}.${component.name}`;
    this.layout = new Layout(context);
    this.cluster = new Cluster(options, this.topics);
    this.outage = new Outage(context, this.cluster);
    const sessionMs = options.session_timeout as number;
    this.group = new Group(this.cluster, { name: this.groupName, instance: instanceId(context), sessionMs });
    this.fetcher = new Fetcher({ ...parts, cluster: this.cluster, outage: this.outage });
    this.positions = new Positions(context, this.groupName, parts.resumesState);
  }

  get hasBacklog(): boolean {
    return this.fetcher.hasBacklog;
  }

  get quietMs(): number {
    return this.isAssigned ? this.fetcher.quietMs : 0;
  }

  async open(): Promise<void> {
    await this.cluster.open();
    for (const topic of this.topics) {
      const count = this.cluster.partitionCount(topic);
      if (this.fixed?.some((partition) => partition >= count)) {
        throw fatal(`cannot read those "partitions": ${topic} has only 0 to ${count - 1}`);
      }
    }
    if (this.cluster.isClosed) return;
    this.parts.events.state(this.positions.opening(this.cluster.topics));
    this.stayInGroup().catch(this.parts.onFault);
  }

  /** Emits up to `count` of the records at hand, and says whether there were any. */
  emit(count: number): boolean {
    if (!this.isAssigned) return false;
    const { events } = this.parts;
    const batch = new TupleBatch(this.layout, count, this.lastBatchSize);
    const offsets = this.fetcher.take(batch);
    this.lastBatchSize = batch.size;
    if (batch.count === 0) return false;
    const entries = this.positions.move(offsets);
    let id = this.log.add(batch.count, offsets);
    for (const tuples of batch.finish()) {
      events.emit({ stream: "default", id, ...tuples });
      id += tuples.rows.count;
    }
    events.state(entries);
    return true;
  }

  ack(ids: IdRanges): void {
    this.log.ack(ids);
    if (!this.context.usesState()) return;
    // With state, an ack follows a checkpoint.
    this.positions.isSaved = true;
    this.positions.isBinding ||= this.claimed.isAlone;
  }

  async close(): Promise<void> {
    this.cluster.close();
    if (this.claimed.serial === 0) return;
    // New connections, since the old ones may have been waiting for a rebalance.
    const cluster = new Cluster(this.context.options, this.topics);
    const deadline = setTimeout(() => cluster.close(), FAREWELL_MS);
    this.group.cluster = cluster;
    await this.commit().catch((error) => {
      const effect = this.context.usesState() ? "the checkpoint has them" : "some records will be read again";
      this.context.log("warn", this.context.label, `could not commit its last offsets: ${describe(error)}; ${effect}`);
    });
    // If this fails, the session's timeout does the same.
    await this.group.leave().catch(() => {});
    clearTimeout(deadline);
    cluster.close();
  }

  private get readable(): PartitionKey[] {
    return this.topics.flatMap((topic) => {
      const numbers = this.fixed ?? Array.from({ length: this.cluster.partitionCount(topic) }, (_, index) => index);
      return numbers.map((partition) => keyOf(topic, partition));
    });
  }

  /** It may be refused once the others hear of its state. A lone member cannot be: it outranks all that come later. */
  private get isOnProbation(): boolean {
    return this.context.usesState() && !this.claimed.usesState && !this.claimed.isAlone;
  }

  private async stayInGroup(): Promise<void> {
    while (!this.cluster.isClosed) {
      try {
        if (this.claimed.serial === 0) await this.prepare();
        await (this.isAssigned ? this.beat() : this.join());
        this.outage.worked(JOB);
      } catch (error) {
        if (asksToRejoin(error)) await this.handBack();
        else await this.outage.endure(JOB, error);
      }
    }
  }

  /** A host that would be refused finds that out before it disturbs the group. */
  private async prepare(): Promise<void> {
    const keys = this.readable;
    const known = this.positions.startingOffsets(keys, await this.group.commits(keys));
    if (this.context.options.start === "latest") {
      const unread = byTopic(keys, (_, key) => key).filter(
        ({ partitions }) => !partitions.some((key) => known.has(key)),
      );
      this.fromLatest = new Set(unread.flatMap(({ partitions }) => partitions));
    }
    await this.group.leave();
  }

  private async join(): Promise<void> {
    const { cluster, group, positions, fixed, since } = this;
    const usesState = this.context.usesState();
    const serial = this.claimed.serial + 1;
    this.claimed = { usesState: false, isAlone: false, partitions: this.readable.length, serial };
    const topics = Object.fromEntries(this.topics.map((topic) => [topic, cluster.partitionCount(topic)]));
    const claim = { host: hostname(), topics, fixed, usesState, since, serial };
    const { partitions, refusal, isAlone } = await group.join(claim);
    if (refusal) throw fatal(`cannot share the group ${this.groupName}: ${refusal}`);
    this.since ??= group.generation;
    const offsets = await this.startingOffsets(partitions);
    if (cluster.isClosed) return;
    // Only now is it sure that this host is not refused.
    this.claimed.usesState = usesState;
    this.claimed.isAlone = isAlone;
    positions.isBinding ||= usesState;
    this.parts.events.state(positions.move(offsets));
    this.log.restart(offsets);
    this.fetcher.assign(offsets);
    await this.commit();
    this.isAssigned = true;
    this.announce(partitions);
    this.parts.onChange();
  }

  private async startingOffsets(keys: readonly PartitionKey[]): Promise<Offsets> {
    const offsets = this.positions.startingOffsets(keys, await this.group.commits(keys));
    const unread = keys.filter((key) => !offsets.has(key));
    for (const [end, some] of groupBy(unread, (key) => (this.fromLatest.has(key) ? "latest" : "earliest"))) {
      for (const [key, offset] of await offsetsAt(this.cluster, end, some)) offsets.set(key, offset);
    }
    return offsets;
  }

  private async beat(): Promise<void> {
    const { cluster, claimed } = this;
    await cluster.pause(BEAT_MS);
    await this.group.heartbeat();
    await this.commit();
    if (performance.now() - cluster.refreshedAt > METADATA_AGE_MS) await cluster.refresh();
    if (this.isOnProbation || claimed.partitions !== this.readable.length) await this.handBack();
  }

  /** Lets the roots under way end and commits them, so that the next owner of a partition does not repeat them. */
  private async handBack(): Promise<void> {
    if (!this.isAssigned) return;
    this.isAssigned = false;
    const deadline = performance.now() + (this.context.options.session_timeout as number) / 2;
    // A host with state hands nothing over: it keeps its share or is refused.
    const mustWait = () => !this.log.isSettled && !this.context.usesState() && !this.cluster.isClosed;
    while (mustWait() && performance.now() < deadline) await this.cluster.pause(DRAIN_POLL_MS);
    // If the group has moved on, those records are read again.
    await this.commit().catch(() => {});
  }

  private async commit(): Promise<void> {
    const { log, positions } = this;
    if (!log.isDirty || log.safe.size === 0) return;
    // If this host is refused, the one that stays must count its records.
    if (positions.isSaved && this.isOnProbation) return;
    log.isDirty = false;
    await this.group.commit(log.safe, positions.note).catch((error) => {
      log.isDirty = true;
      throw error;
    });
    positions.committed();
  }

  private announce(keys: readonly PartitionKey[]): void {
    const topics = byTopic(keys, (partition) => partition);
    const share = topics.map(({ name, partitions }) => `${name} (${partitions.join(", ")})`).join(", ") || "nothing";
    if (share === this.announced) return;
    this.announced = share;
    this.context.log("info", this.context.label, `reads ${share} for the group ${this.groupName}`);
  }
}
