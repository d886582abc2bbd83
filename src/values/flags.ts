import { isInt64, MARKER } from "./value.ts";

// These are the flags of `Rows.flags`. Each marks a kind of value that some receiver cannot take as it was written. Most
// rows have no flag, so the host can pass them on without looking at their values.
// `ESCAPE` marks a map with the key `$polybolt`, which stands for another value.

export const ESCAPE = 1;
/** Marks binary data in msgpack's own form, which JSON cannot express. */
export const BYTES = 2;
/**
 * Marks a whole float, or an integer outside JavaScript's safe range. An adapter that asks for the `number` escape in
 * its handshake gets these values as escapes (`$polybolt` maps).
 */
export const NUMBER = 4;
/**
 * Marks a map that some languages would change: an empty one, or one with a key such as `0` or `__proto__`. An adapter
 * that asks for the `map` escape in its handshake gets these maps as escapes (`$polybolt` maps).
 */
export const MAP = 8;
/** Marks NaN or an infinity that is not escaped. */
export const NON_FINITE = 16;
/** Marks an integer beyond 64 bits that is not escaped. */
export const HUGE = 32;
/** Marks a form that libraries decode in different ways: an integer as a map's key, or `-0` in JSON. */
export const IRREGULAR = 64;
/** Marks a value that the protocol may not allow. The host has to decode the value to find out. */
export const MAYBE_INVALID = 128;

const MARKER_BYTES = Buffer.from(MARKER);
const PROTO_BYTES = Buffer.from("__proto__");

export function floatFlags(float: number): number {
  if (Number.isInteger(float)) return NUMBER;
  return Number.isFinite(float) ? 0 : NON_FINITE;
}

export function integerFlags(integer: bigint): number {
  if (Number.isSafeInteger(Number(integer))) return 0;
  return isInt64(integer) ? NUMBER : NUMBER | HUGE;
}

/**
 * Returns the flags that a map gets for having the key whose UTF-8 is in `bytes` from `start` up to `end`: `ESCAPE` for
 * `$polybolt`, `MAP` for a key that some languages would change, and otherwise 0.
 */
export function keyFlags(bytes: Buffer, start: number, end: number): number {
  if (start === end) return MAP;
  const first = bytes[start];
  if (first === 0x24) return equalsBytes(MARKER_BYTES, bytes, start, end) ? ESCAPE : 0;
  if (first === 0x5f) return equalsBytes(PROTO_BYTES, bytes, start, end) ? MAP : 0;
  return (first >= 0x30 && first <= 0x39) || first === 0x2d || first === 0 ? MAP : 0;
}

function equalsBytes(word: Buffer, bytes: Buffer, start: number, end: number): boolean {
  if (end - start !== word.length) return false;
  for (let i = 0; i < word.length; i++) if (bytes[start + i] !== word[i]) return false;
  return true;
}
