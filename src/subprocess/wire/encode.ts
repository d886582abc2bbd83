import { Output } from "../../values/bytes.ts";
import { encodeRows } from "../../values/encode.ts";
import { Float } from "../../values/float.ts";
import type { Codec, Rows } from "../../values/rows.ts";
import { floatText, type Value } from "../../values/value.ts";
import { packMap, packOwn } from "./own-msgpack.ts";
import { ARRAY_32, FRAME_HEADER_BYTES, FRAME_MARK } from "./syntax.ts";

const USUAL_BYTES = 96;
const NOTHING = Buffer.alloc(0);
const OPEN_LIST = Buffer.from("[");
const CLOSE_LIST = Buffer.from("]");
const CLASSIC_END = Buffer.from("\nend\n");
const LINE_END = Buffer.from("\n");
const CLOSE_OBJECT = Buffer.from("}");

/** A message's bytes, in pieces that are joined only once, when they are written. */
export type Pieces = Buffer[];

/** Encodes a message of the host's own. A number that is a safe integer is written as one. */
export function encode(codec: Codec, value: unknown): Buffer {
  if (codec === "json") return Buffer.from(toJson(value));
  const out = new Output(USUAL_BYTES);
  packOwn(out, value);
  return out.finish();
}

/** The same, for one that holds the user's values: a bigint is an integer, and a `Float` a float. */
export function encodeExactly(codec: Codec, value: unknown): Buffer {
  if (codec === "json") return encode(codec, value);
  const { bytes, offsets } = encodeRows([[exactValue(value)]], codec);
  return bytes.subarray(offsets[0], offsets[1]);
}

/** Encodes a map of some `fields`, all text or integers, and then `key`, whose value is encoded already. */
export function encodeWith(codec: Codec, fields: object, key: string, value: Pieces): Pieces {
  if (codec === "json")
    return [Buffer.from(`${JSON.stringify(fields).slice(0, -1)},"${key}":`), ...value, CLOSE_OBJECT];
  const out = new Output(USUAL_BYTES);
  packMap(out, fields, 1);
  packOwn(out, key);
  return [out.finish(), ...value];
}

/** All the values of `parts`, which are in `codec` already, as one list. */
export function encodeValues(codec: Codec, parts: readonly Rows[]): Pieces {
  const runs = parts
    .map(({ bytes, offsets, count, width }) => bytes.subarray(offsets[0], offsets[count * width]))
    .filter((run) => run.length > 0);
  if (codec === "json") {
    const withoutComma = runs.pop()?.subarray(0, -1) ?? NOTHING;
    return [OPEN_LIST, ...runs, withoutComma, CLOSE_LIST];
  }
  const length = parts.reduce((sum, { count, width }) => sum + count * width, 0);
  return [header(ARRAY_32, length), ...runs];
}

export function classicFrame(codec: Codec, body: Pieces): Pieces {
  return codec === "json" ? [...body, CLASSIC_END] : body;
}

export function batchFrame(codec: Codec, body: Pieces): Pieces {
  if (codec === "json") return [...body, LINE_END];
  const length = body.reduce((sum, piece) => sum + piece.length, 0);
  return [header(FRAME_MARK, length), ...body];
}

function header(mark: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(FRAME_HEADER_BYTES);
  bytes[0] = mark;
  bytes.writeUInt32BE(length, 1);
  return bytes;
}

/** `JSON.stringify` would refuse a bigint, and write `-0.0` and a large float as integers. */
function toJson(value: unknown): string {
  if (typeof value === "bigint") return String(value);
  if (value instanceof Float) return floatText(Number(value));
  if (typeof value === "number")
    return Number.isSafeInteger(value) && !Object.is(value, -0) ? String(value) : floatText(value);
  if (Array.isArray(value)) return `[${value.map(toJson).join(",")}]`;
  if (!isMap(value)) return JSON.stringify(value ?? null);
  const members = Object.entries(value).map(([key, member]) => `${JSON.stringify(key)}:${toJson(member)}`);
  return `{${members.join(",")}}`;
}

function exactValue(value: unknown): Value {
  if (value instanceof Float) return Number(value);
  if (Number.isSafeInteger(value)) return BigInt(value as number);
  if (Array.isArray(value)) return value.map(exactValue);
  if (!isMap(value)) return (value ?? null) as Value;
  return new Map(Object.entries(value).map(([key, member]) => [key, exactValue(member)]));
}

function isMap(value: unknown): value is object {
  return Object.prototype.toString.call(value) === "[object Object]";
}
