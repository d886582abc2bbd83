import type { Origin } from "../../model/task.ts";
import { copyRows } from "../../values/partition.ts";
import { type Rows, sliceRows } from "../../values/rows.ts";
import type { Route } from "../routing/output-stream.ts";
import { weightOf } from "../routing/tuples.ts";
import type { Outcomes } from "./outcomes.ts";
import type { RootSource } from "./root-source.ts";
import type { TreeOwner } from "./trees.ts";

/** Up to this many roots are copied for a retry, so that they do not keep their whole batch in memory. */
const COPIED_ROOTS = 64;

// The stages of a root. It starts at stage 0, where it stays until its work outside the protected part is complete.
/** The stage of a root that waits at the gate. A root at this stage or at stage 0 is called pending. */
const READY = 1;
/** The stage of a root that has passed the gate, has ended, or has moved to another `Roots` object. */
const LEFT = 2;

export interface RootsInit {
  readonly source: RootSource;
  readonly route: Route;
  readonly rows: Rows;
  /**
   * The serial number of the first root: its place among all roots of this run of the topology, in order of emission.
   * The other roots have the numbers that follow.
   */
  readonly serial: number;
  /**
   * Whether these roots stand for untracked tuples that reached the gate. Such roots exist only so that a rollback can
   * send the tuples again.
   */
  readonly untracked?: boolean;
  /** The first root's id, if their sender wants to hear their outcomes. */
  readonly id?: number | undefined;
  readonly listener?: Outcomes;
  /** The roots are replayed dead letters, which stay in the store until they end. */
  readonly isLetter?: boolean;
  /** Their spout replays failed roots itself. */
  readonly handBack?: boolean;
}

/** What has happened to some roots so far. failure/blame.ts has the rules that change it. */
export interface History {
  /** The failures that cost them an attempt. */
  readonly failures: number;
  /** How many further failures cost them no attempt. */
  readonly freeFailures: number;
  /** The bolts in which they have failed through their own fault. */
  readonly failedIn: readonly string[];
  /** See `TreeOwner.groupLimit`. */
  readonly groupLimit: number;
  /** The roots have been sent before. */
  readonly isRetry: boolean;
  /** The roots pass the gate in the order of their serials, if their source has an order. */
  readonly keepsOrder: boolean;
  /** The roots have failed inside the protected part, so they pass the gate only in an epoch of their own. */
  readonly failedInside: boolean;
}

export const FIRST_TRY: History = {
  failures: 0,
  freeFailures: 0,
  failedIn: [],
  groupLimit: 0,
  isRetry: false,
  keepsOrder: true,
  failedInside: false,
};

/**
 * Roots that were emitted together and share a history; also called a run of roots. Their values are kept until the
 * last one has ended.
 */
export class Roots implements TreeOwner {
  readonly init: RootsInit;
  readonly count: number;
  history: History;
  /** How many of them have no outcome yet. */
  open: number;
  /** How many of them have no outcome yet and have not passed the gate. */
  pending: number;
  /** The index of the first pending root. */
  firstPending = 0;
  /** The nodes of their trees, once they have been sent. */
  nodes: Int32Array | undefined;
  private readonly emittedAt: number;
  private readonly stages: Uint8Array | undefined;
  private succeeded = 0;

  constructor(init: RootsInit, history = FIRST_TRY, emittedAt = init.source.now(), isPending = true) {
    this.init = init;
    this.history = history;
    this.emittedAt = emittedAt;
    this.count = this.open = init.rows.count;
    this.pending = isPending ? this.count : 0;
    this.stages = isPending ? new Uint8Array(this.count) : undefined;
    init.source.add(this.count, weightOf(init.rows));
    if (isPending) init.source.pending.add(this);
  }

  get groupLimit(): number {
    return this.history.groupLimit;
  }

  get origin(): Origin {
    return this.init.route.stream.origin;
  }

  get firstPendingSerial(): number {
    return this.init.serial + this.firstPending;
  }

  rootAt(row: number): ReturnType<TreeOwner["rootAt"]> {
    return { origin: this.origin, rows: this.init.rows, row };
  }

  /**
   * Updates the roots' history. `keepsOrder` cannot be changed this way, because the source has sorted the roots by it.
   * Use `split` for that.
   */
  record(changes: Partial<Omit<History, "keepsOrder">>): void {
    this.history = { ...this.history, ...changes };
  }

  markSent(nodes: Int32Array): void {
    this.nodes = nodes;
  }

  /** Records that the roots from `start` up to `end` have completed their work outside the protected part. */
  markReady(start: number, end: number): void {
    this.stages?.fill(READY, start, end);
    this.init.source.markTried(this.init.serial + end);
  }

  /** The first span of ready roots at or after `from`, as its start and end. */
  readySpan(from: number): [start: number, end: number] | undefined {
    const { stages } = this;
    const start = stages?.indexOf(READY, from) ?? -1;
    if (!stages || start < 0) return undefined;
    let end = start + 1;
    while (end < stages.length && stages[end] === READY) end++;
    return [start, end];
  }

  /** The first pending root from `start` up to `end` that is not ready. It is `Infinity` if there is none. */
  firstUnready(start: number, end: number): number {
    for (let index = start; index < end; index++) if (this.stages?.[index] === 0) return index;
    return Infinity;
  }

  get isFirstPendingReady(): boolean {
    return this.stages?.[this.firstPending] === READY;
  }

  /** The spans of pending roots between `from` and `to`. */
  pendingSpans(from = 0, to = this.count): [start: number, end: number][] {
    const { stages } = this;
    const spans: [number, number][] = [];
    for (let start = Math.max(from, this.firstPending); stages && start < to; start++) {
      if (stages[start] === LEFT) continue;
      const left = stages.indexOf(LEFT, start);
      const end = left < 0 ? to : Math.min(left, to);
      spans.push([start, end]);
      start = end;
    }
    return spans;
  }

  /**
   * Moves the roots from `start` up to `end` into a new `Roots` object, and returns it. There they count as not having
   * passed the gate.
   */
  split(start: number, end: number, history = this.history): Roots {
    const { rows, source, serial } = this.init;
    source.markTried(serial + end);
    const values = end - start <= COPIED_ROOTS ? copyRows(rows, start, end) : sliceRows(rows, start, end);
    return this.moveOut(start, end, values, history, true);
  }

  /**
   * Returns the roots from `start` up to `end` as a `Roots` object that no longer waits for the gate. It is this object
   * if the range covers all its roots.
   */
  takeOut(start: number, end: number): Roots {
    if (end - start < this.count)
      return this.moveOut(start, end, sliceRows(this.init.rows, start, end), this.history, false);
    this.leave(start, end);
    return this;
  }

  /**
   * Ends the roots from `start` up to `end` as successful: counts them as acked, and queues the ack for their sender.
   * Call it only when no rollback can undo their work.
   */
  succeed(start: number, end: number): void {
    const { source, id, listener } = this.init;
    source.counts?.add("acked", end - start);
    if (id !== undefined) listener?.ack(id + start, end - start);
    this.succeeded += end - start;
    this.end(start, end);
  }

  /**
   * Removes the roots from `start` up to `end` from their source's unfinished roots. It reports no outcome to their
   * sender.
   */
  end(start = 0, end = this.count): void {
    const { source, rows } = this.init;
    this.leave(start, end);
    this.open -= end - start;
    source.add(start - end, this.open > 0 ? 0 : -weightOf(rows));
    // The latency is recorded once for the whole run, because reading the clock for each root would be too slow.
    if (this.open === 0) source.recordLatency(this.emittedAt, this.succeeded);
  }

  private moveOut(start: number, end: number, rows: Rows, history: History, isPending: boolean): Roots {
    const { id, serial } = this.init;
    const init = { ...this.init, rows, serial: serial + start, id: id === undefined ? undefined : id + start };
    const part = new Roots(init, history, this.emittedAt, isPending);
    this.end(start, end);
    return part;
  }

  private leave(start: number, end: number): void {
    const { stages } = this;
    if (!stages || this.pending === 0) return;
    stages.fill(LEFT, start, end);
    this.pending -= end - start;
    if (this.pending === 0) this.init.source.pending.remove(this);
    else if (start === this.firstPending) {
      this.firstPending = end;
      while (stages[this.firstPending] === LEFT) this.firstPending++;
    }
  }
}

/** Numbers the roots of a run of the topology in the order in which they were emitted. */
export class Serials {
  next = 1;

  /** Reserves `count` serials, and returns the first. */
  take(count: number): number {
    this.next += count;
    return this.next - count;
  }
}
