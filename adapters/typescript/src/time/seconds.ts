// Converts between the times that components give and the whole microseconds in which the adapter computes.
// Whole microseconds keep sums exact, so that windows of 0.1 s do not drift.
import { inspect } from "node:util";
import { Float } from "../values/value.ts";

/** Unix seconds, a `Date`, or ISO 8601 text. */
export type Time = number | bigint | Float | Date | string;

/**
 * An event time must be less than this many seconds from 1970, in every adapter. Within that limit, a time in
 * microseconds fits a 64-bit integer.
 */
const MAX_SECONDS = 4e12;

/** Converts a number of any type, or a `Date`, to seconds. Any other value gives NaN. */
export function secondsOrNaN(time: unknown): number {
  if (typeof time === "number" || typeof time === "bigint" || time instanceof Float) return Number(time);
  return time instanceof Date ? time.getTime() / 1000 : Number.NaN;
}

/** Converts a number or a `Date` to seconds. Otherwise it throws an error that calls the value `what`. */
export function toSeconds(time: unknown, what: string): number {
  const seconds = secondsOrNaN(time);
  if (!Number.isFinite(seconds)) throw new TypeError(`${what} must be a number of seconds, not ${inspect(time)}.`);
  return seconds;
}

/** Converts a length of time to seconds. It may be zero, but a negative length throws. */
export function toDuration(value: unknown, what: string): number {
  const seconds = toSeconds(value, what);
  if (seconds < 0) throw new RangeError(`${what} cannot be negative, but it is ${seconds}.`);
  return seconds;
}

/** Throws if the result of the hook `eventTime` is `MAX_SECONDS` or more away from 1970. */
export function checkEventTime(seconds: number): void {
  if (Math.abs(seconds) < MAX_SECONDS) return;
  throw new RangeError(
    `The result of eventTime() is ${seconds}, which is too far from 1970 to be a number of seconds. ` +
      "If it is in microseconds or nanoseconds, divide it by 1e6 or 1e9.",
  );
}

export const toMicros = (seconds: number): number => Math.round(seconds * 1e6);

/**
 * Returns the precision, in microseconds, with which to compute this time: 1 or 1000. From the year 2255 on, a `number`
 * cannot hold every microsecond exactly, so such times are computed in whole milliseconds.
 */
export const exactUnit = (micros: number): number => (Math.abs(micros) > Number.MAX_SAFE_INTEGER ? 1000 : 1);

export const fromMicros = (micros: number): number =>
  exactUnit(micros) === 1 ? micros / 1e6 : Math.round(micros / 1000) / 1000;

export const addSeconds = (time: number, seconds: number): number => fromMicros(toMicros(time) + toMicros(seconds));
