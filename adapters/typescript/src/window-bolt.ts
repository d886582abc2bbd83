import { Bolt } from "./bolt.ts";
import { driverOf } from "./component.ts";
import { HAS_WINDOWS, type Window, type WindowShape } from "./hooks.ts";
import type { Key } from "./state/keys.ts";
import { toMicros, toSeconds } from "./time/seconds.ts";
import type { Tuple } from "./tuple.ts";
import type { Value } from "./values/value.ts";

/** The most windows that one tuple may be in. Each of them gives a result, so more would stall the bolt. */
const MAX_OVERLAP = 100_000;

/**
 * Windows of `length` seconds or `count` tuples, which may overlap. A new window starts every `every` seconds or
 * tuples.
 */
export class Sliding implements WindowShape {
  readonly by: "time" | "count";
  readonly length: number;
  readonly every: number;

  constructor(length: number, every: number);
  constructor(tuples: { count: number; every: number });
  constructor(size: number | { count: number; every: number }, every?: number) {
    const isCounted = typeof size === "object" && "count" in size;
    this.by = isCounted ? "count" : "time";
    this.length = isCounted ? tupleCount(size.count, "count") : duration(size, "length");
    this.every = isCounted ? tupleCount(size.every, "every") : duration(every, "every");
    if (this.length > this.every * MAX_OVERLAP) {
      throw new RangeError(`Each tuple would be in more than ${MAX_OVERLAP} windows. Make every larger.`);
    }
  }
}

/** Windows of `size` seconds or `count` tuples, each of which starts where the previous one ends. */
export class Tumbling implements WindowShape {
  readonly by: "time" | "count";
  readonly length: number;
  readonly every: number;

  constructor(size: number | { count: number }) {
    const isCounted = typeof size === "object" && "count" in size;
    this.by = isCounted ? "count" : "time";
    this.length = isCounted ? tupleCount(size.count, "count") : duration(size, "length");
    this.every = this.length;
  }
}

/** Windows that end once a key has had no tuple for `gap` seconds. */
export class Session implements WindowShape {
  readonly by = "gap";
  readonly length: number;
  readonly every = 0;

  constructor(gap: number) {
    this.length = duration(gap, "gap");
  }
}

/** Folds tuples into one accumulator per key and window. Of its hooks only `result` may be async. */
export abstract class WindowBolt<Accumulator = unknown, Fields = Record<string, Value>> extends Bolt<Fields> {
  readonly [HAS_WINDOWS] = true;
  abstract window: WindowShape;
  /** Late tuples are emitted unchanged on this stream. Without it they become dead letters. */
  declare lateStream?: string;
  /** If this is set, an open window gives an early result (`final` is false) this many seconds after it changes. */
  declare early?: number;

  abstract start(): Accumulator;
  /** Returns the accumulator with this tuple added. */
  abstract fold(accumulator: Accumulator, tuple: Tuple<Fields>): Accumulator;
  /** Emits the result of a window. */
  abstract result(window: Window, accumulator: Accumulator): unknown;
  /** Returns the key whose windows the tuple joins. Without this hook, all tuples have the key `null`. */
  key?(tuple: Tuple<Fields>): Key;
  /** Joins two accumulators. Sessions on event time need it, and it makes sliding time windows much faster. */
  merge?(earlier: Accumulator, later: Accumulator): Accumulator;

  override process(tuple: Tuple<Fields>): unknown {
    return driverOf(this)
      .useTimerService("windows")
      .addToWindows(tuple as Tuple<unknown>);
  }
}

function duration(seconds: unknown, name: string): number {
  const micros = toMicros(toSeconds(seconds, `A window's ${name}`));
  if (micros < 1) throw new RangeError(`A window's ${name} must be at least a microsecond, not ${seconds} seconds.`);
  return micros;
}

function tupleCount(count: number, name: string): number {
  if (Number.isSafeInteger(count) && count > 0) return count;
  throw new RangeError(`A window's ${name} must be a whole number above 0, not ${count}.`);
}
