import { JsonReader } from "./json/read.ts";
import { MsgpackReader } from "./msgpack/read.ts";
import type { Codec, Rows } from "./rows.ts";
import type { TreeReader } from "./tree-reader.ts";
import type { Value } from "./value.ts";

/**
 * Decodes a row to its exact values, and replaces each escape by the value that it stands for. A value that the
 * protocol does not allow is replaced by readable text.
 */
export function decodeRow(rows: Rows, index: number): Value[] {
  const values: Value[] = [];
  for (let column = 0; column < rows.width; column++) values.push(decodeValue(rows, index * rows.width + column));
  return values;
}

/**
 * Decodes a row to ordinary JavaScript values. Maps become objects, and an integer becomes a number if a number can
 * hold it exactly.
 */
export function plainRow(rows: Rows, index: number): unknown[] {
  return decodeRow(rows, index).map(toPlain);
}

/** Decodes one value. `index` counts values across all rows, so it is `row * width + column`. */
export function decodeValue(rows: Rows, index: number): Value {
  return treeReader(rows.codec, rows.bytes, rows.offsets[index]).read(0);
}

export function treeReader(codec: Codec, bytes: Buffer, start: number): TreeReader {
  return codec === "json" ? new JsonReader(bytes, start) : new MsgpackReader(bytes, start);
}

function toPlain(value: Value): unknown {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  if (Array.isArray(value)) return value.map(toPlain);
  if (value instanceof Map) return Object.fromEntries(Array.from(value, ([key, item]) => [key, toPlain(item)]));
  return value;
}
