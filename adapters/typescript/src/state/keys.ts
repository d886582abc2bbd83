import { Float } from "../values/value.ts";

/** What `state` and timers take as a key. Dates, bytes and arrays with equal contents are the same key. */
export type Key = string | number | bigint | boolean | null | Float | Date | Uint8Array | readonly Key[];

/** The key as it is kept: a `Float` as its number, and any other object as a copy, which for an array is frozen. */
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

/** Whether the key is found by its contents, and not by `===`. */
export function isObjectKey(key: Key): key is Date | Uint8Array | readonly Key[] {
  return typeof key === "object" && key !== null;
}

/** The key to give to the component. Dates and bytes cannot be frozen, so a key that holds some is copied. */
export function sharedKey(key: Key): Key {
  return canChange(key) ? checkedKey(key) : key;
}

function canChange(key: Key): boolean {
  return Array.isArray(key) ? key.some(canChange) : isObjectKey(key);
}
