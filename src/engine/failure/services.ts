import type { Clock } from "../../base/clock.ts";
import type { Log } from "../../base/log.ts";
import type { StepScheduler } from "../../base/step-scheduler.ts";
import type { FaultLog } from "./fault-log.ts";

/** What every part of a running engine may use. */
export interface Services {
  readonly clock: Clock;
  /** Runs the engine's step. Events only update the engine's records and request a step; all sending is done in the step. */
  readonly scheduler: StepScheduler;
  readonly log: Log;
  readonly faults: FaultLog;
  /** Ends the run with exit code 1. */
  fail(message: string): void;
}
