import { Float } from "../values/value.ts";

/**
 * The types that can be a key of `state` or of a timer. Dates, bytes and arrays with equal contents are the same key.
 */
export type Key = string | number | bigint | boolean | null | Float | Date | Uint8Array | readonly Key[];

/**
 * Checks a key, and returns the form in which it is kept. A `Float` becomes a number. Any other object is copied, and
 * the copy of an array is frozen.
 */
export function checkedKey(key: unknown): Key {
  if (typeof key === "number" || key instanceof Float) return Number(key) + 0;
  if (key === null || typeof key === "string" || typeof key === "bigint" || typeof key === "boolean") return key;
  if (Array.isArray(key)) return Object.freeze(Array.from(key, checkedKey));
  if (key instanceof Uint8Array) return new Uint8Array(key);
  if (key instanceof Date) {
    if (Number.isNaN(key.getTime())) throw new TypeError("A key cannot be an invalid Date.");
    return new Date(key);
  }
  const kind = typeof key === "object" ? `an instance of ${key.constructor?.name}` : typeof key;
  throw new TypeError(`A key must be text, a number, a Date, bytes or an array of them, not ${kind}.`);
}

/** Returns true for a key that must be compared by its contents, and not with `===`. */
export function isObjectKey(key: Key): key is Date | Uint8Array | readonly Key[] {
  return typeof key === "object" && key !== null;
}

/**
 * Returns a key that is safe to give to the component. A key that contains dates or bytes is copied, because those
 * cannot be frozen.
 */
export function sharedKey(key: Key): Key {
  return canChange(key) ? checkedKey(key) : key;
}

function canChange(key: Key): boolean {
  return Array.isArray(key) ? key.some(canChange) : isObjectKey(key);
}
