import type { Clock } from "../../base/clock.ts";
import { Deque } from "../../base/deque.ts";
import type { Histogram } from "../../base/histogram.ts";
import type { Origin } from "../../model/task.ts";
import { type Rows, sliceRows } from "../../values/rows.ts";
import type { Batch } from "../routing/inbox.ts";
import type { Delivery } from "../routing/tuples.ts";
import { ORPHANED, type Trees, UNTRACKED } from "./trees.ts";

/** Stands in place of a node when an id was never sent, or its tuple is settled. */
export const UNKNOWN = -1;

/** The most unsettled tuples that one task may hold, and the most batches that they may come from. */
const HELD_TUPLES = 2_000_000;
const HELD_BATCHES = 200_000;

/** One batch that was sent to a task. */
export interface SentBatch {
  readonly firstId: number;
  readonly nodes: Int32Array;
  readonly sentAt: number;
  readonly unsettled: number;
  /** When the task answered the batch. From then on it holds the tuples that it has not settled. */
  readonly heldSince: number | undefined;
}

/** Tuples that were sent with consecutive ids. */
export interface SentTuples extends Delivery {
  readonly firstId: number;
}

interface Entry extends SentBatch {
  readonly origin: Origin;
  /** The tuples' values, which `moveToTree` and `tuplesIn` need. They are dropped when all are settled. */
  parts: readonly Rows[];
  unsettled: number;
  heldSince: number | undefined;
}

/** Maps the ids of the tuples that one process of a bolt has been sent to their nodes, until they are settled. */
export class SentBatches {
  unsettled = 0;
  /** The number of tuples in the batches that the task has not answered. */
  unansweredTuples = 0;
  private readonly trees: Trees;
  private readonly clock: Clock;
  private readonly latency: Histogram;
  /**
   * The sent batches, oldest first. Settled batches are dropped from the front, so the first always has an unsettled
   * tuple.
   */
  private readonly entries = new Deque<Entry>();
  private readonly unanswered = new Deque<Entry>();
  /** The entry that the last look-up found. The next look-up is usually for the same entry. */
  private recent: Entry | undefined;
  private nextId = 1;
  /** Ids up to this one may have timed out, so a late ack of one is not the bolt's mistake. */
  private timedOutThrough = 0;

  constructor(trees: Trees, clock: Clock, latency: Histogram) {
    this.trees = trees;
    this.clock = clock;
    this.latency = latency;
  }

  get isFull(): boolean {
    return this.unsettled >= HELD_TUPLES || this.entries.length >= HELD_BATCHES;
  }

  /** The oldest batch with an unsettled tuple. */
  get oldest(): SentBatch | undefined {
    return this.entries.at(0);
  }

  /** The batch that the task is working on. */
  get current(): SentBatch | undefined {
    return this.unanswered.at(0);
  }

  get unansweredBatches(): number {
    return this.unanswered.length;
  }

  get holdsTracked(): boolean {
    for (let index = 0; index < this.entries.length; index++) {
      if (this.entries.at(index)?.nodes.some((node) => node > UNTRACKED)) return true;
    }
    return false;
  }

  /** The ids of everything that was ever sent, as a first id and a count. */
  get allIds(): [number, number] {
    return [1, this.nextId - 1];
  }

  /** Records a batch that is being sent, and gives its tuples consecutive ids. Returns the first id. */
  add({ origin, parts, nodes }: Batch): number {
    const { nextId: firstId } = this;
    const sentAt = this.clock.now();
    const entry = { firstId, origin, parts, nodes, sentAt, unsettled: nodes.length, heldSince: undefined };
    this.nextId += nodes.length;
    this.unsettled += nodes.length;
    this.unansweredTuples += nodes.length;
    if (this.entries.length === 0) this.recent = entry;
    this.entries.push(entry);
    this.unanswered.push(entry);
    return firstId;
  }

  /** The task has answered the current batch. */
  markAnswered(now: number): void {
    const entry = this.unanswered.shift() as Entry;
    entry.heldSince = now;
    this.unansweredTuples -= entry.nodes.length;
  }

  /** The node of an unsettled tuple, ORPHANED for a tuple that timed out, and otherwise UNKNOWN. */
  nodeOf(id: number): number {
    const entry = this.entryAtOrAfter(id);
    const node = entry && id >= entry.firstId ? entry.nodes[id - entry.firstId] : UNKNOWN;
    return node === UNKNOWN && this.mayHaveTimedOut(id) ? ORPHANED : node;
  }

  /** Adds the nodes of the unsettled tuples in a range of ids to `found`. */
  nodesOf(first: number, count: number, found: number[]): void {
    this.visit(first, count, (entry, start, end) => {
      for (let index = start; index < end; index++) if (entry.nodes[index] !== UNKNOWN) found.push(entry.nodes[index]);
    });
  }

  /** Settles a range of tuples and releases their nodes. Returns how many of them were unsettled. */
  settle(first: number, count: number): number {
    const before = this.unsettled;
    this.visit(first, count, (entry, start, end) => {
      const { nodes } = entry;
      const settled = countKnown(nodes, start, end);
      this.trees.release(nodes, start, end);
      nodes.fill(UNKNOWN, start, end);
      this.latency.record(this.clock.now() - entry.sentAt, settled);
      entry.unsettled -= settled;
      this.unsettled -= settled;
      if (entry.unsettled === 0) entry.parts = [];
    });
    while (this.entries.at(0)?.unsettled === 0) this.entries.shift();
    return before - this.unsettled;
  }

  /**
   * Moves all unsettled tracked tuples to the tree of `node`. Returns the unsettled tuples with their old nodes, which
   * the caller must release. Untracked tuples are returned only if their batch is unanswered, because a bolt need not
   * ack them.
   */
  moveToTree(node: number): Delivery[] {
    return this.entries.toArray().flatMap((entry) => {
      const { nodes, heldSince } = entry;
      const moved = tuplesOf(
        entry,
        0,
        nodes.length,
        (old) => old > UNTRACKED || (old === UNTRACKED && heldSince === undefined),
      );
      nodes.set(nodes.map((old) => (old > UNTRACKED ? node : old)));
      this.trees.hold(nodes.filter((each) => each === node));
      return moved;
    });
  }

  /** The unsettled tuples in a range of ids. */
  tuplesIn(first: number, count: number): SentTuples[] {
    const found: SentTuples[] = [];
    this.visit(first, count, (entry, start, end) =>
      found.push(...tuplesOf(entry, start, end, (node) => node !== UNKNOWN)),
    );
    return found;
  }

  markTimedOut(batch: SentBatch): void {
    this.timedOutThrough = Math.max(this.timedOutThrough, batch.firstId + batch.nodes.length - 1);
  }

  mayHaveTimedOut(id: number): boolean {
    return id >= 1 && id <= this.timedOutThrough;
  }

  private visit(first: number, count: number, each: (entry: Entry, start: number, end: number) => void): void {
    const end = first + count;
    for (let id = first; id < end; ) {
      const entry = this.entryAtOrAfter(id);
      if (!entry || entry.firstId >= end) return;
      each(entry, Math.max(0, id - entry.firstId), Math.min(entry.nodes.length, end - entry.firstId));
      id = entry.firstId + entry.nodes.length;
    }
  }

  private entryAtOrAfter(id: number): Entry | undefined {
    const { recent, entries } = this;
    if (recent && id >= recent.firstId && id < recent.firstId + recent.nodes.length) return recent;
    let low = 0;
    let high = entries.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      const entry = entries.at(middle) as Entry;
      if (entry.firstId + entry.nodes.length <= id) low = middle + 1;
      else high = middle;
    }
    this.recent = entries.at(low);
    return this.recent;
  }
}

function countKnown(nodes: Int32Array, start: number, end: number): number {
  let known = 0;
  for (let index = start; index < end; index++) if (nodes[index] !== UNKNOWN) known++;
  return known;
}

/** The tuples of a batch from `from` up to `to` whose nodes pass the test. */
function tuplesOf(entry: Entry, from: number, to: number, test: (node: number) => boolean): SentTuples[] {
  const { origin, parts, nodes, firstId } = entry;
  const found: SentTuples[] = [];
  let offset = 0;
  for (const rows of parts) {
    const limit = Math.min(to, offset + rows.count);
    for (let start = Math.max(from, offset), end = start; start < limit; start = end + 1) {
      for (end = start; end < limit && test(nodes[end]); ) end++;
      if (end === start) continue;
      const values = sliceRows(rows, start - offset, end - offset);
      found.push({ origin, rows: values, nodes: nodes.slice(start, end), firstId: firstId + start });
    }
    offset += rows.count;
  }
  return found;
}
