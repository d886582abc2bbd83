import type { Alarm } from "../../base/alarm.ts";
import type { Clock } from "../../base/clock.ts";
import type { Log } from "../../base/log.ts";
import type { Origin } from "../../model/task.ts";
import type { StartTask } from "../../model/task-start.ts";
import type { Rows } from "../../values/rows.ts";
import type { Round } from "../commit/round.ts";
import type { SavedState } from "../commit/saved-state.ts";
import type { Report } from "../failure/report.ts";
import type { Serials } from "../tracking/roots.ts";
import type { Tracer } from "../tracking/tracer.ts";
import type { Trees } from "../tracking/trees.ts";

export type Tap = (origin: Origin, rows: Rows) => void;

/** What all parts of one running engine share. */
export interface RunContext {
  readonly clock: Clock;
  /** Rings the engine's step, in which all sending is done. */
  readonly alarm: Alarm;
  readonly log: Log;
  readonly report: Report;
  readonly trees: Trees;
  readonly serials: Serials;
  readonly round: Round;
  readonly saved: SavedState;
  readonly tracer: Tracer;
  readonly taps: Set<Tap>;
  readonly startTask: StartTask;
  /** Whether the run has been told to stop. */
  isStopping(): boolean;
  /** Ends the run with exit code 1. */
  fail(message: string): void;
  /** Ends the run quietly, because nobody reads its output. */
  outputClosed(): void;
}
