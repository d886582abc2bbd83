// These interfaces describe what the adapter's inner modules need from a component. The public classes (`Bolt`, `Spout`
// and `WindowBolt`) import the drivers. To avoid an import cycle, the drivers refer to these interfaces and not to the
// public classes. The public classes document each member.
import type { Conf, Context } from "./context.ts";
import type { EmitOptions, Row } from "./options.ts";
import type { Key } from "./state/keys.ts";
import type { StateClass } from "./state/stored-text.ts";
import type { Time } from "./time/seconds.ts";
import type { Tuple } from "./tuple.ts";
import type { Batch } from "./tuple-batch.ts";

/** The property in which a component keeps its driver. It is a symbol so that it cannot clash with a user's names. */
export const DRIVER = Symbol("driver");
/** The property that marks a `WindowBolt`. */
export const HAS_WINDOWS = Symbol("has windows");

export interface ComponentHooks {
  [DRIVER]: unknown;
  readonly stateClasses?: readonly StateClass[];
  readonly conf: Conf;
  readonly context: Context;
  prepare?(conf: Conf, context: Context): unknown;
  close?(): unknown;
  log(message: string): void;
}

export interface SpoutHooks extends ComponentHooks {
  nextTuple(): unknown;
  ack?(id: unknown): unknown;
  fail?(id: unknown): unknown;
  activate?(): unknown;
  deactivate?(): unknown;
}

export interface BoltHooks extends ComponentHooks {
  readonly autoAck: boolean;
  readonly autoAnchor: boolean;
  readonly lateness?: number;
  process?(tuple: Tuple<unknown>): unknown;
  processMany?(batch: Batch<unknown>): unknown;
  eventTime?(tuple: Tuple<unknown>): Time;
  onTimer?(key: Key, time: number): unknown;
  processTick?(seconds: number): unknown;
  flush?(): unknown;
  finish?(): unknown;
  emit(values: Row, options?: EmitOptions): void;
}

export type ComponentWithRole = { role: "bolt"; component: BoltHooks } | { role: "spout"; component: SpoutHooks };

/** The window that a result is for. It runs from `start` to just before `end`, in seconds or in tuples. */
export interface Window<WindowKey = Key> {
  readonly key: WindowKey;
  readonly start: number;
  readonly end: number;
  /** False for an early result. */
  readonly final: boolean;
}

/**
 * How tuples are put into windows. `length` and `every` are in tuples for count windows, and otherwise in microseconds.
 */
export interface WindowShape {
  readonly by: "time" | "count" | "gap";
  readonly length: number;
  readonly every: number;
}

export interface WindowHooks extends BoltHooks {
  readonly [HAS_WINDOWS]: true;
  readonly window: WindowShape;
  readonly lateStream?: string;
  readonly early?: number;
  start(): unknown;
  fold(accumulator: unknown, tuple: Tuple<unknown>): unknown;
  result(window: Window, accumulator: unknown): unknown;
  key?(tuple: Tuple<unknown>): Key;
  merge?(earlier: unknown, later: unknown): unknown;
}

export function hasWindows(bolt: BoltHooks): bolt is WindowHooks {
  return HAS_WINDOWS in bolt;
}
