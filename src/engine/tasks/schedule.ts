import { backoff } from "../../base/backoff.ts";
import { CRASHES_IN_A_ROW } from "../../model/limits.ts";
import type { Answer, Request } from "../../model/task.ts";
import type { Bolt } from "../../model/topology.ts";
import { RESTART_BACKOFF_MS } from "../limits.ts";
import type { RunContext } from "../run/run-context.ts";
import type { Owed } from "./worker.ts";

/** The requests that run a bolt's own code, as messages name them. */
export const HOOK_NAMES: Partial<Record<Request["command"], string>> = {
  tuples: "a tuple",
  tick: "a tick",
  timers: "a timer",
  watermark: "a timer or a window's result",
  flush: "flush",
  finish: "finish",
};

/** When a bolt task's next tick and timers are due, and when a hook that raised may run again. */
export class Schedule {
  tickAt = Infinity;
  /** After a hook raised and was rolled back, its cause waits until then. */
  hooksFrom = 0;
  private timerAt = Infinity;
  private readonly run: RunContext;
  private readonly bolt: Bolt;
  private readonly errorsInARow = new Map<Request["command"], number>();

  constructor(run: RunContext, bolt: Bolt) {
    this.run = run;
    this.bolt = bolt;
  }

  get tickIsDue(): boolean {
    return this.run.alarm.reached(this.tickAt);
  }

  get hasTimers(): boolean {
    return this.timerAt < Infinity;
  }

  get timersAreDue(): boolean {
    return this.run.alarm.reached(Math.max(this.timerAt, this.hooksFrom));
  }

  start(now: number): void {
    this.tickAt = now + (this.bolt.tickMs ?? Infinity);
    this.timerAt = Infinity;
  }

  /** The next one is planned when this is answered, so a slow hook never has ticks piling up. */
  takeTick(): Request {
    this.tickAt = Infinity;
    return { command: "tick", seconds: (this.bolt.tickMs as number) / 1000 };
  }

  takeTimers(): Request {
    this.timerAt = Infinity;
    return { command: "timers" };
  }

  answered({ request, sentAt }: Owed, answer: Answer): void {
    const now = this.run.clock.now();
    if (request.command === "tick") this.tickAt = Math.max(sentAt + (this.bolt.tickMs as number), now);
    this.timerAt = now + 1000 * (answer.timerIn ?? Infinity);
    if (answer.error === undefined) this.errorsInARow.delete(request.command);
  }

  /** A hook raised halfway through changing state, so the round is rolled back and the hook's cause comes again. */
  runAgain(command: Request["command"], label: string, traceback: string): void {
    const { round, report, clock } = this.run;
    const hook = HOOK_NAMES[command];
    const earlier = this.errorsInARow.get(command) ?? 0;
    this.errorsInARow.set(command, earlier + 1);
    round.stateLost = true;
    this.hooksFrom = clock.now() + backoff(RESTART_BACKOFF_MS, earlier);
    report.once("error", this.bolt.name, `raised in ${hook}, which is rolled back and run again`, traceback);
    if (earlier + 1 >= CRASHES_IN_A_ROW)
      this.run.fail(`${label} raised in ${hook} ${CRASHES_IN_A_ROW} times in a row:\n${traceback}`);
  }
}
