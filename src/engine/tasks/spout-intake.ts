import type { Histogram } from "../../base/histogram.ts";
import type { Changes } from "../../model/run-store.ts";
import type { Emit, Entries } from "../../model/task.ts";
import type { Spout } from "../../model/topology.ts";
import { byteSize } from "../../values/rows.ts";
import { type Mark, Positions } from "../commit/positions.ts";
import { addEntries } from "../commit/saved-state.ts";
import { QUEUE_THROTTLE_BYTES, weight } from "../limits.ts";
import { Outcomes, RootSource, Roots } from "../tracking/roots.ts";
import type { WorkerParts } from "./worker.ts";

/** Emits, with the spout's changes of state that go with them. */
interface Turn {
  readonly emits: { readonly emit: Emit; readonly handBack: boolean }[];
  readonly changes: Changes;
  readonly listener: Outcomes;
}

/** Makes roots of a spout task's emits: only together with its state, and not while a checkpoint is under way. */
export class SpoutIntake {
  readonly source: RootSource;
  readonly positions: Positions;
  outcomes = new Outcomes();
  stateful = false;
  private readonly parts: WorkerParts;
  private open: Turn | undefined;
  private waiting: Turn[] = [];
  private waitingBytes = 0;

  constructor(parts: WorkerParts, spout: Spout, latency: Histogram) {
    this.parts = parts;
    this.source = new RootSource(spout.attempts, parts.counts, spout.maxPending, { clock: parts.run.clock, latency });
    this.positions = new Positions(parts.run.saved, parts.slot);
  }

  get backedUp(): boolean {
    return this.waiting.length > 0;
  }

  get overflowing(): boolean {
    return this.waitingBytes > QUEUE_THROTTLE_BYTES;
  }

  storedState(): Iterable<readonly [string, string]> {
    return this.positions.latest(this.waiting.map(({ changes }) => changes));
  }

  emit(emit: Emit, handBack: boolean): readonly number[] | undefined {
    if (!this.stateful && !this.mustWait) return this.accept(emit, handBack, this.outcomes, undefined);
    this.turn().emits.push({ emit, handBack });
    if (!this.stateful) this.endTurn();
    if (!emit.needTaskIds) return undefined;
    const { outlet, refusal } = this.parts.outlets.admit(emit);
    return refusal === undefined ? outlet.preview(emit.rows) : [];
  }

  state(entries: Entries | undefined, more: boolean): void {
    this.stateful = true;
    if (!entries) return;
    addEntries(this.turn().changes, entries);
    if (!more) this.endTurn();
  }

  /** Takes the turns that waited. */
  step(): void {
    if (this.waiting.length === 0 || this.parts.run.round.paused) return;
    this.waitingBytes = 0;
    for (const { emits, changes, listener } of this.waiting.splice(0)) {
      const mark =
        changes.size > 0 || (this.stateful && emits.length > 0)
          ? this.positions.mark(changes, this.parts.run.clock.now())
          : undefined;
      for (const { emit, handBack } of emits) this.accept(emit, handBack, listener, mark);
    }
    this.parts.run.alarm.poke();
  }

  /** The process has died. Emits whose state never came will be made again by the next. */
  abandon(): void {
    for (const { emit } of this.open?.emits ?? []) this.parts.counts.emitted -= emit.rows.count;
    this.open = undefined;
    this.outcomes.gone = true;
    this.outcomes.takesBack = false;
    for (const roots of this.outcomes.handedBack.drain()) this.parts.recovery.resume(roots);
    this.outcomes = new Outcomes();
  }

  private get mustWait(): boolean {
    return this.parts.run.round.paused || this.backedUp;
  }

  private turn(): Turn {
    this.open ??= { emits: [], changes: new Map(), listener: this.outcomes };
    return this.open;
  }

  private endTurn(): void {
    const turn = this.turn();
    this.open = undefined;
    if (turn.emits.length === 0 && turn.changes.size === 0) return;
    for (const { emit } of turn.emits) this.waitingBytes += weight(byteSize(emit.rows), emit.rows.count);
    this.waiting.push(turn);
    this.step();
  }

  private accept(
    emit: Emit,
    handBack: boolean,
    listener: Outcomes,
    mark: Mark | undefined,
  ): readonly number[] | undefined {
    const { recovery, outlets, component, taskId, run } = this.parts;
    const { rows, directTask, id, needTaskIds } = emit;
    const { outlet, refusal } = outlets.admit(emit);
    const untracked = emit.replay === "none";
    const serial = run.serials.take(rows.count);
    const roots = new Roots({
      source: this.source,
      outlet,
      rows,
      serial,
      directTask,
      id,
      listener,
      handBack,
      untracked,
      mark,
    });
    if (refusal === undefined) return recovery.launch(roots, needTaskIds);
    recovery.refuse(roots, { reason: "refused", component: component.name, task: taskId, error: refusal });
    return [];
  }
}
