import type { Steps } from "../../base/steps.ts";
import type { Checkpoint, Progress, RunStore } from "../../model/run-store.ts";
import type { Recovery } from "../failure/recovery.ts";
import type { Crew } from "../run/crew.ts";
import type { RunContext } from "../run/run-context.ts";
import type { BoltWorker } from "../tasks/bolt-worker.ts";
import { Roots } from "../tracking/roots.ts";
import { progressOf } from "./progress.ts";
import type { Round } from "./round.ts";
import { flushHolders } from "./settling.ts";

/** How long a checkpoint waits for a bolt that holds tuples, before it is put off. */
const HOLDER_WAIT_MS = 100;
/** After a checkpoint, an idle topology waits this many times its length before the next. */
const IDLE_SPACING = 4;

export interface CheckpointParts {
  readonly run: RunContext;
  readonly crew: Crew;
  readonly recovery: Recovery;
  readonly store: RunStore;
  readonly intervalMs: number;
  readonly incremental: boolean;
}

/** Decides when to take a checkpoint, and takes it. docs/architecture.md tells the story. */
export class Checkpoints {
  /** The input has run out, and the run will finish rather than stop. */
  completing = false;
  private readonly parts: CheckpointParts;
  private readonly run: RunContext;
  private readonly round: Round;
  private guest: "none" | "waiting" | "in" = "none";
  private running: Steps | undefined;
  private completionBegun = false;
  private dueAt: number;
  private idleDueAt = 0;
  private carriedBefore: boolean;
  /** That of the last checkpoint on disk. */
  private storedProgress: Progress | undefined;

  constructor(parts: CheckpointParts) {
    this.parts = parts;
    this.run = parts.run;
    this.round = parts.run.round;

    this.dueAt = parts.run.clock.now() + parts.intervalMs;
    this.storedProgress = parts.store.resumed?.progress;
    this.carriedBefore = (parts.store.resumed?.carried.length ?? 0) > 0;
  }

  get progress(): Progress {
    return progressOf(this.parts.crew, this.round.active, this.parts.store.resumed?.progress);
  }

  /** Whether all is saved that can be. If not, a checkpoint is taken as soon as possible. */
  catchUp(): boolean {
    if (this.running) return false;
    if (!this.round.active) {
      if ((this.completing && !this.parts.incremental) || !this.hasPositions()) return true;
    } else if (!this.hasWork()) return true;
    // Holders that have had their grace keep their tuples for a `finish`, so waiting for them would never end.
    else if (this.holders().length > 0) return !this.round.owesTuples;
    this.dueAt = 0;
    this.run.alarm.poke();
    return false;
  }

  /**
   * Ends an incremental run: its checkpoint keeps the state from before `finish`, and takes the sinks' final lengths.
   * Returns false while that is under way.
   */
  recordCompletion(): boolean {
    if (this.completionBegun || !this.parts.incremental || !this.storedProgress) return !this.running;
    this.completionBegun = true;
    this.running = this.storeSinks({ ...this.storedProgress, worked: [], completed: true });
    this.run.alarm.poke();
    return false;
  }

  /** Runs `action` just after the next checkpoint, while all state is saved and nothing moves. */
  *whileSaved(action: () => Steps): Steps {
    this.guest = "waiting";
    this.dueAt = 0;
    this.run.alarm.poke();
    while (this.guest === "waiting") yield;
    try {
      yield* action();
    } finally {
      this.guest = "none";
    }
  }

  step(now: number): void {
    if (this.round.active) for (const { clock } of this.parts.crew.eventClocks) clock.step(now, this.round.paused);
    if (!this.running && this.isDue()) this.running = this.round.active ? this.checkpoint(now) : this.savePositions();
    if (this.running?.next().done) {
      this.running = undefined;
      this.run.alarm.poke();
    }
  }

  private get bolts(): readonly BoltWorker[] {
    return this.parts.crew.bolts;
  }

  private isDue(): boolean {
    const { alarm } = this.run;
    if (!this.round.active)
      return this.parts.recovery.replayed.awaitCommit || (this.hasPositions() && alarm.reached(this.dueAt));
    if (!this.hasWork()) return false;
    if (alarm.reached(this.dueAt)) return true;
    const { spouts } = this.parts.crew;
    const pressing = this.round.stateLost || this.round.full || this.round.backlog.length > 0;
    const idle = () => spouts.every((spout) => spout.quiet) && !this.bolts.some((worker) => worker.busy);
    return (pressing || idle()) && this.holders().length === 0 && alarm.reached(this.idleDueAt);
  }

  private sinksMoved(): boolean {
    return (
      this.bolts.some((worker) => worker.isSink && worker.traits?.durable && worker.state.dirty) && this.isDurable()
    );
  }

  private hasPositions(): boolean {
    return this.parts.crew.spouts.some(({ positions }) => positions.canSave(this.round.active));
  }

  private hasWork(): boolean {
    const { round, bolts } = this;
    if (round.used || round.stateLost || round.backlog.length > 0 || this.parts.recovery.awaitsCheckpoint) return true;
    if (
      this.guest === "waiting" ||
      this.hasPositions() ||
      this.sinksMoved() ||
      bolts.some((worker) => worker.state.unsaved)
    )
      return true;
    return this.parts.crew.eventClocks.some(({ clock, workers }) => clock.isBehind && this.mayRunHooks(workers));
  }

  /** While no bolt uses state, nothing has to stop: the spouts' positions simply trail their roots. */
  private *savePositions(): Steps {
    const { crew, recovery, intervalMs } = this.parts;
    this.dueAt = this.run.clock.now() + intervalMs;
    for (const spout of crew.spouts) spout.positions.save(false);
    // Taken before the sinks report their lengths, which must include what came of these.
    const processedLetters = recovery.replayed.takeProcessed();
    if (!this.run.saved.changed && processedLetters.length === 0) return;
    const progress = this.progress;
    // A file may be cut back to its length only if the input of what came after will be read again.
    for (const sink of yield* this.askSinks()) {
      if (this.parts.store.rereadsInput) sink.saveState();
      else sink.state.forget();
    }
    yield* this.commit(progress, processedLetters);
  }

  private *checkpoint(startedAt: number): Steps {
    const { round } = this;
    const { recovery, crew, intervalMs } = this.parts;
    round.paused = true;
    const settled = yield* this.settleBriefly();
    if (settled) {
      yield* this.conclude();
      round.backlog = recovery.takeDue();
      if (round.backlog.length > 0) yield* this.conclude();
      while (this.advanceWatermarks()) yield* this.conclude();
      yield* this.deliverWithheld();
      if (this.sinksMoved()) for (const sink of yield* this.askSinks()) sink.saveState();
      for (const spout of crew.spouts) spout.positions.save(true);
      round.confirmLetters();
      yield* this.commit(this.progress, recovery.replayed.takeProcessed());
      round.confirm();
      if (this.guest === "waiting") this.guest = "in";
      while (this.guest === "in") yield;
    }
    round.paused = false;
    for (const roots of round.postponed.splice(0)) recovery.launch(roots);
    const now = this.run.clock.now();
    // A bolt that settles on its ticks is empty only just after one.
    const nextTick = Math.min(...this.holders().map((worker) => worker.schedule.tickAt));
    this.dueAt = settled || nextTick === Infinity ? now + intervalMs : nextTick;
    this.idleDueAt = now + Math.min(intervalMs, (now - startedAt) * IDLE_SPACING);
  }

  /** Returns false if a bolt keeps holding tuples. */
  private *settleBriefly(): Steps<boolean> {
    for (;;) {
      flushHolders(this.parts.crew);
      const holders = this.holders();
      const now = this.run.clock.now();
      if (!this.bolts.some((worker) => worker.busy) && !holders.some((worker) => worker.schedule.tickAt <= now)) {
        if (holders.length === 0) return true;
        if (holders.every((worker) => this.run.alarm.reached(worker.workedAt + HOLDER_WAIT_MS))) return false;
      }
      yield;
    }
  }

  private *settle(): Steps {
    for (;;) {
      flushHolders(this.parts.crew);
      if (!this.bolts.some((worker) => worker.busy) && this.holders().length === 0) return;
      yield;
    }
  }

  private holders(): BoltWorker[] {
    return this.bolts.filter((worker) => worker.holding && worker.expectedToAck);
  }

  /** Saves the round or rolls it back, then does the same with the backlog, in pieces small enough to pass. */
  private *conclude(): Steps {
    const { round } = this;
    let pieceSize = Infinity;
    let sent = Infinity;
    for (;;) {
      yield* this.settle();
      this.parts.recovery.judgeUntracked(sent === 1);
      if (!round.spoiled && (yield* this.gatherChanges())) {
        this.save();
        pieceSize *= 2;
      } else {
        pieceSize = Math.ceil(sent / Math.max(2, 2 * round.failures));
        yield* this.rollBack();
      }
      if (round.backlog.length === 0) return;
      sent = yield* this.sendAll(takeFirst(round, pieceSize));
    }
  }

  /** Returns false if a task was lost meanwhile. */
  private *gatherChanges(): Steps<boolean> {
    for (const worker of this.bolts) if (worker.state.unsaved) worker.askForChanges();
    yield* this.settle();
    return !this.round.spoiled;
  }

  private save(): void {
    for (const worker of this.bolts) worker.saveState();
    for (const { clock } of this.parts.crew.eventClocks) clock.save();
    this.round.save();
  }

  private *rollBack(): Steps {
    for (const worker of this.bolts) worker.rollBackState();
    for (const { clock } of this.parts.crew.eventClocks) clock.rollBack();
    if (this.round.incomplete)
      this.run.report.lost("a rollback undid untracked tuples from before any bolt used state; use state in prepare");
    this.round.rollBack();
    yield* this.settle();
  }

  /** Returns how many roots that was. */
  private *sendAll(list: readonly Roots[]): Steps<number> {
    let sent = 0;
    for (const roots of list) {
      while (roots.init.outlet.room === 0) yield;
      sent += roots.open;
      this.parts.recovery.launch(roots);
      this.run.alarm.poke();
    }
    return sent;
  }

  private advanceWatermarks(): boolean {
    const { crew, recovery } = this.parts;
    let moved = false;
    const oldest = () => Math.min(recovery.oldestSerial, ...crew.spouts.map((spout) => spout.oldestToReplay));
    for (const { clock, workers } of crew.eventClocks) {
      const time = this.mayRunHooks(workers) ? clock.advance(this.run.serials.next, oldest()) : undefined;
      if (time === undefined) continue;
      for (const worker of workers) worker.advanceTo(time);
      moved = true;
    }
    return moved;
  }

  private mayRunHooks(workers: readonly BoltWorker[]): boolean {
    return workers.every(
      (worker) =>
        worker.phase === "ready" && worker.finishing === "not yet" && this.run.alarm.reached(worker.schedule.hooksFrom),
    );
  }

  private *deliverWithheld(): Steps {
    const { crew } = this.parts;
    const withheld = this.round.takeWithheld();
    if (withheld.length === 0) return;
    if (!this.storedProgress && this.isDurable()) yield* this.noteSinksAtStart();
    const { serials } = this.run;
    yield* this.sendAll(
      withheld.map(
        ({ origin, inbox, rows }) =>
          new Roots({ ...crew.pathTo(origin, inbox), rows, serial: serials.take(rows.count) }),
      ),
    );
    yield* this.settle();
  }

  /** Before their first write, so that a run that is killed before its first checkpoint leaves nothing twice. */
  private *noteSinksAtStart(): Steps {
    if (this.bolts.some((worker) => worker.isSink && worker.traits?.durable))
      yield* this.storeSinks({ ...this.progress, worked: [], eventTime: [] });
  }

  private *storeSinks(progress: Progress): Steps {
    const changes = new Map((yield* this.askSinks()).map(({ state }) => state.takeReported()));
    yield* this.store({ progress, changes, carried: [] }, [], false);
  }

  /** Each syncs its file and reports its length, so that a resumed run can cut off what came after. */
  private *askSinks(): Steps<BoltWorker[]> {
    const sinks = this.bolts.filter((worker) => worker.isSink && worker.traits?.durable);
    for (const sink of sinks) sink.askForChanges();
    while (sinks.some((sink) => sink.owesChanges)) yield;
    return sinks;
  }

  /** A run that is killed after a `finish` has begun goes back to the checkpoint before it. */
  private isDurable(): boolean {
    const { keepsCheckpoints, disposable } = this.parts.store;
    return (
      keepsCheckpoints &&
      !this.completionBegun &&
      !(this.completing && disposable) &&
      this.bolts.every((worker) => worker.finishing === "not yet")
    );
  }

  private *commit(progress: Progress, processedLetters: readonly number[]): Steps {
    const { recovery } = this.parts;
    const { saved } = this.run;
    const carried = progress.transactional ? recovery.carried() : [];
    const durable = this.isDurable() && (saved.changed || carried.length > 0 || this.carriedBefore);
    yield* this.store(
      durable ? { progress, changes: saved.beginCommit(), carried } : undefined,
      processedLetters,
      true,
    );
    if (!durable) return;
    saved.endCommit();
    this.carriedBefore = carried.length > 0;
  }

  private *store(
    checkpoint: Checkpoint | undefined,
    processedLetters: readonly number[],
    withDeadLetters: boolean,
  ): Steps {
    const { recovery } = this.parts;
    while (recovery.storing) yield;
    recovery.store(checkpoint, processedLetters, withDeadLetters);
    while (recovery.storing) yield;
    this.storedProgress = checkpoint?.progress ?? this.storedProgress;
  }
}

/** Takes the first `count` roots of the backlog. */
function takeFirst(round: Round, count: number): Roots[] {
  const { backlog } = round;
  let runs = 0;
  let left = count;
  while (runs < backlog.length && backlog[runs].open <= left) left -= backlog[runs++].open;
  const taken = backlog.splice(0, runs);
  if (left > 0 && backlog.length > 0) {
    const [first, rest] = backlog[0].cut(left);
    taken.push(first);
    backlog[0] = rest;
  }
  return taken;
}
