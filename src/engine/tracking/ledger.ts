import type { Clock } from "../../base/clock.ts";
import { Deque } from "../../base/deque.ts";
import type { Histogram } from "../../base/histogram.ts";
import { HELD_BATCHES, HELD_TUPLES } from "../limits.ts";
import type { RunContext } from "../run/run-context.ts";
import { ORPHANED, type Trees, UNTRACKED } from "./trees.ts";

/** In place of a node: the id was never sent, or is settled. */
export const UNKNOWN = -1;

/** One batch that was sent to a task. */
export interface Entry {
  readonly firstId: number;
  readonly nodes: Int32Array;
  readonly sentAt: number;
  unsettled: number;
  /** When the task got through the batch, and so began to hold what it had not settled. */
  heldSince: number | undefined;
}

/** The tuples that one process of a bolt has been sent and has not settled. */
export class Ledger {
  unsettled = 0;
  private readonly trees: Trees;
  private readonly clock: Clock;
  private readonly latency: Histogram;
  private readonly entries = new Deque<Entry>();
  private recent: Entry | undefined;
  private nextId = 1;
  /** Ids up to here may have timed out, so that a late word about one is no mistake. */
  private timedOutThrough = 0;

  constructor({ trees, clock }: RunContext, latency: Histogram) {
    this.trees = trees;
    this.clock = clock;
    this.latency = latency;
  }

  get full(): boolean {
    return this.unsettled >= HELD_TUPLES || this.entries.length >= HELD_BATCHES;
  }

  get oldest(): Entry | undefined {
    while (this.entries.at(0)?.unsettled === 0) this.entries.shift();
    return this.entries.at(0);
  }

  get holdsTracked(): boolean {
    for (let index = 0; index < this.entries.length; index++) {
      if (this.entries.at(index)?.nodes.some((node) => node > UNTRACKED)) return true;
    }
    return false;
  }

  add(nodes: Int32Array): Entry {
    const entry = {
      firstId: this.nextId,
      nodes,
      sentAt: this.clock.now(),
      unsettled: nodes.length,
      heldSince: undefined,
    };
    this.nextId += nodes.length;
    this.unsettled += nodes.length;
    if (this.oldest === undefined) this.recent = entry;
    this.entries.push(entry);
    return entry;
  }

  /** The node of an unsettled tuple; ORPHANED for one that timed out; otherwise UNKNOWN. */
  nodeOf(id: number): number {
    const entry = this.entryAtOrAfter(id);
    const node = entry && id >= entry.firstId ? entry.nodes[id - entry.firstId] : UNKNOWN;
    return node === UNKNOWN && this.mayHaveTimedOut(id) ? ORPHANED : node;
  }

  /** The nodes of the unsettled tuples in a range. */
  nodesOf(first: number, count: number, found: number[]): void {
    this.visit(first, count, (entry, start, end) => {
      for (let index = start; index < end; index++) if (entry.nodes[index] !== UNKNOWN) found.push(entry.nodes[index]);
    });
  }

  /** Settles a range of tuples and releases their nodes. Returns how many were unsettled. */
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
    });
    return before - this.unsettled;
  }

  /** The ids of everything that was ever sent, as a range. */
  get all(): [number, number] {
    return [1, this.nextId - 1];
  }

  markTimedOut(entry: Entry): void {
    this.timedOutThrough = Math.max(this.timedOutThrough, entry.firstId + entry.nodes.length - 1);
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
