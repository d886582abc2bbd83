import { Float, floatText, floatValue, integerValue, mapValue, type Value } from "./value.ts";

export const MARKER = "$polybolt";

export const escapeBytes = (bytes: Uint8Array): object => ({
  [MARKER]: ["bytes", Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("base64")],
});
export const escapeFloat = (number: number): object => ({ [MARKER]: ["float", floatText(number)] });
export const escapeInteger = (integer: bigint): object => ({ [MARKER]: ["int", String(integer)] });
export const escapeMap = (map: Map<string, unknown>): object => ({ [MARKER]: ["map", [...map].flat()] });

/** Replaces every escape in a value that was just decoded. Arrays and maps are changed in place. */
export function readEscapes(value: Value): Value {
  if (typeof value !== "object" || value === null || value instanceof Uint8Array || value instanceof Float) {
    return value;
  }
  if (Array.isArray(value)) {
    for (let i = 0; i < value.length; i++) value[i] = readEscapes(value[i]);
  } else if (value instanceof Map) {
    for (const [key, item] of value) value.set(key, readEscapes(item));
  } else {
    const keys = Object.keys(value);
    if (keys.length === 1 && keys[0] === MARKER) return readEscape(value[MARKER]);
    for (const key of keys) value[key] = readEscapes(value[key]);
  }
  return value;
}

function readEscape(body: Value): Value {
  const [kind, content] = Array.isArray(body) ? body : [];
  if (typeof content === "string") {
    if (kind === "bytes") return Buffer.from(content, "base64");
    if (kind === "float") return floatValue(Number(content));
    if (kind === "int") return integerValue(content);
  }
  if (kind !== "map" || !Array.isArray(content)) throw new TypeError(`a malformed ${MARKER} escape`);
  const entries: [string, Value][] = [];
  for (let i = 0; i < content.length; i += 2) entries.push([String(content[i]), readEscapes(content[i + 1])]);
  return mapValue(entries);
}
