import { floatText } from "../../../values/value.ts";

/**
 * Any value that JSON or msgpack can hold, kept exactly: integers are bigints and floats are numbers. The files in this
 * folder do their own reading and writing, so that `--strict` can also find a bug in the host's own codecs.
 */
export type Value = null | boolean | bigint | number | string | Uint8Array | Extension | Value[] | ValueMap;
export type ValueMap = Map<Value, Value>;

/** A value of a msgpack extension type. The protocol does not allow such values in tuples. */
export class Extension {
  readonly type: number;

  constructor(type: number) {
    this.type = type;
  }
}

/** Makes a map of an object's entries, and leaves out those that are undefined. */
export function mapOf(entries: Record<string, Value | undefined>): ValueMap {
  return new Map(Object.entries(entries).filter((entry): entry is [string, Value] => entry[1] !== undefined));
}

/** Converts ordinary JavaScript data to a `Value`. Whole numbers become integers. */
export function fromPlain(plain: unknown): Value {
  if (typeof plain === "number" && Number.isInteger(plain)) return BigInt(plain);
  if (Array.isArray(plain)) return plain.map(fromPlain);
  if (plain === null || typeof plain !== "object") return plain as Value;
  return new Map(Object.entries(plain).map(([key, item]) => [key, fromPlain(item)]));
}

/** Converts a `Value` to ordinary JavaScript data. Large integers lose precision. */
export function toPlain(value: Value): unknown {
  if (typeof value === "bigint") return Number(value);
  if (Array.isArray(value)) return value.map(toPlain);
  if (value instanceof Map) return Object.fromEntries([...value].map(([key, item]) => [key, toPlain(item)]));
  return value;
}

/** Whether two values have the same types, bits and order of keys. Any NaN equals any other NaN. */
export function same(a: Value, b: Value): boolean {
  if (a instanceof Map && b instanceof Map) return same([...a], [...b]);
  if (a instanceof Uint8Array && b instanceof Uint8Array) return Buffer.compare(a, b) === 0;
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((item, i) => same(item, b[i]));
  return Object.is(a, b);
}

export function hex(data: Uint8Array | string): string {
  return Buffer.from(data).toString("hex");
}

export function clip(text: string, limit: number): string {
  return text.length > limit ? `${text.slice(0, limit)}…` : text;
}

/** Formats a value for a person to read, much like JSON, and cuts it at about `limit` characters. */
export function show(value: Value, limit = 400): string {
  let text = "";
  const write = (item: Value): void => {
    if (Array.isArray(item)) {
      writeAll("[", item, "]", write);
    } else if (item instanceof Map) {
      writeAll("{", item, "}", ([key, entry]) => {
        write(key);
        text += ":";
        write(entry);
      });
    } else {
      text += showScalar(item, limit);
    }
  };
  const writeAll = <T>(open: string, items: Iterable<T>, close: string, writeOne: (item: T) => void): void => {
    let separator = "";
    text += open;
    for (const item of items) {
      if (text.length > limit) return;
      text += separator;
      separator = ",";
      writeOne(item);
    }
    text += close;
  };
  write(value);
  return clip(text, limit);
}

function showScalar(value: Exclude<Value, Value[] | ValueMap>, limit: number): string {
  if (typeof value === "string") return JSON.stringify(value.slice(0, limit));
  if (typeof value === "number") return floatText(value);
  if (value instanceof Uint8Array) return `<bytes ${hex(value.subarray(0, limit))}>`;
  if (value instanceof Extension) return `<extension ${value.type}>`;
  return String(value);
}
