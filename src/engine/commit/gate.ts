import { getOrCreate } from "../../base/maps.ts";
import { MIB } from "../../base/sizes.ts";
import type { Services } from "../failure/services.ts";
import { QUEUE_THROTTLE_BYTES } from "../routing/batch-sizer.ts";
import type { Edge } from "../routing/edge.ts";
import type { Route } from "../routing/output-stream.ts";
import type { RootSource } from "../tracking/root-source.ts";
import type { Roots } from "../tracking/roots.ts";
import type { Span } from "../tracking/trees.ts";
import { type KeptTuples, serialAt } from "./kept-tuples.ts";
import type { ProtectedPart } from "./protected-part.ts";
import { RootGroup } from "./root-group.ts";
import { type Tie, Ties } from "./ties.ts";
import { WaitingTuples } from "./waiting-tuples.ts";

/** A spout gets no requests while the tuples of its roots at the gate take this many bytes or more. */
const FULL_BYTES = 128 * MIB;
/**
 * A spout also gets no requests while its tuples wait at the gate behind a retry, and their readers would need this
 * long to process them. Without this limit, a stop would take long to drain the gate.
 */
const FULL_WORK_MS = 2000;
/**
 * The run fails when one task's roots have more than this many bytes at the gate. The gate cannot slow down roots that
 * have already been sent.
 */
const MOST_BYTES = 1024 * MIB;
/** How long roots that have no order wait for tuples that reached the gate before theirs. */
const EARLIER_TUPLES_MS = 5000;

/** What leaves the gate when some roots are withdrawn. */
export interface Withdrawn {
  readonly tuples: readonly KeptTuples[];
  /** The ties that those roots were in. Their other members have lost a tuple, so they must be retried too. */
  readonly ties: readonly Tie[];
}

/**
 * Keeps tuples back on the edges into the protected part. A root's tuples wait here until its work outside is complete,
 * so a failure outside needs no rollback. The root is then called ready. If the task that started the root feeds a
 * stateful bolt, the tuples also wait until that task's earlier roots have passed.
 */
export class Gate {
  readonly ties = new Ties();
  /** A checkpoint has closed it, and no root passes. */
  isClosed = false;
  private readonly services: Services;
  private readonly part: ProtectedPart;
  private readonly waiting = new WaitingTuples();
  /**
   * The sources that may have roots to pass; they take turns. Each maps to its ready roots that may pass in any order.
   */
  private readonly candidates = new Map<RootSource, Set<Roots>>();
  /** Ready roots that have failed in the protected part before. They pass only in `passRetries`. */
  private readonly retries = new Set<Roots>();
  /** While a checkpoint is about to begin: for each source, the serial from which its roots wait for the next epoch. */
  private barriers: ReadonlyMap<RootSource, number> | undefined;
  /** Ready roots could not pass because the protected part took no more. The senders outside must then slow down. */
  private isBackedUp = false;
  private epochTakesMore = true;
  /** The bolts whose emits no longer tie roots. */
  private readonly untiedBolts = new Set<string>();
  /** For each route, how many more tuples its readers take in the current call of `pass`. */
  private readonly rooms = new Map<Route, number>();

  constructor(services: Services, part: ProtectedPart) {
    this.services = services;
    this.part = part;
  }

  /** Whether roots could pass, if the gate were open and the protected part had room. */
  get hasReadyRoots(): boolean {
    return this.candidates.size > 0;
  }

  /** Whether ready roots wait only for room in their readers' queues. */
  get isFlowing(): boolean {
    return this.hasReadyRoots && this.epochTakesMore && this.barriers === undefined;
  }

  get hasReadyRetries(): boolean {
    return this.retries.size > 0;
  }

  /** Whether tuples of this source's roots wait behind an earlier root that is being retried. */
  waitsForRetry(source: RootSource): boolean {
    const bytes = this.waiting.tallyOf(source)?.bytes ?? 0;
    const first = bytes > 0 ? source.pending.nextInOrder() : undefined;
    return first !== undefined && !first.isFirstPendingReady && first.history.isRetry;
  }

  hasHadTuplesOf(source: RootSource): boolean {
    return this.waiting.tallyOf(source) !== undefined;
  }

  /**
   * Whether the gate holds so much for this source that its spout should give no new roots for now. Retries are never
   * slowed, because the gate may be waiting for them.
   */
  isFullFor(source: RootSource): boolean {
    const tally = this.waiting.tallyOf(source);
    if (!tally || tally.bytes === 0) return false;
    return tally.bytes >= FULL_BYTES || (this.waitsForRetry(source) && tally.workMs >= FULL_WORK_MS);
  }

  /** About how many more tuples a task may send along its edges. The gate holds as much as a reader's queues do. */
  roomFor(sender: string, edges: readonly Edge[]): number {
    let least = Infinity;
    for (const edge of edges) {
      if (!this.part.isGated(sender, edge)) least = Math.min(least, edge.room);
      else {
        const taken = this.isBackedUp ? this.waiting.total.tuplesFor(edge.reader) : 0;
        least = Math.min(least, Math.max(0, edge.reader.capacity - taken));
      }
    }
    return least;
  }

  /** Whether the host should stop reading what a task emits. */
  isOverflowingFor(sender: string, edges: readonly Edge[]): boolean {
    const isOverflowing = this.isBackedUp && this.waiting.total.bytes > QUEUE_THROTTLE_BYTES;
    return edges.some((edge) => (this.part.isGated(sender, edge) ? isOverflowing : edge.isOverflowing));
  }

  add(roots: Roots, tuples: KeptTuples): void {
    this.waiting.add(roots, tuples, this.services.clock.now());
    this.checkLimit(roots, tuples);
  }

  /** Adds tuples that belong to all these roots. `bolts` are those that joined their trees. */
  addShared(spans: readonly Span<Roots>[], tuples: KeptTuples, bolts: readonly string[]): void {
    const tie = this.ties.add(spans, tuples, bolts);
    this.waiting.count(tuples, 1);
    if (bolts.some((bolt) => this.untiedBolts.has(bolt))) this.untie(tie);
    this.checkLimit(spans[0].owner, tuples);
  }

  /**
   * Records that the work outside is complete for the roots from `start` up to `end`, so that they may pass. They
   * succeed at once instead if they are output, or if the topology has no protected part.
   */
  markReady(roots: Roots, start: number, end: number): void {
    if (this.part.isEmpty || (this.part.isOutput(roots.init.route) && !this.waiting.of(roots))) {
      roots.succeed(start, end);
      return;
    }
    roots.markReady(start, end);
    this.consider(roots);
    if (this.ties.isEmpty) return;
    for (const tie of this.ties.markReady(roots, start, end, this.services.clock.now())) {
      for (const { owner } of tie.members) this.consider(owner);
    }
  }

  /** Removes all that waits for these roots, because they have failed or are to be sent again. */
  withdraw(roots: Roots, start: number, end: number): Withdrawn {
    const tuples = this.waiting.take(roots, start, end);
    const ties: Tie[] = [];
    for (
      let index = this.ties.firstTied(roots, start, end);
      index < end;
      index = this.ties.firstTied(roots, index, end)
    ) {
      const tie = this.ties.tieOf(roots, index) as Tie;
      ties.push(tie);
      for (const shared of this.takeShared(tie)) tuples.push(shared);
    }
    for (const { trace } of tuples) trace?.end();
    // The withdrawn roots may have blocked later roots of their source, so the next `pass` checks that source again.
    this.candidatesOf(roots.init.source);
    return { tuples, ties };
  }

  /**
   * Dissolves a tie, so that each shared tuple passes with the earliest of its roots. If `bolt` is given, all later
   * ties that this bolt makes are dissolved too.
   */
  untie(tie: Tie, bolt?: string): void {
    if (bolt !== undefined) this.untiedBolts.add(bolt);
    for (const tuples of this.takeShared(tie)) {
      const isOwner = ({ owner: { init }, start, end }: Span<Roots>) =>
        init.serial + start <= tuples.base && tuples.base < init.serial + end;
      this.waiting.add((tie.members.find(isOwner) as Span<Roots>).owner, tuples, this.services.clock.now());
    }
    for (const { owner } of tie.members) this.consider(owner);
  }

  setBarriers(barriers: ReadonlyMap<RootSource, number> | undefined): void {
    this.barriers = barriers;
  }

  setClosed(isClosed: boolean): void {
    this.isClosed = isClosed;
    this.barriers = undefined;
  }

  /** Removes the roots that may pass now. `takesMore` is false while the epoch is full or must be rolled back. */
  pass(takesMore: boolean): RootGroup[] {
    const groups: RootGroup[] = [];
    this.epochTakesMore = takesMore;
    this.isBackedUp = this.hasReadyRoots && (this.isClosed || !takesMore);
    if (!this.hasReadyRoots || this.isBackedUp) return groups;
    this.rooms.clear();
    for (const [source, runs] of [...this.candidates]) {
      const before = groups.length;
      const isDone = [this.passUnordered(runs, groups), this.passInOrder(source, groups)].every(Boolean);
      // A source that has passed some roots goes to the end of the line, so that no source starves the others.
      if (isDone || groups.length > before) this.candidates.delete(source);
      if (!isDone) this.candidates.set(source, runs);
    }
    return groups;
  }

  /** Removes the ready roots that have failed inside before. */
  passRetries(): RootGroup[] {
    const groups: RootGroup[] = [];
    for (const roots of this.retries) {
      this.visitReady(roots, (start, end, tie) => {
        groups.push(tie ? this.takeTie(tie) : this.takeSpan(roots, start, end));
        return true;
      });
    }
    this.retries.clear();
    return groups;
  }

  private consider(roots: Roots): void {
    const { history, init } = roots;
    if (history.failedInside) this.retries.add(roots);
    else {
      const runs = this.candidatesOf(init.source);
      if (!isOrdered(roots)) runs.add(roots);
    }
  }

  private candidatesOf(source: RootSource): Set<Roots> {
    return getOrCreate(this.candidates, source, () => new Set());
  }

  /**
   * Calls `take` for each span of ready roots that are not tied, and for each complete tie. Stops and returns false when
   * `take` returns false.
   */
  private visitReady(roots: Roots, take: (start: number, end: number, tie: Tie | undefined) => boolean): boolean {
    for (let span = roots.readySpan(roots.firstPending); span; ) {
      const [start, end] = span;
      const tie = this.ties.tieOf(roots, start);
      if (tie && tie.working > 0) span = roots.readySpan(this.ties.endOfTie(roots, start, end));
      else if (take(start, this.ties.firstTied(roots, start, end), tie)) span = roots.readySpan(start);
      else return false;
    }
    return true;
  }

  /**
   * Passes ready roots that need no order, and adds them to `groups`. Returns false if some have to wait, as
   * `passInOrder` does. Even these roots wait briefly for tuples that the same task sent before theirs, so that a file
   * gets its lines in the order in which they were emitted.
   */
  private passUnordered(runs: Set<Roots>, groups: RootGroup[]): boolean {
    if (runs.size === 0) return true;
    const unready = this.waiting.firstUnready(this.services.clock.now() - EARLIER_TUPLES_MS);
    for (const roots of runs) {
      const most = this.waiting.firstBehind(roots, unready);
      const tryPass = (start: number, end: number, tie: Tie | undefined) =>
        start < most && this.tryPass(roots, start, Math.min(end, most), tie, groups);
      // The source may have got an order since the run became ready.
      if (isOrdered(roots) || this.visitReady(roots, tryPass)) runs.delete(roots);
      else if (this.isBackedUp) break;
    }
    return runs.size === 0;
  }

  private passInOrder({ pending }: RootSource, groups: RootGroup[]): boolean {
    for (let roots = pending.nextInOrder(); roots?.isFirstPendingReady; roots = pending.nextInOrder()) {
      const [start, end] = roots.readySpan(roots.firstPending) as [number, number];
      const tie = this.ties.tieOf(roots, start);
      if (tie && tie.working > 0) return true;
      if (!this.tryPass(roots, start, this.ties.firstTied(roots, start, end), tie, groups)) return false;
    }
    return true;
  }

  /** Passes the tie, or else as many of the roots from `start` up to `end` as may pass. Returns false if none may. */
  private tryPass(roots: Roots, start: number, end: number, tie: Tie | undefined, groups: RootGroup[]): boolean {
    const { source, serial } = roots.init;
    const barrier = (this.barriers?.get(source) ?? Infinity) - serial;
    if (start >= barrier) return false;
    const fittingEnd = this.endWithinRoom(roots, start, tie ? start + 1 : Math.min(end, barrier));
    if (fittingEnd === start || (tie && this.roomOn(tie.tuples[0].route) <= 0)) {
      this.isBackedUp = true;
      return false;
    }
    const group = tie ? this.takeTie(tie) : this.takeSpan(roots, start, fittingEnd);
    if (isOrdered(roots)) {
      for (const { route, rows } of group.tuples) this.rooms.set(route, this.roomOn(route) - rows.count);
    }
    groups.push(group);
    return true;
  }

  /**
   * Returns the index, at most `end`, up to which the roots from `start` fit into their readers' queues. Roots without
   * an order all pass together if there is any room, which keeps their tuples in the order in which they were emitted.
   */
  private endWithinRoom(roots: Roots, start: number, end: number): number {
    const { serial } = roots.init;
    const inOrder = isOrdered(roots);
    const used = new Map<Route, number>();
    let fitting = end;
    for (const tuples of this.waiting.of(roots) ?? []) {
      const { route, rows } = tuples;
      const first = serialAt(tuples, 0) - serial;
      if (first >= fitting) continue;
      const room = this.roomOn(route);
      if (room <= 0) fitting = inOrder ? Math.max(start, first) : start;
      else if (inOrder) {
        const before = used.get(route) ?? 0;
        used.set(route, before + rows.count);
        const left = Math.max(1, room - before);
        if (before + rows.count > room) fitting = Math.min(fitting, serialAt(tuples, left - 1) - serial + 1);
      }
    }
    return fitting;
  }

  private roomOn(route: Route): number {
    return getOrCreate(this.rooms, route, () => Math.min(...route.edges.map(({ room }) => room)));
  }

  private takeSpan(roots: Roots, start: number, end: number): RootGroup {
    const tuples = this.waiting.take(roots, start, end);
    return new RootGroup([takeOut({ owner: roots, start, end })], tuples);
  }

  private takeTie(tie: Tie): RootGroup {
    const tuples = this.takeShared(tie);
    const spans = tie.members.toSorted((a, b) => a.owner.init.serial + a.start - b.owner.init.serial - b.start);
    const members = spans.map((span) => {
      for (const own of this.waiting.take(span.owner, span.start, span.end)) tuples.push(own);
      return takeOut(span);
    });
    return new RootGroup(
      members,
      tuples.sort((a, b) => a.arrival - b.arrival),
      [...tie.bolts],
    );
  }

  private takeShared(tie: Tie): KeptTuples[] {
    this.ties.remove(tie);
    for (const tuples of tie.tuples) this.waiting.count(tuples, -1);
    return [...tie.tuples];
  }

  private checkLimit(roots: Roots, { route }: KeptTuples): void {
    if ((this.waiting.tallyOf(roots.init.source)?.bytes ?? 0) <= MOST_BYTES) return;
    this.services.fail(
      `${route.stream.origin.component} has emitted more than ${MOST_BYTES / MIB} MiB for roots of ${roots.origin.component} that are not finished. The host keeps tuples for state and for file sinks until the rest of their root's work has succeeded. Let the spout emit smaller pieces of work, such as lines instead of whole files.`,
    );
  }
}

/**
 * Returns the span's roots as a `Roots` object that has passed the gate, and records that the next checkpoint must
 * include them.
 */
function takeOut({ owner, start, end }: Span<Roots>): Roots {
  owner.init.source.cover(owner.init.serial + end);
  return owner.takeOut(start, end);
}

function isOrdered({ history, init }: Roots): boolean {
  return history.keepsOrder && init.source.pending.isOrdered;
}
