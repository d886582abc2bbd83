import type { Task, TaskEvents } from "./task.ts";
import type { Component } from "./topology.ts";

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
  /** Whether a resumed run cuts the file sinks back to its checkpoint. A spout must then resume from its stored position. */
  rewindsFiles(): boolean;
  /** The state that a durable task starts from. */
  stored(): Iterable<readonly [key: string, value: string]>;
}

export type StartTask = (start: TaskStart, events: TaskEvents) => Task;
