import { Output } from "../../values/bytes.ts";
import { Float } from "../../values/float.ts";
import { writePlain, writePlainMap } from "../../values/msgpack/plain.ts";
import type { Codec, Rows } from "../../values/rows.ts";
import { floatText } from "../../values/value.ts";
import { ARRAY_32, FRAME_HEADER_BYTES, FRAME_MARK } from "./syntax.ts";

const USUAL_BYTES = 96;
const NOTHING = Buffer.alloc(0);
const OPEN_LIST = Buffer.from("[");
const CLOSE_LIST = Buffer.from("]");
const CLASSIC_END = Buffer.from("\nend\n");
const LINE_END = Buffer.from("\n");
const CLOSE_OBJECT = Buffer.from("}");

/**
 * The bytes of a message, in pieces. The pieces are joined only when they are written, so that they are copied only
 * once.
 */
export type Pieces = Buffer[];

/**
 * Encodes a message that the host itself creates, such as a request or the handshake. A bigint and a number that is a
 * safe integer are written as integers. A `Float` and any other number are written as floats.
 */
export function encode(codec: Codec, value: unknown): Buffer {
  if (codec === "json") return Buffer.from(toJson(value));
  const out = new Output(USUAL_BYTES);
  writePlain(out, value);
  return out.finish();
}

/**
 * Encodes a map that holds `fields` and then one more entry, `key`, whose `value` is encoded already. The values in
 * `fields` must be texts or finite numbers.
 */
export function encodeWith(codec: Codec, fields: object, key: string, value: Pieces): Pieces {
  if (codec === "json")
    return [Buffer.from(`${JSON.stringify(fields).slice(0, -1)},"${key}":`), ...value, CLOSE_OBJECT];
  const out = new Output(USUAL_BYTES);
  writePlainMap(out, fields, 1);
  writePlain(out, key);
  return [out.finish(), ...value];
}

/** Joins all the values of `parts` into one encoded list. The parts must be in `codec` already. */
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

/**
 * Writes JSON in which integers and floats stay distinct. `JSON.stringify` cannot be used, because it refuses a bigint,
 * and writes `-0.0` and large floats as integers.
 */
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

function isMap(value: unknown): value is object {
  return Object.prototype.toString.call(value) === "[object Object]";
}
