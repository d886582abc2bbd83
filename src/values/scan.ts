import { BLOCK_BYTES, viewOf } from "./block.ts";
import { treeReader } from "./decode.ts";
import { CLOSE_LIST, COMMA, OPEN_LIST, SPACE } from "./json/tokens.ts";
import { JsonWalker } from "./json/walk.ts";
import { MalformedError } from "./malformed-error.ts";
import { FIXSTR, HEAD_SIZE, KIND, LIST, lengthAt } from "./msgpack/tokens.ts";
import { MsgpackWalker, skipMsgpack } from "./msgpack/walk.ts";
import { ESCAPE, HUGE, IRREGULAR, NON_FINITE, SUSPECT } from "./rare.ts";
import type { Codec } from "./rows.ts";
import { TOO_DEEP } from "./tree-reader.ts";
import { isShortAscii } from "./utf8.ts";
import { MAX_DEPTH, type Value } from "./value.ts";

export { MalformedError };

/** A validated list of tuple values. */
export interface Scan {
  readonly bytes: Buffer;
  /** Just past the list. */
  readonly end: number;
  readonly length: number;
  /** As in Rows: `length + 1` positions in `bytes`. */
  readonly offsets: Int32Array;
  readonly rare: number;
  /** The values that are outside the model, in order. Undefined if there are none. */
  readonly refused: Refusal[] | undefined;
}

export interface Refusal {
  /** A position in the list. */
  readonly index: number;
  /** What the value is or holds: "a datetime.date". */
  readonly reason: string;
}

/** Who wrote the values: a child on one of the two protocols, or the source of a `record` that a built-in reads. */
type Protocol = "batch" | "classic" | "record";

/**
 * Validates the list at `start` and finds its values. Under JSON it makes them fit for Rows in place: the closing bracket
 * becomes a comma and line breaks become spaces, so the same list cannot be scanned twice.
 */
export function scanValues(codec: Codec, bytes: Buffer, start: number, limit: number, protocol: Protocol): Scan {
  const judge = new Judge(codec, bytes, protocol);
  return codec === "json" ? scanJson(bytes, start, limit, judge) : scanMsgpack(bytes, start, limit, judge);
}

/** The end of the value at `start`, or -1 if it is incomplete, as a JSON number that touches the limit may be. */
export function skipValue(codec: Codec, bytes: Buffer, start: number, limit: number): number {
  return codec === "json" ? new JsonWalker(bytes, limit).value(start) : skipMsgpack(bytes, start, limit);
}

/** The bits of one value of some Rows. */
export function rareBits(codec: Codec, bytes: Buffer, start: number, end: number): number {
  const walker = codec === "json" ? new JsonWalker(bytes, end) : new MsgpackWalker(bytes, end);
  walker.value(start);
  return walker.rare;
}

/** JSON does not say how long a list is, so offsets gather here first. */
const gathered = new Int32Array(1 << 16);

function scanJson(bytes: Buffer, start: number, limit: number, judge: Judge): Scan {
  const walker = new JsonWalker(bytes, limit);
  const open = walker.space(start);
  if (open >= 0 && bytes[open] !== OPEN_LIST) throw walker.unexpected(open, "a list");
  let at = open < 0 ? -1 : walker.space(open + 1);
  if (at < 0) throw cutShort(limit);
  if (bytes[at] === CLOSE_LIST) return judge.scan(at + 1, Int32Array.of(at));

  let offsets = gathered;
  let length = 0;
  offsets[0] = at;
  for (;;) {
    const after = walker.space(walker.value(at));
    if (after < 0) throw cutShort(limit);
    const separator = bytes[after];
    if (separator !== COMMA && separator !== CLOSE_LIST) throw walker.unexpected(after, "a comma or the list's end");
    if (walker.rare !== 0) judge.consider(walker, length, at);
    at = after + 1;
    if (++length === offsets.length) offsets = doubled(offsets);
    offsets[length] = at;
    if (separator === CLOSE_LIST) break;
  }
  bytes[at - 1] = COMMA;
  // Valid text holds no raw control character, so all of these are white space.
  if (walker.sawLineBreak) for (let i = open; i < at; i++) if (bytes[i] < SPACE) bytes[i] = SPACE;
  return judge.scan(at, offsets.slice(0, length + 1));
}

function scanMsgpack(bytes: Buffer, start: number, limit: number, judge: Judge): Scan {
  if (start >= limit) throw cutShort(limit);
  if (KIND[bytes[start]] !== LIST) {
    throw new MalformedError(`expected a list but found byte 0x${bytes[start].toString(16)}`, start);
  }
  const at = start + HEAD_SIZE[bytes[start]];
  const length = lengthAt(bytes, start);
  if (at + length > limit) throw cutShort(limit);

  const walker = new MsgpackWalker(bytes, limit);
  const offsets = new Int32Array(length + 1);
  offsets[0] = at;
  const view = viewOf(bytes);
  for (let index = 0; index < length; index++) {
    index = passShortAscii(bytes, view, limit, offsets, index);
    if (index === length) break;
    const end = walker.value(offsets[index]);
    if (end < 0) throw cutShort(limit);
    if (walker.rare !== 0) judge.consider(walker, index, offsets[index]);
    offsets[index + 1] = end;
  }
  return judge.scan(offsets[length], offsets);
}

/** Finds the ends of the values from `first` on, while they are of the commonest kind. Returns the first that is not. */
function passShortAscii(bytes: Buffer, view: DataView, limit: number, offsets: Int32Array, first: number): number {
  let index = first;
  for (let at = offsets[first]; index < offsets.length - 1 && at + BLOCK_BYTES < limit; ) {
    const size = bytes[at] - FIXSTR;
    if (size < 0 || size > BLOCK_BYTES || !isShortAscii(view, at + 1, size)) break;
    at += 1 + size;
    offsets[++index] = at;
  }
  return index;
}

/** Gathers a list's rare bits, and decodes the few values that may be outside the model. */
class Judge {
  private rare = 0;
  private refused: Refusal[] | undefined;
  private readonly codec: Codec;
  private readonly bytes: Buffer;
  private readonly protocol: Protocol;

  constructor(codec: Codec, bytes: Buffer, protocol: Protocol) {
    this.codec = codec;
    this.bytes = bytes;
    this.protocol = protocol;
  }

  /** Takes the bits of the value that the walker has just passed. */
  consider(walker: { rare: number }, index: number, start: number): void {
    const bits = walker.rare;
    walker.rare = 0;
    this.rare |= bits;
    if ((bits & (ESCAPE | SUSPECT | HUGE | NON_FINITE)) === 0) return;

    const reader = treeReader(this.codec, this.bytes, start);
    const reason = isDeeper(reader.read(0), MAX_DEPTH)
      ? TOO_DEEP
      : (reader.refusal ??
        (this.protocol === "classic" ? undefined : reader.hugeInteger) ??
        (this.protocol === "batch" ? reader.bareWord : undefined));
    if (reader.sawIntegerKey) this.rare |= IRREGULAR;
    if (reason === undefined) return;
    this.rare |= SUSPECT;
    this.refused ??= [];
    this.refused.push({ index, reason });
  }

  scan(end: number, offsets: Int32Array): Scan {
    return { bytes: this.bytes, end, length: offsets.length - 1, offsets, rare: this.rare, refused: this.refused };
  }
}

function isDeeper(value: Value, depth: number): boolean {
  if (!Array.isArray(value) && !(value instanceof Map)) return false;
  if (depth === 0) return true;
  for (const item of value.values()) if (isDeeper(item, depth - 1)) return true;
  return false;
}

function doubled(offsets: Int32Array): Int32Array<ArrayBuffer> {
  const larger = new Int32Array(offsets.length * 2);
  larger.set(offsets);
  return larger;
}

function cutShort(limit: number): MalformedError {
  return new MalformedError("the list of values is cut short", limit);
}
