import type { Steps } from "../../base/steps.ts";
import type { CheckpointWriter } from "./checkpoint-writer.ts";
import type { CommitParts } from "./commit-parts.ts";
import type { Dispatcher } from "./dispatcher.ts";
import type { EpochCloser } from "./epoch-closer.ts";
import type { Settling } from "./settling.ts";

/** How long a checkpoint waits for the roots before its positions to pass the gate. It carries those that have not. */
const BARRIER_WAIT_MS = 100;
/** After a checkpoint, an early one must wait this many times as long as that checkpoint took. */
const IDLE_SPACING = 4;

/** Decides when to take a checkpoint, and takes it. docs/architecture.md describes the steps. */
export class Checkpoints {
  private readonly parts: CommitParts;
  private readonly dispatcher: Dispatcher;
  private readonly settling: Settling;
  private readonly closer: EpochCloser;
  private readonly writer: CheckpointWriter;
  private running: Steps | undefined;
  /** The state of a `whileSaved` call. */
  private pauseRequest: "none" | "waiting" | "granted" = "none";
  private dueAt: number;
  private earliestAt = 0;
  private hasSettledLastTime = true;
  private completionHasBegun = false;

  constructor(
    parts: CommitParts,
    dispatcher: Dispatcher,
    settling: Settling,
    closer: EpochCloser,
    writer: CheckpointWriter,
  ) {
    this.parts = parts;
    this.dispatcher = dispatcher;
    this.settling = settling;
    this.closer = closer;
    this.writer = writer;
    this.dueAt = parts.services.clock.now() + parts.topology.checkpointMs;
  }

  step(now: number): void {
    const { part, participants, gate, services } = this.parts;
    if (part.hasState) for (const watermark of participants.watermarks) watermark.step(now, gate.isClosed);
    if (!this.running && this.writer.needsFirstLengths) this.running = this.storeFirstLengths();
    else this.passGate();
    if (!this.running && this.isDue()) this.running = this.checkpoint(now);
    if (this.running?.next().done) {
      this.running = undefined;
      services.scheduler.requestStep();
    }
  }

  passGate(): void {
    // While a checkpoint waits for the bolts outside to empty, the gate must pass roots even into a full epoch.
    // Otherwise those bolts could never empty.
    this.dispatcher.passGate(this.settling.drainsOutside);
  }

  /**
   * Returns true if everything that can be stored has been stored. Otherwise it returns false, and asks for a
   * checkpoint as soon as possible.
   */
  catchUp(): boolean {
    const { epoch, early, services } = this.parts;
    if (this.running) return false;
    if (!this.hasWork()) return true;
    // The bolts that hold tuples here keep them until a `finish`, so a checkpoint would wait for them for ever.
    if (this.blockingHolders().length > 0 || (early.areWaiting && !epoch.mustRollBack)) return !epoch.owesTuples;
    this.dueAt = 0;
    services.scheduler.requestStep();
    return false;
  }

  /**
   * Records in the store that the run has completed. Call it in each step until it returns true, which means that the
   * write is done.
   */
  recordCompletion(): boolean {
    if (this.completionHasBegun) return !this.running;
    this.completionHasBegun = true;
    this.running = this.writer.storeCompletion();
    this.parts.services.scheduler.requestStep();
    return false;
  }

  /** Runs `action` just after the next checkpoint, while all state is saved and the gate is still closed. */
  *whileSaved(action: () => Steps): Steps {
    this.pauseRequest = "waiting";
    this.dueAt = 0;
    this.parts.services.scheduler.requestStep();
    while (this.pauseRequest === "waiting") yield;
    try {
      yield* action();
    } finally {
      this.pauseRequest = "none";
    }
  }

  /**
   * Whether a checkpoint must wait until the bolts outside are empty. If some tuples cannot be traced to their roots,
   * that is the only way to know that all effects of a root have reached the gate.
   */
  private get mustDrainOutside(): boolean {
    const { part } = this.parts;
    return part.hasUntraceableInput && (part.hasState || (this.writer.isDurable && this.parts.rewindsFiles));
  }

  /** Whether a spout is at its `max_pending` with roots that have all passed the gate. */
  private get isAnySpoutWaiting(): boolean {
    return this.parts.participants.spouts.some(({ source }) => source.room <= 0 && source.pending.isEmpty);
  }

  private blockingHolders(): ReturnType<Settling["holders"]> {
    return this.parts.part.hasState ? this.settling.holders(this.mustDrainOutside ? "all" : "protected") : [];
  }

  private isDue(): boolean {
    const { participants } = this.parts;
    const { scheduler } = this.parts.services;
    if (scheduler.reachedOrWake(this.dueAt)) return this.hasWork();
    if (!this.isWantedEarly() || this.blockingHolders().length > 0) return false;
    // If the only spouts with more to give are waiting for this checkpoint, putting it off would gain nothing.
    const isOnlyWaiting =
      this.hasSettledLastTime && this.isAnySpoutWaiting && participants.spouts.every(({ isQuiet }) => isQuiet);
    return isOnlyWaiting || scheduler.reachedOrWake(this.earliestAt);
  }

  /**
   * Whether a checkpoint is wanted before it is due: either the flow cannot go on without one, or the topology is idle
   * and has something to store.
   */
  private isWantedEarly(): boolean {
    const { epoch, early, part, participants } = this.parts;
    if (this.parts.epochMustEnd || epoch.hasBacklog || early.areOutOfOrder) return true;
    if (early.areWaiting && !epoch.mustRollBack) return false;
    if (this.writer.hasLetters && !this.writer.isDurable && !part.hasState) return true;
    if (!part.hasState && !epoch.hasUnconfirmed && !this.writer.hasLetters) return false;
    if (this.isAnySpoutWaiting) return this.hasWork();
    return participants.spouts.every(({ isQuiet }) => isQuiet) && !this.settling.isBusy("all") && this.hasWork();
  }

  private hasWork(): boolean {
    const { epoch, gate, participants } = this.parts;
    return (
      epoch.isUsed ||
      epoch.hasLostState ||
      epoch.hasBacklog ||
      epoch.hasUnconfirmed ||
      gate.hasReadyRetries ||
      this.pauseRequest === "waiting" ||
      this.writer.hasLetters ||
      this.writer.isBehind ||
      participants.bolts.some(({ state }) => state.isUnsaved) ||
      this.closer.isWatermarkBehind()
    );
  }

  private *storeFirstLengths(): Steps {
    this.parts.gate.setClosed(true);
    yield* this.writer.storeFirstLengths();
    this.parts.gate.setClosed(false);
  }

  private *checkpoint(startedAt: number): Steps {
    const { gate, epoch, serials, participants, topology, services } = this.parts;
    const hasDrained = yield* this.stopInput();
    gate.setClosed(true);
    for (const { positions } of participants.spouts) positions.seal();
    const closedAtSerial = serials.next;
    const hasSettled = hasDrained && (yield* this.settling.settleBriefly("protected")) && this.closer.prepare();
    if (hasSettled) {
      yield* this.closer.close();
      yield* this.writer.store(closedAtSerial);
      epoch.confirm();
      if (this.pauseRequest === "waiting") this.pauseRequest = "granted";
      while (this.pauseRequest === "granted") yield;
    }
    // A bolt that settles its tuples on ticks is empty only just after a tick, so a checkpoint that was put off is
    // tried again at the next tick.
    const nextTickAt = Math.min(...this.blockingHolders().map((task) => task.nextTickAt));
    gate.setClosed(false);
    this.settling.setDrainsOutside(false);
    const now = services.clock.now();
    this.hasSettledLastTime = hasSettled;
    this.dueAt = hasSettled || nextTickAt === Infinity ? now + topology.checkpointMs : nextTickAt;
    this.earliestAt = now + Math.min(topology.checkpointMs, (now - startedAt) * IDLE_SPACING);
  }

  /**
   * Prepares for closing the gate. It waits for the roots before the spouts' next positions to pass, or, where needed,
   * for all bolts to empty. Returns false if the checkpoint has to be put off.
   */
  private *stopInput(): Steps<boolean> {
    const { gate, part, participants, serials, services } = this.parts;
    if (!part.isEmpty && this.writer.isDurable && !this.mustDrainOutside) {
      for (const { positions } of participants.spouts) positions.seal();
      const barriers = [...this.writer.barriers()];
      const deadline = services.clock.now() + BARRIER_WAIT_MS;
      gate.setBarriers(new Map(barriers));
      const isPassing = () => barriers.some(([{ pending }, serial]) => pending.hasFirstTryBelow(serial));
      while (isPassing() && !services.scheduler.reachedOrWake(deadline)) yield;
      gate.setBarriers(undefined);
    }
    if (!this.mustDrainOutside) return true;
    this.settling.setDrainsOutside(true);
    services.scheduler.requestStep();
    const hasDrained = yield* this.settling.settleBriefly("all");
    if (hasDrained) for (const { source } of participants.spouts) source.cover(serials.next);
    // Without state, a checkpoint that may repeat some output after a crash is better than none.
    return hasDrained || !part.hasState;
  }
}
