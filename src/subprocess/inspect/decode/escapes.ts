import { floatText, isInt64, MARKER } from "../../../values/value.ts";
import { schemaProblem } from "../schemas.ts";
import { show, toPlain, type Value, type ValueMap } from "./value.ts";

/**
 * A kind of value to send as an escape, which is a `$polybolt` map that stands for the value. `bytes`, `map` and
 * `number` are what a child can ask for in its handshake. `non-finite` is NaN and the infinities, `huge` is integers
 * beyond 64 bits, and `all` is every value that has an escape.
 */
export type Escaping = "bytes" | "map" | "number" | "non-finite" | "huge" | "all";

/**
 * Returns `value` with parts of it replaced by escapes (`$polybolt` maps). A part is replaced if it always needs an
 * escape, or if its kind is in `wanted`.
 */
export function escapeValue(value: Value, wanted: ReadonlySet<Escaping>): Value {
  const asks = (kind: Escaping): boolean => wanted.has(kind) || wanted.has("all");
  const escaped = (kind: string, payload: Value): Value => new Map([[MARKER, [kind, payload]]]);

  if (Array.isArray(value)) return value.map((item) => escapeValue(item, wanted));
  if (value instanceof Uint8Array && asks("bytes")) return escaped("bytes", Buffer.from(value).toString("base64"));
  if (typeof value === "number") {
    const kind = !Number.isFinite(value) ? "non-finite" : Number.isInteger(value) ? "number" : "all";
    return asks(kind) ? escaped("float", floatText(value)) : value;
  }
  if (typeof value === "bigint") {
    const kind = !isInt64(value) ? "huge" : Number.isSafeInteger(Number(value)) ? "all" : "number";
    return asks(kind) ? escaped("int", String(value)) : value;
  }
  if (value instanceof Map) {
    const entries = [...value].map(([key, item]): [Value, Value] => [key, escapeValue(item, wanted)]);
    const awkward = value.size === 0 || [...value.keys()].some((key) => /^($|__proto__$|[-\d\0])/.test(String(key)));
    const escapes = value.has(MARKER) || asks(awkward ? "map" : "all");
    return escapes ? escaped("map", entries.flat(1)) : new Map(entries);
  }
  return value;
}

/**
 * Replaces each escape in `value` with what it stands for, and turns integer keys into text. A `refused` escape is left
 * as it is. Throws a SyntaxError if an escape is malformed.
 */
export function unescapeValue(value: Value): Value {
  if (Array.isArray(value)) return value.map(unescapeValue);
  if (!(value instanceof Map)) return value;
  if (!value.has(MARKER)) return unescapeEntries([...value]);

  const [kind, payload] = wellFormed(value);
  if (Array.isArray(payload)) {
    return unescapeEntries(payload.flatMap((key, i) => (i % 2 === 0 ? [[key, payload[i + 1]]] : [])));
  }
  if (kind === "bytes") return Buffer.from(payload, "base64");
  if (kind === "float") return Number(payload);
  return kind === "int" ? BigInt(payload) : value;
}

function unescapeEntries(entries: [Value, Value][]): ValueMap {
  return new Map(entries.map(([key, item]) => [typeof key === "bigint" ? String(key) : key, unescapeValue(item)]));
}

function wellFormed(map: ValueMap): [string, string | Value[]] {
  if (schemaProblem("escape", undefined, toPlain(map)) === undefined) {
    const [kind, payload] = map.get(MARKER) as [string, string | Value[]];
    const unit = kind === "map" ? 2 : kind === "bytes" ? 4 : 1;
    if (payload.length % unit === 0) return [kind, payload];
  }
  throw new SyntaxError(`${show(map, 120)} is no well-formed escape`);
}
