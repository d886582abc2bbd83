import type { Histogram } from "../../base/histogram.ts";
import type { Changes } from "../../model/run-store.ts";
import type { Emit, Entries } from "../../model/task.ts";
import type { Spout } from "../../model/topology.ts";
import { Positions } from "../commit/positions.ts";
import { addEntries } from "../commit/saved-state.ts";
import { QUEUE_THROTTLE_BYTES } from "../routing/batch-sizer.ts";
import { weightOf } from "../routing/tuples.ts";
import { Outcomes } from "../tracking/outcomes.ts";
import { RootSource } from "../tracking/root-source.ts";
import { FIRST_TRY, Roots } from "../tracking/roots.ts";
import type { WorkerParts } from "./worker.ts";

const FIRST_TRY_IN_ANY_ORDER = { ...FIRST_TRY, keepsOrder: false };

/** Some emits of a spout, with the changes of its state that go with them. */
interface Turn {
  readonly emits: Emit[];
  readonly changes: Changes;
  readonly listener: Outcomes;
}

/**
 * Turns a spout task's emits into roots. If the spout has state, its emits wait until the state changes that follow
 * them have arrived. Emits also wait while a checkpoint is emptying the whole topology.
 */
export class SpoutIntake {
  readonly source: RootSource;
  readonly positions: Positions;
  /** The outcomes for the spout's present process. */
  outcomes = new Outcomes();
  hasPosition = false;
  private readonly parts: WorkerParts;
  private readonly spout: Spout;
  private open: Turn | undefined;
  private waiting: Turn[] = [];
  private waitingBytes = 0;

  constructor(parts: WorkerParts, spout: Spout, latency: Histogram) {
    const { counts, run, slot } = parts;
    this.parts = parts;
    this.spout = spout;
    this.source = new RootSource(spout.attempts, { counts, clock: run.clock, latency, maxPending: spout.maxPending });
    this.positions = new Positions(run.parts.saved, slot, this.source);
  }

  get hasWaitingTurns(): boolean {
    return this.waiting.length > 0;
  }

  get isOverflowing(): boolean {
    return this.waitingBytes > QUEUE_THROTTLE_BYTES;
  }

  storedState(): Iterable<readonly [string, string]> {
    return this.positions.latest(this.waiting.map(({ changes }) => changes));
  }

  /** Whether an emit would be sent at once. */
  get sendsAtOnce(): boolean {
    return !this.hasPosition && !this.parts.run.settling.drainsOutside && !this.hasWaitingTurns;
  }

  /**
   * Sends an emit, or keeps it if it has to wait. Returns the receiving tasks if the emit asks for them and is sent at
   * once.
   */
  emit(emit: Emit): readonly number[] | undefined {
    if (this.sendsAtOnce) return this.send(emit, this.outcomes);
    this.turn().emits.push(emit);
    if (!this.hasPosition) this.endTurn();
    return undefined;
  }

  state(entries: Entries | undefined, more: boolean): void {
    this.hasPosition = true;
    if (!entries) return;
    addEntries(this.turn().changes, entries);
    if (!more) this.endTurn();
  }

  /**
   * Sends the emits that have been waiting, and records the positions that go with them. It does nothing while a
   * checkpoint is emptying the topology.
   */
  step(): void {
    const { settling, parts, clock, scheduler } = this.parts.run;
    if (this.waiting.length === 0 || settling.drainsOutside) return;
    this.waitingBytes = 0;
    for (const { emits, changes, listener } of this.waiting.splice(0)) {
      const firstSerial = parts.serials.next;
      for (const emit of emits) this.send(emit, listener);
      if (this.hasPosition) this.positions.add(changes, firstSerial, parts.serials.next, clock.now());
    }
    scheduler.requestStep();
  }

  /**
   * Call it when the spout's process has died. It drops the emits whose state changes never came, because the next
   * process makes them again. It also retries the failed roots that the process had not yet taken back.
   */
  abandon(): void {
    for (const { rows } of this.open?.emits ?? []) this.parts.counts.add("emitted", -rows.count);
    this.open = undefined;
    for (const roots of this.outcomes.stopListening()) this.parts.run.parts.retries.now(roots);
    this.outcomes = new Outcomes();
  }

  private turn(): Turn {
    this.open ??= { emits: [], changes: new Map(), listener: this.outcomes };
    return this.open;
  }

  private endTurn(): void {
    const turn = this.turn();
    this.open = undefined;
    if (turn.emits.length === 0 && turn.changes.size === 0) return;
    for (const { rows } of turn.emits) this.waitingBytes += weightOf(rows);
    this.waiting.push(turn);
    this.step();
  }

  private send(emit: Emit, listener: Outcomes): readonly number[] | undefined {
    const { dispatcher, failures, parts } = this.parts.run;
    const { rows, id, needTaskIds } = emit;
    const { route, refusal } = this.parts.streams.routeFor(emit);
    if (emit.replay === "none" && refusal === undefined) {
      parts.part.markUntraceable(this.spout.name);
      return dispatcher.send(route, rows, new Int32Array(rows.count), needTaskIds);
    }
    const handBack = emit.replay === "spout" && id !== undefined;
    const hasOrder = !handBack && this.spout.capabilities.input !== "requests";
    const init = { source: this.source, route, rows, serial: parts.serials.take(rows.count), id, listener, handBack };
    const roots = new Roots(init, hasOrder ? FIRST_TRY : FIRST_TRY_IN_ANY_ORDER);
    if (refusal === undefined) return dispatcher.launch(roots, needTaskIds);
    failures.refuse(roots, refusal);
    return [];
  }
}
