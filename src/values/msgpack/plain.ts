// Reads and writes plain JavaScript values as msgpack. The host uses this for the protocol's own fields, such as commands,
// ids and the handshake, but not for tuples. These values are small, so with a general library most of the time would go
// to the fixed cost of each call.

import { Unpackr } from "msgpackr/unpack";
import type { Output } from "../bytes.ts";
import { HUGE } from "../flags.ts";
import { Float } from "../float.ts";
import { writeValue } from "../tree-writer.ts";
import { MARKER } from "../value.ts";
import { HEAD_SIZE, INTEGER, integerAt, KIND, LIST, lengthAt, TEXT } from "./tokens.ts";
import { LIST_HEADS, MAP_HEADS, TEXT_HEADS, writeFloat, writeHead, writeInteger, writeLiteral } from "./write.ts";

/** ASCII text of up to this length, such as a key, is written with a loop, which is faster than a call into native code. */
const SHORT_TEXT = 16;

const unpackr = new Unpackr({ useRecords: false, int64AsType: "number" });

/**
 * Decodes the complete value that lies between `start` and `end`. Texts, integers and lists of integers are the common
 * cases and are read directly. Everything else is left to msgpackr.
 */
export function readPlain(bytes: Buffer, start: number, end: number): unknown {
  const kind = KIND[bytes[start]];
  if (kind === TEXT) return bytes.toString("utf8", start + HEAD_SIZE[bytes[start]], end);
  if (kind === INTEGER) return integerAt(bytes, start);
  return (kind === LIST && integersAt(bytes, start)) || unpackr.unpack(bytes.subarray(start, end));
}

/** Reads a list of integers of up to 32 bits. Returns undefined if the list holds any other value. */
function integersAt(bytes: Buffer, start: number): number[] | undefined {
  const integers: number[] = [];
  let at = start + HEAD_SIZE[bytes[start]];
  for (let left = lengthAt(bytes, start); left > 0; left--) {
    if (KIND[bytes[at]] !== INTEGER) return undefined;
    integers.push(integerAt(bytes, at));
    at += HEAD_SIZE[bytes[at]];
  }
  return integers;
}

/**
 * Encodes a value. A bigint and a number that is a safe integer are written as integers. A `Float` and any other number
 * are written as floats. As in a tuple, an integer beyond 64 bits and a map with the key `$polybolt` are escaped.
 */
export function writePlain(out: Output, value: unknown): void {
  if (typeof value === "string") {
    const size = Buffer.byteLength(value);
    writeHead(out, TEXT_HEADS, size);
    if (size === value.length && size <= SHORT_TEXT) out.ascii(value);
    else out.at += out.reserve(size).write(value, out.at);
  } else if (typeof value === "number") (Number.isSafeInteger(value) ? writeInteger : writeFloat)(out, value);
  else if (Array.isArray(value)) {
    writeHead(out, LIST_HEADS, value.length);
    for (const item of value) writePlain(out, item);
  } else if (typeof value === "object" && value !== null) {
    if (value instanceof Float) writeFloat(out, Number(value));
    else writePlainMap(out, value, 0);
  } else if (typeof value === "bigint") writeValue(out, value, "msgpack", HUGE);
  else writeLiteral(out, (value ?? null) as boolean | null);
}

/** Encodes `fields` as a map. The map's head counts `more` extra entries, which the caller must write afterwards. */
export function writePlainMap(out: Output, fields: object, more: number): void {
  const keys = Object.keys(fields);
  if (keys.includes(MARKER)) {
    writeHead(out, MAP_HEADS, 1 + more);
    writePlain(out, MARKER);
    writePlain(out, ["map", Object.entries(fields).flat()]);
    return;
  }
  writeHead(out, MAP_HEADS, keys.length + more);
  for (const key of keys) {
    writePlain(out, key);
    writePlain(out, (fields as Record<string, unknown>)[key]);
  }
}
