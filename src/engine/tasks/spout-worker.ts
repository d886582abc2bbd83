import { backoff } from "../../base/backoff.ts";
import { nextMultiple } from "../../base/clock.ts";
import { neverRepeats } from "../../model/capabilities.ts";
import { CRASHES_IN_A_ROW } from "../../model/limits.ts";
import type { Answer, Emit, Entries, Request } from "../../model/task.ts";
import type { Spout } from "../../model/topology.ts";
import type { SpoutParticipant } from "../commit/participants.ts";
import type { Positions } from "../commit/positions.ts";
import { OUTAGE_SUPPLY } from "../failure/circuit-breaker.ts";
import { spoutBatchSize } from "../routing/batch-sizer.ts";
import type { RootSource } from "../tracking/root-source.ts";
import { SpoutBacklog } from "./spout-backlog.ts";
import { SpoutIntake } from "./spout-intake.ts";
import { RESTART_BACKOFF_MS, type Unanswered, Worker, type WorkerParts } from "./worker.ts";

/** A spout with nothing to give is asked again after a twentieth of the time that it has been idle, within these bounds. */
const POLL_MS = [1, 250] as const;
/** A spout that cannot tell whether its source has more has caught up when it has given nothing for this long. */
const CAUGHT_UP_MS = 1000;

/** How much the engine wants from a spout. `slowed` is for an outage, and an `inactive` spout is also sent `deactivate`. */
export type Demand = "full" | "slowed" | "none" | "inactive";

/** One spout task. It is asked for tuples as far as there is room for them, and is told their outcomes. */
export class SpoutWorker extends Worker implements SpoutParticipant {
  readonly spout: Spout;
  readonly source: RootSource;
  readonly positions: Positions;
  hasEmitted = false;
  /** The task had emitted when it died and keeps no position, so its next process may repeat or skip tuples. */
  hasStartedOver = false;
  /** Since when it has had nothing to give and nothing unfinished. */
  idleSince = 0;
  private readonly intake: SpoutIntake;
  private readonly backlog: SpoutBacklog;
  private demand: Demand = "inactive";
  private isActive = false;
  /** The task is sent nothing, so that its state stands still for the process that replaces it. */
  private isFrozen = false;
  private isDone = false;
  private isStopping = false;
  private isInterrupted = false;
  /** Its last answer to `next` came with tuples. */
  private isGiving = false;
  /** How many tuples its unanswered `next` requests ask for. */
  private asked = 0;
  private emittedInTurn = 0;
  private emittedAt = 0;
  /** When the last `next` that gave nothing was sent. */
  private emptyTurnAt = -Infinity;
  private hadOpenRoots = false;
  private askAt = 0;
  private errorsInARow = 0;
  /** The lowest serial of the roots that it has taken back since it was last asked for tuples. */
  private oldestTakenBack = Infinity;

  constructor(parts: WorkerParts, spout: Spout) {
    super(parts);
    this.spout = spout;
    this.intake = new SpoutIntake(parts, spout, this.latency);
    this.source = this.intake.source;
    this.positions = this.intake.positions;
    this.backlog = new SpoutBacklog(this.source);
  }

  get hasPosition(): boolean {
    return this.intake.hasPosition;
  }

  get isQuiet(): boolean {
    return this.isHeldBack || this.isExhausted || this.isWaiting || !this.isGiving;
  }

  /** The host is not asking it for tuples, so its silence says nothing about its source. */
  get isHeldBack(): boolean {
    return !this.isActive || this.demand === "none" || this.isCapped;
  }

  /** Whether the task will give no more, unless a root is handed back to it. */
  get isExhausted(): boolean {
    const hasNoMore = (this.isDone && !this.intake.outcomes.hasHandedBack) || this.isStopping;
    return hasNoMore && this.asked === 0 && !this.intake.hasWaitingTurns;
  }

  /** Its source has ended. A spout that was only stopped is exhausted, but not finished. */
  get isFinished(): boolean {
    return this.isDone && this.isExhausted;
  }

  /**
   * Whether the task may give no more roots for now, because it has reached its limit of unfinished roots or of tuples
   * at the gate.
   */
  get isCapped(): boolean {
    return !this.isExhausted && (this.source.room <= 0 || this.run.parts.gate.isFullFor(this.source));
  }

  /** See `SpoutBacklog.oldestSerial`. */
  get backlogSerial(): number {
    return this.backlog.oldestSerial;
  }

  /**
   * Whether some records that the spout's source already had when the run began have yet to pass the gate. It is false
   * for a spout that cannot tell.
   */
  get hasFirstBacklog(): boolean {
    return this.reportsBacklog && !this.backlog.hasPassedFirst;
  }

  private get reportsBacklog(): boolean {
    return this.spout.capabilities.input !== "live" && this.task?.quietMs !== undefined;
  }

  get oldestToReplay(): number {
    return this.isExhausted ? Infinity : this.oldestTakenBack;
  }

  get isBusy(): boolean {
    if (this.intake.hasWaitingTurns) return true;
    if (this.phase === "closed") return false;
    const mustDeactivate = (this.isStopping || this.isSuspended) && this.isActive;
    return this.phase !== "ready" || this.unanswered.length > 0 || !this.intake.outcomes.isEmpty || mustDeactivate;
  }

  /** Whether the spout has shown, at `time` or later, that it has nothing to give. */
  hadNothingAt(time: number): boolean {
    return this.isExhausted || this.isWaiting || this.emptyTurnAt >= time;
  }

  /**
   * Whether the spout's source has had nothing new for `ms`. It is always true for a task that is exhausted or does not
   * report `quietMs`.
   */
  sourceWasQuietFor(ms: number): boolean {
    return this.isExhausted || (this.task?.quietMs ?? Infinity) >= ms;
  }

  /** Whether it has given all that its source has for now. */
  hasCaughtUp(): boolean {
    const quietMs = this.task?.quietMs;
    if (this.isExhausted) return true;
    if (!this.isActive || this.intake.hasWaitingTurns) return false;
    if (quietMs !== undefined) return quietMs > 0 && this.hadNothingAt(this.emittedAt);
    const time = this.emittedAt + CAUGHT_UP_MS;
    return this.run.scheduler.reachedOrWake(time) && this.hadNothingAt(time);
  }

  setFrozen(isFrozen: boolean): void {
    this.isFrozen = isFrozen;
  }

  stop(): void {
    this.isStopping = true;
    // A stopped spout is not asked for tuples again, so it could not replay failed roots. The host retries them
    // instead.
    this.intake.outcomes.stopHandingBack();
    if (this.phase === "down" || this.phase === "starting") this.close();
  }

  step(now: number, demand: Demand): void {
    this.demand = demand;
    this.intake.step();
    // A stopped spout does not count as caught up. It gives no more, but the next run will read the rest of its
    // backlog.
    if (this.backlog.caughtUpAt === undefined && !this.isStopping && this.reportsBacklog && this.hasCaughtUp())
      this.backlog.caughtUpAt = this.run.parts.serials.next;
    // Roots that were open at the last step stayed open until now, however long ago that step was.
    if (this.hadOpenRoots || this.source.open > 0 || this.phase !== "ready") this.idleSince = now;
    this.hadOpenRoots = this.source.open > 0;
    if (this.phase !== "ready" || this.isFrozen) return;
    const isWanted = !this.isStopping && !this.isSuspended && demand !== "inactive";
    if (!isWanted) this.idleSince = now;
    if (this.isActive !== isWanted) {
      this.isActive = isWanted;
      this.idleSince = this.emittedAt = now;
      this.send({ command: isWanted ? "activate" : "deactivate" });
    }
    if (!this.isWaiting) this.isInterrupted = false;
    else if (!this.isInterrupted && (!isWanted || this.intake.outcomes.hasFails)) {
      this.isInterrupted = true;
      this.task?.interrupt();
    }
    if (this.unanswered.length < 3) this.tellOutcomes();
    if (this.isActive && !this.isDone) this.ask(now, demand);
  }

  protected override get isNeeded(): boolean {
    return !this.isDone && !this.isStopping;
  }

  protected override onReady(now: number): void {
    this.askAt = now;
  }

  protected override get isOverflowing(): boolean {
    return super.isOverflowing || this.intake.isOverflowing;
  }

  protected override storedState(): Iterable<readonly [string, string]> {
    return this.intake.storedState();
  }

  protected override onState(entries: Entries | undefined, more: boolean): void {
    this.intake.state(entries, more);
  }

  protected override onEmit(emit: Emit): readonly number[] | undefined {
    this.hasEmitted = true;
    this.emittedInTurn += emit.rows.count;
    this.idleSince = this.emittedAt = this.run.clock.now();
    const preview = emit.needTaskIds && !this.intake.sendsAtOnce ? this.previewEmit(emit) : undefined;
    return this.intake.emit(emit) ?? preview;
  }

  protected override onAnswer({ request, sentAt }: Unanswered, answer: Answer): void {
    this.isInterrupted = false;
    if (answer.error !== undefined)
      this.reportRaisedHook(request.command === "next" ? "next_tuple" : request.command, answer.error);
    if (answer.loss !== undefined) this.run.faults.lost(`${this.spout.name} ${answer.loss}`);
    if (request.command === "next") this.endTurn(request.count, sentAt, answer);
    else if (request.command === "fail") {
      this.oldestTakenBack = Math.min(this.oldestTakenBack, this.intake.outcomes.confirmFails(request.ids));
      // The failed roots that were handed back now exist only in the spout's latest state, so the next checkpoint must
      // include that state.
      this.source.cover(this.run.parts.serials.take(1) + 1);
    }
  }

  protected override onDeath(): boolean {
    this.intake.abandon();
    this.isActive = false;
    this.asked = this.emittedInTurn = 0;
    if (this.isNeeded && this.hasEmitted && !this.hasPosition && !neverRepeats(this.spout.capabilities))
      this.hasStartedOver = true;
    return false;
  }

  protected override hangAdvice(command: Request["command"]): string {
    return command === "next"
      ? 'in next_tuple. Return when there is nothing to emit, wrap a blocking read in `waiting`, or raise "liveness"'
      : `after "${command}", which a spout must answer with a sync. Raise "liveness" if it needs longer`;
  }

  private endTurn(count: number, sentAt: number, { error, done, behind }: Answer): void {
    const now = this.run.clock.now();
    // Emits that are still waiting have no serials yet, so a backlog cannot end with them.
    const isBehind = behind === true || (this.intake.hasWaitingTurns && this.backlogSerial < Infinity);
    this.backlog.recordTurn(isBehind, this.run.parts.serials.next);
    if (!this.intake.hasWaitingTurns) this.oldestTakenBack = Infinity;
    this.asked -= count;
    this.isGiving = this.emittedInTurn > 0 && error === undefined;
    if (this.emittedInTurn > 0) this.forgetCrashes();
    else this.emptyTurnAt = sentAt;
    if (this.emittedInTurn > 0 || error === undefined) this.errorsInARow = 0;
    this.emittedInTurn = 0;
    // A spout that has yet to hear of a failure may have more to give after that.
    if (done && !this.unanswered.toArray().some(({ request }) => request.command === "fail")) this.isDone = true;
    if (error !== undefined) this.backOff(now, error);
    else if (!this.isGiving) this.askAt = Math.max(this.askAt, nextPoll(now, now - this.emittedAt));
  }

  private tellOutcomes(): void {
    const { outcomes } = this.intake;
    if (outcomes.isEmpty) return;
    const { ids, setAside } = outcomes.takeAcks();
    if (ids.length > 0)
      this.send({ command: "ack", ids, ...(this.spout.capabilities.input === "requests" && { setAside }) });
    if (!outcomes.hasFails) return;
    this.isDone = false;
    this.send({ command: "fail", ids: outcomes.takeFails() });
  }

  private ask(now: number, demand: Demand): void {
    const room = this.isCapped ? 0 : Math.min(this.room, this.source.room);
    if ((demand === "none" && this.isGiving) || (room <= 0 && this.asked === 0)) this.idleSince = now;
    const size = spoutBatchSize(room, this.asked, this.isGiving && demand === "full");
    if (demand === "none" || size === 0 || this.unanswered.length >= 4) return;
    if (!this.run.scheduler.reachedOrWake(this.askAt)) return;
    const count = demand === "slowed" ? Math.min(size, OUTAGE_SUPPLY.tuples) : size;
    if (demand === "slowed") this.askAt = now + OUTAGE_SUPPLY.everyMs;
    this.asked += count;
    this.send({ command: "next", count });
  }

  private backOff(now: number, traceback: string): void {
    this.askAt = now + backoff(RESTART_BACKOFF_MS, this.errorsInARow++);
    if (this.errorsInARow >= CRASHES_IN_A_ROW) {
      this.run.fail(`${this.label} raised in next_tuple ${CRASHES_IN_A_ROW} times in a row:\n${traceback}`);
    }
  }
}

function nextPoll(now: number, idleMs: number): number {
  const [shortest, longest] = POLL_MS;
  const waitMs = Math.max(shortest, idleMs / 20);
  return waitMs < longest ? now + waitMs : nextMultiple(now, longest);
}
