/// <reference lib="es2024.string" />
import { escapeMap, MARKER } from "./escapes.ts";
import { Float, looksLikeInteger } from "./value.ts";

const MAX_DEPTH = 100;

/** Converts the values that a codec's encoder would not write exactly, such as big integers, to a form that it does. */
export interface Dialect {
  /** This is true if integers beyond 64 bits may be sent. */
  readonly hugeIntegers: boolean;
  /** Converts a bigint, or a safe integer that needs more than 32 bits. */
  integer(integer: number | bigint): unknown;
  /** Converts a float that is a whole number, infinite or NaN. */
  float(number: number): unknown;
  bytes(bytes: Uint8Array): unknown;
  map(map: Map<string, unknown>): unknown;
}

/** This error means that a value cannot be sent. Its message describes the value, for example "an instance of Date". */
export class Unsendable extends Error {}

/** Checks a value, and copies it into a form that the dialect's encoder writes exactly. */
export function snapshot(value: unknown, dialect: Dialect, depth: number): unknown {
  if (typeof value === "string") return checkedText(value);
  if (typeof value === "number") {
    if (looksLikeInteger(value)) return (value | 0) === value ? value : dialect.integer(value);
    return Number.isFinite(value) && !Number.isInteger(value) ? value : dialect.float(value);
  }
  if (value === null || typeof value === "boolean") return value;
  if (typeof value === "object") return snapshotObject(value, dialect, depth + 1);
  if (typeof value !== "bigint") throw new Unsendable(value === undefined ? "undefined" : `a ${typeof value}`);
  if (!dialect.hugeIntegers && BigInt.asIntN(64, value) !== value) throw new Unsendable("an integer beyond 64 bits");
  return dialect.integer(value);
}

function snapshotObject(value: object, dialect: Dialect, depth: number): unknown {
  if (value instanceof Uint8Array) return dialect.bytes(value);
  if (value instanceof Float) return dialect.float(value.valueOf());
  if (depth > MAX_DEPTH) throw new Unsendable(`a value that contains itself or is nested over ${MAX_DEPTH} deep`);
  if (Array.isArray(value)) {
    const list: unknown[] = [];
    for (const item of value) list.push(snapshot(item, dialect, depth));
    return list;
  }
  if (value instanceof Map) return snapshotMap(value, dialect, depth);

  const prototype = Object.getPrototypeOf(value);
  if (prototype !== Object.prototype && prototype !== null) {
    throw new Unsendable(`an instance of ${prototype.constructor?.name || "a class"}`);
  }
  const copy: Record<string, unknown> = {};
  for (const key of Object.keys(value)) {
    if (key === MARKER || key === "__proto__") return snapshotMap(Object.entries(value), dialect, depth);
    copy[checkedText(key)] = snapshot((value as Record<string, unknown>)[key], dialect, depth);
  }
  return copy;
}

function snapshotMap(entries: Iterable<[unknown, unknown]>, dialect: Dialect, depth: number): unknown {
  const copy = new Map<string, unknown>();
  for (const [key, item] of entries) {
    if (typeof key !== "string" && typeof key !== "bigint" && !Number.isSafeInteger(key)) {
      throw new Unsendable("a map key that is neither text nor an integer");
    }
    const text = checkedText(String(key));
    if (copy.has(text)) throw new Unsendable(`a map with the key ${text} both as text and as an integer`);
    copy.set(text, snapshot(item, dialect, depth));
  }
  return copy.has(MARKER) ? escapeMap(copy) : dialect.map(copy);
}

function checkedText(text: string): string {
  if (!text.isWellFormed()) throw new Unsendable("text that is not valid Unicode (half of a surrogate pair)");
  return text;
}
