import type { Component } from "../topology/topology.ts";
import type { Rows } from "../values/rows.ts";
import type { Alarm } from "./alarm.ts";
import type { Round } from "./checkpoint/round.ts";
import type { SavedState } from "./checkpoint/saved-state.ts";
import type { Clock } from "./clock.ts";
import type { Tracer } from "./live/tracer.ts";
import type { Log } from "./log.ts";
import type { Report } from "./report.ts";
import type { Serials } from "./roots.ts";
import type { Origin, Task, TaskEvents } from "./task.ts";
import type { Trees } from "./trees.ts";

export interface TaskIdentity {
  readonly component: Component;
  readonly taskId: number;
  /** Its name in logs, such as `count[3]`. */
  readonly label: string;
  /** Its position among its component's tasks, from 0. */
  readonly index: number;
}

export interface TaskStart extends TaskIdentity {
  /** Every component's task ids as they are now. */
  readonly layout: ReadonlyMap<string, readonly number[]>;
  /** Whether any bolt has used state. */
  usesState(): boolean;
  /** The state that a durable task starts from. */
  stored(): Iterable<readonly [key: string, value: string]>;
}

export type Tap = (origin: Origin, rows: Rows) => void;

export type StartTask = (start: TaskStart, events: TaskEvents) => Task;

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
