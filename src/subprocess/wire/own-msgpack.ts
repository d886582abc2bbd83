// The keys and values of the protocol's own messages, as opposed to tuples. They are few and small, so what counts is the
// cost of each call, which in a general library is most of a message's.

import { Unpackr } from "msgpackr/unpack";
import type { Output } from "../../values/bytes.ts";
import { HEAD_SIZE, INTEGER, integerAt, KIND, LIST, lengthAt, TEXT } from "../../values/msgpack/tokens.ts";
import {
  LIST_HEADS,
  MAP_HEADS,
  TEXT_HEADS,
  writeFloat,
  writeHead,
  writeInteger,
  writeLiteral,
} from "../../values/msgpack/write.ts";

const unpackr = new Unpackr({ useRecords: false, int64AsType: "number" });

/** The value must be whole. */
export function unpackOwn(bytes: Buffer, start: number, end: number): unknown {
  const kind = KIND[bytes[start]];
  if (kind === TEXT) return bytes.toString("utf8", start + HEAD_SIZE[bytes[start]], end);
  if (kind === INTEGER) return integerAt(bytes, start);
  return (kind === LIST && integersAt(bytes, start)) || unpackr.unpack(bytes.subarray(start, end));
}

/** Undefined if the list holds anything else. */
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

/** A number that is a safe integer is written as one. */
export function packOwn(out: Output, value: unknown): void {
  if (typeof value === "string") {
    const size = Buffer.byteLength(value);
    writeHead(out, TEXT_HEADS, size);
    out.at += out.reserve(size).write(value, out.at);
  } else if (typeof value === "number") (Number.isSafeInteger(value) ? writeInteger : writeFloat)(out, value);
  else if (Array.isArray(value)) {
    writeHead(out, LIST_HEADS, value.length);
    for (const item of value) packOwn(out, item);
  } else if (typeof value === "object" && value !== null) packMap(out, value, 0);
  else writeLiteral(out, (value ?? null) as boolean | null);
}

/** The map's head counts `more` entries, which the caller is to add. */
export function packMap(out: Output, fields: object, more: number): void {
  const keys = Object.keys(fields);
  writeHead(out, MAP_HEADS, keys.length + more);
  for (const key of keys) {
    packOwn(out, key);
    packOwn(out, (fields as Record<string, unknown>)[key]);
  }
}
