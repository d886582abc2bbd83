import { backoff } from "../../base/backoff.ts";
import { nextBeat } from "../../base/clock.ts";
import { CRASHES_IN_A_ROW } from "../../model/limits.ts";
import type { Answer, Emit, Entries, Request } from "../../model/task.ts";
import type { Spout } from "../../model/topology.ts";
import type { Positions } from "../commit/positions.ts";
import { BATCH_TUPLES, OUTAGE_TRICKLE, RESTART_BACKOFF_MS, WATCH_MS } from "../limits.ts";
import type { Outcomes, RootSource } from "../tracking/roots.ts";
import { SpoutIntake } from "./spout-intake.ts";
import { type Owed, Worker, type WorkerParts } from "./worker.ts";

/** A spout with nothing to give is asked again after a twentieth of the time that it has been idle, within these bounds. */
const POLL_MS = [1, WATCH_MS] as const;

/** How much the engine wants from the spouts. When the user has `paused` them, they are deactivated too. */
export type Demand = "full" | "trickle" | "none" | "paused";

/** One spout task: asks it for tuples as far as there is room, and tells it their outcomes. */
export class SpoutWorker extends Worker {
  readonly spout: Spout;
  readonly source: RootSource;
  readonly positions: Positions;
  /** It had emitted when it died, so its next process may repeat or skip tuples. */
  startedOver = false;
  /** Since when it has had nothing to give and nothing unfinished. */
  idleSince = 0;
  /** It is told nothing, so that its state stands still for the process that replaces it. */
  frozen = false;
  private readonly intake: SpoutIntake;
  active = false;
  private done = false;
  private stopping = false;
  private interrupted = false;
  private emittedAny = false;
  private asked = 0;
  private emittedInTurn = 0;
  private eager = false;
  private emittedAt = 0;
  /** When the last `next` that gave nothing was sent. */
  private emptyTurnAt = -Infinity;
  private hadOpenRoots = false;
  private askAt = 0;
  private errorsInARow = 0;
  /** The lowest serial of the roots whose `fail` it has heard since it was last asked for tuples. */
  private heardFrom = Infinity;

  constructor(parts: WorkerParts, spout: Spout) {
    super(parts);
    this.spout = spout;
    this.intake = new SpoutIntake(parts, spout, this.latency);
    this.source = this.intake.source;
    this.positions = this.intake.positions;
  }

  get stateful(): boolean {
    return this.intake.stateful;
  }

  /** It has nothing to give just now, or may not. */
  get quiet(): boolean {
    return !this.active || this.exhausted || this.capped || this.waiting || !this.eager;
  }

  /** It will give no more, unless a tuple is handed back to it. */
  get exhausted(): boolean {
    return (
      ((this.done && this.outcomes.handedBack.length === 0) || this.stopping) &&
      this.asked === 0 &&
      !this.intake.backedUp
    );
  }

  /** Its source has ended, which a stop does not mean. */
  get finished(): boolean {
    return this.done && this.exhausted;
  }

  /** The lowest serial of a root that it has yet to emit again. */
  get oldestToReplay(): number {
    const unheard = this.outcomes.handedBack.toArray().map(({ init }) => init.serial);
    return unheard.reduce((oldest, serial) => Math.min(oldest, serial), this.exhausted ? Infinity : this.heardFrom);
  }

  get capped(): boolean {
    return !this.exhausted && this.source.room <= 0;
  }

  get busy(): boolean {
    if (this.intake.backedUp) return true;
    if (this.phase === "closed") return false;
    return (
      this.phase !== "ready" ||
      this.owed.length > 0 ||
      this.outcomes.waiting ||
      ((this.stopping || this.suspended) && this.active)
    );
  }

  /** Whether the spout has shown, at `time` or later, that it has nothing to give. */
  hadNothingAt(time: number): boolean {
    return this.exhausted || this.waiting || this.emptyTurnAt >= time;
  }

  /** A task that cannot tell is taken to have a quiet source whenever it gives nothing. */
  sourceWasQuietFor(ms: number): boolean {
    return this.exhausted || (this.task?.quietMs ?? Infinity) >= ms;
  }

  stop(): void {
    this.stopping = true;
    // It will not be asked for tuples again, so it could not replay them.
    this.outcomes.takesBack = false;
    if (this.phase === "down" || this.phase === "starting") this.close();
  }

  step(now: number, demand: Demand): void {
    this.intake.step();
    // Roots that were open at the last step stayed open until now, however long ago that step was.
    if (this.hadOpenRoots || this.source.open > 0 || this.phase !== "ready") this.idleSince = now;
    this.hadOpenRoots = this.source.open > 0;
    if (this.phase !== "ready" || this.frozen) return;
    const wanted = !this.stopping && !this.suspended && demand !== "paused";
    if (!wanted) this.idleSince = now;
    if (this.active !== wanted) {
      this.active = !this.active;
      this.idleSince = this.emittedAt = now;
      this.send({ command: this.active ? "activate" : "deactivate" });
    }
    if (!this.waiting) this.interrupted = false;
    else if (!this.interrupted && (!wanted || this.outcomes.failed.length > 0)) {
      this.interrupted = true;
      this.task?.interrupt();
    }
    if (this.owed.length < 3) this.tellOutcomes();
    if (this.active && !this.done) this.ask(now, demand);
  }

  protected override get needed(): boolean {
    return !this.done && !this.stopping;
  }

  protected override onReady(now: number): void {
    this.askAt = now;
  }

  protected override get overflowing(): boolean {
    return super.overflowing || this.intake.overflowing;
  }

  protected override storedState(): Iterable<readonly [string, string]> {
    return this.intake.storedState();
  }

  protected override onState(entries: Entries | undefined, more: boolean): void {
    this.intake.state(entries, more);
  }

  protected override onEmit(emit: Emit): readonly number[] | undefined {
    this.emittedAny = true;
    this.emittedInTurn += emit.rows.count;
    this.idleSince = this.emittedAt = this.run.clock.now();

    return this.intake.emit(emit, emit.replay === "spout" && emit.id !== undefined);
  }

  protected override onAnswer({ request, sentAt }: Owed, answer: Answer): void {
    const now = this.run.clock.now();
    this.interrupted = false;
    if (answer.error !== undefined)
      this.hookRaised(request.command === "next" ? "next_tuple" : request.command, answer.error);
    if (answer.loss !== undefined) this.run.report.lost(`${this.spout.name} ${answer.loss}`);
    if (request.command === "fail") this.heardFrom = Math.min(this.heardFrom, this.outcomes.heard(request.ids));
    if (request.command === "next" && !this.intake.backedUp) this.heardFrom = Infinity;
    if (request.command !== "next") return;
    this.asked -= request.count;
    this.eager = this.emittedInTurn > 0 && answer.error === undefined;
    if (this.emittedInTurn > 0) this.proved();
    else this.emptyTurnAt = sentAt;
    if (this.emittedInTurn > 0 || answer.error === undefined) this.errorsInARow = 0;
    this.emittedInTurn = 0;
    if (answer.done && !this.owesFail()) this.done = true;
    if (answer.error !== undefined) this.backOff(now, answer.error);
    else if (!this.eager) this.askAt = Math.max(this.askAt, nextPoll(now, now - this.emittedAt));
  }

  protected override onDeath(): boolean {
    this.intake.abandon();
    this.active = false;
    this.asked = this.emittedInTurn = 0;
    if (this.needed && this.emittedAny && !this.stateful && !this.spout.resumes) this.startedOver = true;
    return false;
  }

  protected override hangAdvice(command: Request["command"]): string {
    return command === "next"
      ? 'in next_tuple. Return when there is nothing to emit, wrap a blocking read in `waiting`, or raise "liveness"'
      : `after "${command}", which a spout must answer with a sync. Raise "liveness" if it needs longer`;
  }

  private get outcomes(): Outcomes {
    return this.intake.outcomes;
  }

  private tellOutcomes(): void {
    const { acked, failed } = this.outcomes;
    if (acked.length > 0) {
      this.outcomes.acked = [];
      const setAside = this.outcomes.setAside.splice(0);
      this.send({ command: "ack", ids: acked, ...(this.spout.source.kind === "builtin" && { setAside }) });
    }
    if (failed.length > 0) {
      this.outcomes.failed = [];
      this.done = false;
      this.send({ command: "fail", ids: failed });
    }
  }

  /** A `done` from before the spout heard of a failure is not its last word. */
  private owesFail(): boolean {
    for (let index = 0; index < this.owed.length; index++)
      if (this.owed.at(index)?.request.command === "fail") return true;
    return false;
  }

  private ask(now: number, demand: Demand): void {
    const room = Math.min(this.parts.outlets.room, this.source.room) - this.asked;
    if ((demand === "none" && this.eager) || (room <= 0 && this.asked === 0)) this.idleSince = now;
    if (demand === "none" || room <= 0) return;
    // A second turn in the pipe keeps a busy spout from waiting for the host.
    const ahead = this.eager && demand === "full" && room >= BATCH_TUPLES && this.asked <= BATCH_TUPLES;
    if ((this.asked > 0 && !ahead) || this.owed.length >= 4 || !this.run.alarm.reached(this.askAt)) return;
    const count = Math.min(room, demand === "trickle" ? OUTAGE_TRICKLE.tuples : BATCH_TUPLES);
    if (demand === "trickle") this.askAt = now + OUTAGE_TRICKLE.everyMs;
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
  return waitMs < longest ? now + waitMs : nextBeat(now, longest);
}
