import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import type { Entries } from "../../model/task.ts";
import type { BuiltinContext } from "../builtin.ts";
import { SPLIT_STATE_ADVICE } from "./assignment.ts";
import type { Cluster } from "./cluster.ts";
import { formatCommitMetadata, parseCommitMetadata } from "./commit-metadata.ts";
import { fatal } from "./errors.ts";
import type { Commit, Commits } from "./group-apis.ts";
import { areDifferentTopics, NO_TOPIC_ID } from "./metadata-api.ts";
import { type PartitionKey, splitKey } from "./partition-list.ts";

/** The checkpoint's keys for the state id and the reader id. Each has a space, so it cannot be the name of a topic. */
const STATE_ID_KEY = "state id";
const READER_ID_KEY = "reader id";

/** How far one partition has been read. */
export interface Position {
  readonly topicId: string;
  /** The offset to read next. */
  readonly offset: number;
  /**
   * An offset, at most `offset`, from which there is no record to emit up to `offset`: only transaction markers,
   * aborted records or gaps. Those give no root to ack, so the group's commit may pass them before a checkpoint does. A
   * checkpoint that has reached `recordsEnd` therefore includes every record below `offset`.
   */
  readonly recordsEnd: number;
}

export type PositionMap = ReadonlyMap<PartitionKey, Position>;

/**
 * This host's position in each partition, which is the spout's part of a checkpoint, and the rules for choosing between it
 * and the group's offset. A host whose bolts use state puts an id in its commits. That id lasts as long as its checkpoint,
 * so other hosts can see that they lack the state that goes with those offsets.
 *
 * Without state the group's offsets decide, with one exception. A host that is killed between a checkpoint and its commit
 * must go on from the checkpoint. So every commit names a reader id, which is also in the checkpoint. A commit that has another
 * id or none was made by another host, or by a user who has reset the offsets, and that commit wins over the checkpoint.
 *
 * The checkpoint's entries are `state id`, `reader id` and each topic's name, with `v1 id=…`, and each partition's key, with
 * `v1 offset=…`.
 */
export class Positions {
  private readonly context: BuiltinContext;
  private readonly cluster: Cluster;
  private readonly group: string;
  private readonly stateId: string;
  private readerId: string;
  /** True once the group has assigned partitions to this task. */
  private hasStarted = false;
  private readonly positions = new Map<PartitionKey, Position>();
  private readonly topicIds = new Map<string, string>();
  private readonly recreatedTopics = new Set<string>();
  /** True if the bolts' state includes exactly the records below `positions`, so that reading must go on from there. */
  private isTiedToState: boolean;
  private isIdCheckpointed: boolean;
  /**
   * True while commits that name another host's state are ignored. That is so with `--fresh`, until this host's first
   * commit.
   */
  private ignoresOtherState: boolean;

  /** `resumesState` means that a bolt had used state by the checkpoint that this task starts from. */
  constructor(context: BuiltinContext, cluster: Cluster, group: string, resumesState: boolean) {
    this.context = context;
    this.cluster = cluster;
    this.group = group;
    const storedId = resumesState ? this.stored(STATE_ID_KEY, "id") : undefined;
    this.stateId = storedId ?? randomUUID();
    this.readerId = this.stored(READER_ID_KEY, "id") ?? randomUUID();
    this.isTiedToState = this.isIdCheckpointed = storedId !== undefined;
    this.ignoresOtherState = context.fresh && !this.isIdCheckpointed;
    if (this.isTiedToState) this.restore();
  }

  /**
   * Whether this host's commits include the id of its state. They do only once that id is in a checkpoint, because a
   * crash could otherwise leave commits with an id that no host has.
   */
  get commitsNameState(): boolean {
    return this.isIdCheckpointed;
  }

  /** Whether the cluster's metadata shows that a topic was deleted and made again since `adoptTopics`. */
  get hasOutdatedTopic(): boolean {
    return [...this.cluster.topics].some(([name, { id }]) => areDifferentTopics(this.topicIdOf(name), id));
  }

  wasRecreated(key: PartitionKey): boolean {
    return this.recreatedTopics.has(splitKey(key).topic);
  }

  /**
   * Returns the first changes for the checkpoint: the topics' ids and, unless the run resumes bolts' state, the
   * deletion of the stored state id. Offsets that were reached without state must not be taken for those of a state.
   */
  initialEntries(): Entries {
    return [...(this.isTiedToState ? [] : [STATE_ID_KEY, null]), ...this.adoptTopics()];
  }

  /** Records where the assigned partitions begin, given the group's commits. Returns the changes for the checkpoint. */
  start(starts: PositionMap, commits: Commits): Entries {
    if (this.hasStarted) return this.update(starts);
    this.hasStarted = true;
    // If any of these partitions has no commit from this reader, the stored offsets may be out of date, but they stay
    // on disk until the next checkpoint. A new reader id stops a later run from trusting them because of this run's
    // commits.
    if (![...starts.keys()].every((key) => this.isOwn(commits.get(key)))) this.readerId = randomUUID();
    const isInUse = (key: string) => starts.has(key) || this.positions.has(key) || this.topicIds.has(key);
    const outdated = this.storedKeys.filter((key) => !isInUse(key));
    return [
      ...outdated.flatMap((key) => [key, null]),
      ...[STATE_ID_KEY, `v1 id=${this.stateId}`, READER_ID_KEY, `v1 id=${this.readerId}`],
      ...this.update(starts),
    ];
  }

  /** Takes the topics' ids from the cluster's metadata, and returns the changes for the checkpoint. */
  adoptTopics(): Entries {
    return this.topicChanges().flat();
  }

  /** Records new positions, and returns them as changes for the checkpoint. */
  update(positions: PositionMap): Entries {
    for (const [key, position] of positions) this.positions.set(key, position);
    return [...positions].flatMap(([key, { offset }]) => [key, `v1 offset=${offset}`]);
  }

  positionAt(key: PartitionKey, offset: number): Position {
    return { topicId: this.topicIdOf(splitKey(key).topic), offset, recordsEnd: offset };
  }

  /** Returns where to read these partitions from. It leaves out those that neither this host nor the group has read. */
  startingPositions(keys: readonly PartitionKey[], commits: Commits): Map<PartitionKey, Position> {
    const positions = new Map<PartitionKey, Position>();
    for (const key of keys) {
      const commit = commits.get(key);
      const committed = this.committedPosition(key, commit);
      const isResumed = !this.hasStarted && committed !== undefined && this.isOwn(commit);
      const own = this.positions.get(key) ?? (isResumed ? this.storedPosition(key) : undefined);
      const furthest = committed && committed.offset > (own?.offset ?? -1) ? committed : own;
      if (furthest) positions.set(key, this.withCurrentTopicId(key, furthest));
    }
    return positions;
  }

  toCommits(positions: PositionMap): Commits {
    const state = this.commitsNameState && { state: this.stateId, host: hostname() };
    return new Map(
      Array.from(positions, ([key, { topicId, offset, recordsEnd }]) => {
        const metadata = {
          ...state,
          reader: this.readerId,
          cluster: this.cluster.id,
          topic: topicId,
          records_end: String(recordsEnd),
        };
        return [key, { offset, metadata: formatCommitMetadata(metadata) }];
      }),
    );
  }

  tieToState(): void {
    this.isTiedToState = true;
  }

  onCheckpoint(): void {
    this.isIdCheckpointed = true;
  }

  onCommit(): void {
    this.ignoresOtherState = false;
  }

  /** The topics and partitions in the checkpoint that this task started from. */
  private get storedKeys(): string[] {
    return [...this.context.stored.keys()].filter((key) => key !== STATE_ID_KEY && key !== READER_ID_KEY);
  }

  private storedPosition(key: PartitionKey): Position | undefined {
    const offset = this.stored(key, "offset");
    return offset === undefined ? undefined : this.positionAt(key, Number(offset));
  }

  private isOwn(commit: Commit | undefined): boolean {
    return commit !== undefined && parseCommitMetadata(commit.metadata).reader === this.readerId;
  }

  private restore(): void {
    const keys = this.storedKeys;
    for (const topic of keys.filter((key) => !key.includes("/"))) {
      this.topicIds.set(topic, this.stored(topic, "id") as string);
    }
    for (const key of keys.filter((key) => key.includes("/"))) {
      this.positions.set(key, this.storedPosition(key) as Position);
    }
  }

  private topicIdOf(topic: string): string {
    return this.topicIds.get(topic) ?? NO_TOPIC_ID;
  }

  /**
   * Returns `position` with the id that its topic has now. A stored position lacks the id if the broker gave none then.
   */
  private withCurrentTopicId(key: PartitionKey, position: Position): Position {
    return { ...position, topicId: this.topicIdOf(splitKey(key).topic) };
  }

  private topicChanges(): [key: string, value: string | null][] {
    const changes: [string, string | null][] = [];
    for (const [name, { id }] of this.cluster.topics) {
      if (areDifferentTopics(this.topicIdOf(name), id)) {
        for (const key of this.forgetTopic(name)) changes.push([key, null]);
      }
      this.topicIds.set(name, id);
      changes.push([name, `v1 id=${id}`]);
    }
    return changes;
  }

  /**
   * Removes the positions of a topic that was deleted and made again, since they mean nothing in the new topic, and
   * returns their keys. Throws if the bolts use state, unless `skip_missing` is set.
   */
  private forgetTopic(name: string): PartitionKey[] {
    const { context } = this;
    const cause = `${name} was deleted and made again`;
    if (context.usesState() && !context.options.skip_missing) {
      throw fatal(
        `cannot carry on: ${cause}, and the state has counted the old topic's records. Start over with --fresh, or ` +
          "set skip_missing: true to add the new topic's records to that state",
      );
    }
    context.log("warn", context.label, `${cause}; reading the new topic from its start`);
    this.recreatedTopics.add(name);
    const keys = [...this.positions.keys()].filter((key) => splitKey(key).topic === name);
    for (const key of keys) this.positions.delete(key);
    return keys;
  }

  /** Returns the position that a commit stands for, or nothing if it must be ignored. Throws if it conflicts with state. */
  private committedPosition(key: PartitionKey, commit: Commit | undefined): Position | undefined {
    if (!commit) return undefined;
    const position = this.positionAt(key, commit.offset);
    const {
      state = this.stateId,
      host,
      cluster,
      topic = NO_TOPIC_ID,
      records_end,
    } = parseCommitMetadata(commit.metadata);
    // Ignore a commit that was made for a deleted topic of the same name. Kafka removes a deleted topic's offsets, but
    // stores a commit that arrives afterwards for the new topic. Offsets that were mirrored from another cluster also
    // have another topic id, but are valid, so the cluster is compared too.
    if (cluster === this.cluster.id && areDifferentTopics(topic, position.topicId)) return undefined;
    if (state !== this.stateId) {
      if (this.ignoresOtherState) return undefined;
      throw fatal(
        `cannot share the group ${this.group}: a host on ${host} has counted ${key} up to offset ${commit.offset} in ` +
          `state that this host does not have. ${SPLIT_STATE_ADVICE}. If that host is gone, copy its state folder ` +
          "here, or start over with --fresh",
      );
    }
    const recordsEnd = Number(records_end ?? commit.offset);
    const own = this.positions.get(key);
    if (this.isTiedToState && own && recordsEnd > own.offset) {
      throw fatal(
        `cannot resume: the group ${this.group} has been moved to offset ${commit.offset} of ${key}, but this host's ` +
          `state has counted only up to ${own.offset}, so something else has read on. To carry on from ${own.offset}, ` +
          'set a new "group"; to start over, run with --fresh',
      );
    }
    return { ...position, recordsEnd };
  }

  private stored(key: string, name: string): string | undefined {
    const text = this.context.stored.get(key);
    const prefix = `v1 ${name}=`;
    if (text === undefined || text.startsWith(prefix)) return text?.slice(prefix.length);
    throw fatal("cannot resume: its position was stored by another spout or version. Start over with --fresh");
  }
}
