import type { Clock } from "../../base/clock.ts";
import { Deque } from "../../base/deque.ts";
import type { Histogram } from "../../base/histogram.ts";
import type { Parcel } from "../../model/dead-letter.ts";
import type { ComponentSummary } from "../../model/summary.ts";
import type { IdRanges } from "../../model/task.ts";
import { copyRows } from "../../values/partition.ts";
import { byteSize, type Rows, sliceRows } from "../../values/rows.ts";
import type { Mark } from "../commit/positions.ts";
import type { Health } from "../failure/health.ts";
import { OPEN_ROOT_BYTES, OPEN_ROOTS, weight } from "../limits.ts";
import type { Outlet } from "../routing/outlet.ts";

/** Up to this many roots are copied out for a retry, so that they do not keep their whole batch alive. */
const COPIED_ROOTS = 64;
const NOBODY: readonly Health[] = [];

export interface RootsInit {
  readonly source: RootSource;
  readonly outlet: Outlet;
  readonly rows: Rows;
  /** The first root's place among all roots of the run; the others follow it. */
  readonly serial: number;
  readonly directTask?: number | undefined;
  /** Their tuples form no trees. They are kept only so that a rollback can send them again. */
  readonly untracked?: boolean;
  /** The spout's position, which waits for them. */
  readonly mark?: Mark | undefined;
  /** The first root's id, if somebody listens for outcomes. */
  readonly id?: number | undefined;
  readonly listener?: Outcomes;
  /** They are dead letters that stay stored until they end, so no checkpoint need carry them. */
  readonly stored?: boolean;
  /** The listener replays failed roots itself. */
  readonly handBack?: boolean;
}

/** A run of roots that were emitted together and share a history. Their values are kept until the last one has ended. */
export class Roots {
  readonly init: RootsInit;
  private readonly emittedAt: number;
  private succeeded = 0;
  /** How many of them have no outcome yet. */
  open: number;
  /** Failures that were their own fault. */
  failures = 0;
  /** How many roots may share a suspicious bolt's task with one of these; 0 for any number. */
  groupLimit = 0;
  /** A failure of this try costs no attempt. */
  probing = false;
  resent = false;
  /** Which of them were fully processed in a round that is not yet committed. */
  passed: Uint8Array | undefined;
  /** The bolt that last failed them, and its count of acks at that moment. */
  failedBy: Health | undefined;
  acksAtFailure = 0;
  sparedBy = NOBODY;
  private packed: Parcel | undefined;

  constructor(init: RootsInit, emittedAt = init.source.now()) {
    this.emittedAt = emittedAt;
    const { source, rows } = init;
    this.init = init;
    this.open = rows.count;
    source.open += rows.count;
    if (init.mark) init.mark.open += rows.count;
    source.bytes += weight(byteSize(rows), rows.count);
  }

  /** These roots' trees were fully processed, for good. */
  succeed(start: number, count: number): void {
    const { source, id, listener, untracked } = this.init;
    if (source.counts && !untracked) source.counts.acked += count;
    if (id !== undefined) listener?.ack(id + start, count);
    this.succeeded += count;
    this.end(count);
  }

  succeedPassed(): void {
    for (const [start, end] of this.takePassed()) this.succeed(start, end - start);
  }

  /** The runs of roots that passed, each as a start and an end. */
  takePassed(): [number, number][] {
    const passed = this.passed as Uint8Array;
    const spans: [number, number][] = [];
    for (let start = passed.indexOf(1); start >= 0; ) {
      const gap = passed.indexOf(0, start);
      spans.push([start, gap < 0 ? passed.length : gap]);
      start = gap < 0 ? -1 : passed.indexOf(1, gap);
    }
    this.passed = undefined;
    return spans;
  }

  /** Divides roots that are waiting to be sent. */
  cut(at: number): [Roots, Roots] {
    const parts: [Roots, Roots] = [this.split(0, at), this.split(at, this.init.rows.count)];
    for (const part of parts) Object.assign(part, { probing: this.probing, resent: this.resent });
    return parts;
  }

  /** The same object until they fail again, by which a store knows what it has already. */
  get parcel(): Parcel {
    if (this.packed?.attempts === this.failures) return this.packed;
    const { outlet, rows, directTask } = this.init;
    const { component: source, stream, fields } = outlet.origin;
    const direct = directTask === undefined ? undefined : outlet.placeOf(directTask);
    this.packed = { source, stream, fields, direct, target: outlet.target, rows, attempts: this.failures };
    return this.packed;
  }

  /** Moves roots `start` up to `end` into a run of their own. */
  split(start: number, end: number): Roots {
    const { rows, id, serial } = this.init;
    const part = new Roots(
      {
        ...this.init,
        rows: end - start <= COPIED_ROOTS ? copyRows(rows, start, end) : sliceRows(rows, start, end),
        serial: serial + start,
        id: id === undefined ? undefined : id + start,
      },
      this.emittedAt,
    );
    part.failures = this.failures;
    part.groupLimit = this.groupLimit;
    part.failedBy = this.failedBy;
    part.sparedBy = this.sparedBy;
    part.acksAtFailure = this.acksAtFailure;
    this.end(end - start);
    return part;
  }

  end(count: number): void {
    const { source, rows, mark } = this.init;
    source.open -= count;
    if (mark) mark.open -= count;
    this.open -= count;
    if (this.open > 0) return;
    source.bytes -= weight(byteSize(rows), rows.count);
    // Once for the whole run, since reading the clock for each root would cost more than tracking it.
    source.timing?.latency.record(source.now() - this.emittedAt, this.succeeded);
  }
}

/** Numbers the roots of a run in the order in which they were emitted. */
export class Serials {
  next = 1;

  take(count: number): number {
    this.next += count;
    return this.next - count;
  }
}

/** The account of one task's unfinished roots. */
export class RootSource {
  open = 0;
  bytes = 0;
  readonly attempts: number;
  /** Where the outcomes are counted; a bolt's own counts are about its inputs instead. */
  readonly counts: ComponentSummary | undefined;
  readonly timing: { readonly clock: Clock; readonly latency: Histogram } | undefined;
  private readonly cap: number;

  constructor(attempts: number, counts?: ComponentSummary, maxPending = OPEN_ROOTS, timing?: RootSource["timing"]) {
    this.timing = timing;
    this.attempts = attempts;
    this.counts = counts;
    this.cap = Math.min(maxPending, OPEN_ROOTS);
  }

  now(): number {
    return this.timing?.clock.now() ?? 0;
  }

  get room(): number {
    return this.bytes >= OPEN_ROOT_BYTES ? 0 : this.cap - this.open;
  }
}

/** Outcomes on their way to whoever numbered the roots, as id ranges. */
export class Outcomes {
  acked: number[] = [];
  failed: number[] = [];
  /** Those among `acked` that became dead letters. */
  setAside: number[] = [];
  /** Failed roots stay the host's until the spout has answered their `fail`. */
  readonly handedBack = new Deque<Roots>();
  /** Otherwise the host replays failed roots for it. */
  takesBack = true;
  /** The process that knew these ids has died. */
  gone = false;

  ack(first: number, count: number): void {
    if (!this.gone) addRange(this.acked, first, count);
  }

  ackSetAside(first: number, count: number): void {
    this.ack(first, count);
    addRange(this.setAside, first, count);
  }

  handBack(roots: Roots): void {
    addRange(this.failed, roots.init.id as number, roots.open);
    this.handedBack.push(roots);
  }

  /** Returns the lowest serial among them. */
  heard(failed: IdRanges): number {
    let oldest = Infinity;
    for (let left = rangesLength(failed); left > 0; ) {
      const roots = this.handedBack.shift() as Roots;
      left -= roots.open;
      oldest = Math.min(oldest, roots.init.serial);
      roots.end(roots.open);
    }
    return oldest;
  }

  get waiting(): boolean {
    return this.acked.length + this.failed.length > 0;
  }
}

function rangesLength(ranges: IdRanges): number {
  return ranges.reduce((sum, value, at) => sum + (at % 2) * value, 0);
}

function addRange(ranges: number[], first: number, count: number): void {
  const last = ranges.length - 1;
  if (last > 0 && ranges[last - 1] + ranges[last] === first) ranges[last] += count;
  else ranges.push(first, count);
}
