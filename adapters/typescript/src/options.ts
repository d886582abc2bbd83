// These are the arguments that a component passes to `emit`, `setTimer` and `log`.
import type { Time } from "./time/seconds.ts";
import type { Tuple } from "./tuple.ts";
import type { Emittable } from "./values/value.ts";

export const LOG_LEVELS = ["trace", "debug", "info", "warn", "error"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

/** The values of one emit: an array in the order of the fields, or an object with the field names as keys. */
export type Row = readonly Emittable[] | { readonly [field: string]: Emittable };

export interface EmitOptions {
  /** The stream to emit on. It must be one of the component's `outputs`. The default is `default`. */
  readonly stream?: string;
  /** The task that receives the tuple, on a stream with the `direct` grouping. */
  readonly directTask?: number;
}

export interface BoltEmitOptions extends EmitOptions {
  /**
   * The inputs to anchor the new tuple to, instead of the current input. If the new tuple fails, the roots of those
   * inputs fail. With an empty list, the new tuple is untracked.
   */
  readonly anchors?: readonly Tuple<unknown>[];
}

export interface SpoutEmitOptions<Id = unknown> extends EmitOptions {
  /** The id that the spout's `ack` or `fail` will receive. It never leaves this process, so it can be any value. */
  readonly id?: Id;
  /** With `false`, the tuple is never acked, failed or replayed. */
  readonly tracked?: boolean;
}

/** Says when a timer fires: `at` a time, or `after` a number of seconds. */
export type TimerOptions =
  { readonly at: Time; readonly after?: never } | { readonly after: number; readonly at?: never };
