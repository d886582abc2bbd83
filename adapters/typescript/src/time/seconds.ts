// Converts between the times that components give and the whole microseconds in which the adapter computes.
// Whole microseconds keep sums exact, so that windows of 0.1 s do not drift.
import { inspect } from "node:util";
import { Float } from "../values/value.ts";

/** Seconds since the epoch, a `Date`, or ISO 8601 text. */
export type Time = number | bigint | Float | Date | string;

/** Every adapter has this limit on event times. Up to it, a time in microseconds fits a 64-bit integer. */
const MAX_SECONDS = 4e12;

/** Converts a number of any type, or a `Date`, to seconds. Any other value gives NaN. */
export function secondsOrNaN(time: unknown): number {
  if (typeof time === "number" || typeof time === "bigint" || time instanceof Float) return Number(time);
  return time instanceof Date ? time.getTime() / 1000 : Number.NaN;
}

/** Reads a number of seconds. `what` says in the error what the value is. */
export function toSeconds(time: unknown, what: string): number {
  const seconds = secondsOrNaN(time);
  if (!Number.isFinite(seconds)) throw new TypeError(`${what} must be a number of seconds, not ${inspect(time)}.`);
  return seconds;
}

/** Reads a length of time, which may be zero. */
export function toDuration(value: unknown, what: string): number {
  const seconds = toSeconds(value, what);
  if (seconds < 0) throw new RangeError(`${what} cannot be negative, but it is ${seconds}.`);
  return seconds;
}

/** Throws if the result of the hook `eventTime` is beyond the limit. */
export function checkEventTime(seconds: number): void {
  if (Math.abs(seconds) < MAX_SECONDS) return;
  throw new RangeError(
    `The result of eventTime() is ${seconds}, which is too far from 1970 to be a number of seconds. ` +
      "If it is in microseconds or nanoseconds, divide it by 1e6 or 1e9.",
  );
}

export const toMicros = (seconds: number): number => Math.round(seconds * 1e6);

/**
 * Returns the smallest unit, in microseconds, in which a number holds this time exactly. From the year 2255 on it cannot
 * hold every microsecond, so the unit is then a millisecond.
 */
export const exactUnit = (micros: number): number => (Math.abs(micros) > Number.MAX_SAFE_INTEGER ? 1000 : 1);

export const fromMicros = (micros: number): number =>
  exactUnit(micros) === 1 ? micros / 1e6 : Math.round(micros / 1000) / 1000;

export const addSeconds = (time: number, seconds: number): number => fromMicros(toMicros(time) + toMicros(seconds));
