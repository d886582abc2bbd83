import { quote, suggest } from "../../base/suggest.ts";
import { MARKER, type Value } from "../../values/value.ts";
import { type ColumnType, findColumn } from "./column-type.ts";

/** A value that its column cannot hold. The message continues a sentence that starts with "the column NAME". */
export class UnfitValue extends Error {}

/**
 * Converts a value to the JSON value that the server reads correctly as `type`. Throws UnfitValue where the server
 * would silently change the data: for a value that it would store as text because it does not understand it, and for a
 * map key that it would drop because the composite type lacks it.
 */
export function forColumn(value: Value, type: ColumnType): Value {
  if (value === null || type.kind === "json") return value;
  if (type.kind === "bytea") return asHex(value);
  if (type.kind === "array" && Array.isArray(value)) {
    // A list inside the list is a further dimension of the same array.
    return value.map((item) => forColumn(item, Array.isArray(item) ? type : type.element));
  }
  if (type.kind === "composite" && value instanceof Map) return asComposite(value, type);
  if (typeof value === "number" && !Number.isFinite(value)) return String(value);
  checkPlainJson(value);
  return value;
}

function asHex(value: Value): string {
  if (typeof value !== "string" && !(value instanceof Uint8Array)) throw new UnfitValue("takes only bytes or text");
  return `\\x${Buffer.from(value).toString("hex")}`;
}

function asComposite(map: Map<string, Value>, type: ColumnType & { kind: "composite" }): Value {
  const converted = new Map<string, Value>();
  for (const [key, item] of map) {
    const attribute = findColumn(type.attributes, key);
    if (!attribute) {
      const names = type.attributes.map(({ name }) => name);
      throw new UnfitValue(`cannot take the key ${quote(key)}, which ${type.sqlName} lacks; ${suggest(key, names)}`);
    }
    if (converted.has(attribute.name)) {
      throw new UnfitValue(`got two keys for the attribute ${attribute.sqlName} of ${type.sqlName}; send only one`);
    }
    converted.set(attribute.name, forColumn(item, attribute.type));
  }
  return converted;
}

/**
 * Throws UnfitValue if JSON can express the value only with polybolt's escapes, as with bytes. The column would get the
 * text of the escape instead of the value.
 */
function checkPlainJson(value: Value): void {
  if (value instanceof Uint8Array) throw new UnfitValue("cannot take bytes; decode them, or use the type bytea");
  if (typeof value === "number" && !Number.isFinite(value)) {
    throw new UnfitValue(`cannot take ${value} inside a list or map; use an array, a composite type or jsonb`);
  }
  if (value instanceof Map && value.has(MARKER)) {
    throw new UnfitValue(`cannot take a map with the key ${MARKER}; use the type jsonb`);
  }
  if (Array.isArray(value) || value instanceof Map) for (const item of value.values()) checkPlainJson(item);
}

/** Whether the server reads every value that is plain JSON correctly as `type`, so that it needs no conversion. */
export function readsPlainJson(type: ColumnType): boolean {
  return type.kind === "array" ? readsPlainJson(type.element) : type.kind === "json" || type.kind === "scalar";
}
