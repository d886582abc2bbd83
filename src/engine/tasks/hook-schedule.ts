import { backoff } from "../../base/backoff.ts";
import { CRASHES_IN_A_ROW } from "../../model/limits.ts";
import type { Answer, Request } from "../../model/task.ts";
import type { Bolt } from "../../model/topology.ts";
import type { RunContext } from "./run-context.ts";
import { RESTART_BACKOFF_MS, type Unanswered } from "./worker.ts";

/** The requests that run a bolt's own code, with the names that messages use for them. */
export const HOOK_NAMES: Partial<Record<Request["command"], string>> = {
  tuples: "a tuple",
  tick: "a tick",
  timers: "a timer",
  watermark: "a timer or a window's result",
  flush: "flush",
  finish: "finish",
};

/** Knows when a bolt task's next tick and timers are due, and when a hook that raised may run again. */
export class HookSchedule {
  tickAt = Infinity;
  /** After a hook has raised and was rolled back, timers and watermarks wait until this time. */
  private hooksFrom = 0;
  private timerAt = Infinity;
  private readonly run: RunContext;
  private readonly bolt: Bolt;
  private readonly errorsInARow = new Map<Request["command"], number>();

  constructor(run: RunContext, bolt: Bolt) {
    this.run = run;
    this.bolt = bolt;
  }

  get hasTimers(): boolean {
    return this.timerAt < Infinity;
  }

  isTickDue(): boolean {
    return this.run.scheduler.reachedOrWake(this.tickAt);
  }

  areTimersDue(): boolean {
    return this.run.scheduler.reachedOrWake(Math.max(this.timerAt, this.hooksFrom));
  }

  isBackoffOver(): boolean {
    return this.run.scheduler.reachedOrWake(this.hooksFrom);
  }

  start(now: number): void {
    this.tickAt = now + (this.bolt.tickMs ?? Infinity);
    this.timerAt = Infinity;
  }

  /**
   * Returns the request for a tick. The next tick is planned only when this one is answered, so ticks never queue up
   * behind a slow hook.
   */
  takeTick(): Request {
    this.tickAt = Infinity;
    return { command: "tick", seconds: (this.bolt.tickMs as number) / 1000 };
  }

  takeTimers(): Request {
    this.timerAt = Infinity;
    return { command: "timers" };
  }

  answered({ request, sentAt }: Unanswered, answer: Answer): void {
    const now = this.run.clock.now();
    if (request.command === "tick") this.tickAt = Math.max(sentAt + (this.bolt.tickMs as number), now);
    this.timerAt = now + 1000 * (answer.timerIn ?? Infinity);
    if (answer.error === undefined) this.errorsInARow.delete(request.command);
  }

  /**
   * Handles an exception in a hook that may have changed state only in part. The epoch is marked for a rollback, so
   * that the hook runs again; timers and watermarks first wait for a backoff. Too many such errors in a row fail the
   * run.
   */
  runAgain(command: Request["command"], label: string, traceback: string): void {
    const { parts, faults, clock } = this.run;
    const hook = HOOK_NAMES[command];
    const earlier = this.errorsInARow.get(command) ?? 0;
    this.errorsInARow.set(command, earlier + 1);
    parts.epoch.loseState();
    this.hooksFrom = clock.now() + backoff(RESTART_BACKOFF_MS, earlier);
    faults.once("error", this.bolt.name, `raised in ${hook}, which is rolled back and run again`, traceback);
    if (earlier + 1 >= CRASHES_IN_A_ROW)
      this.run.fail(`${label} raised in ${hook} ${CRASHES_IN_A_ROW} times in a row:\n${traceback}`);
  }
}
