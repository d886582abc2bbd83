import { BLOCK_BYTES, viewOf } from "./block.ts";
import { treeReader } from "./decode.ts";
import { ESCAPE, HUGE, IRREGULAR, MAYBE_INVALID, NON_FINITE } from "./flags.ts";
import { CLOSE_LIST, COMMA, OPEN_LIST, SPACE } from "./json/tokens.ts";
import { JsonWalker } from "./json/walk.ts";
import { MalformedError } from "./malformed-error.ts";
import { FIXSTR, HEAD_SIZE, KIND, LIST, lengthAt } from "./msgpack/tokens.ts";
import { MsgpackWalker, skipMsgpack } from "./msgpack/walk.ts";
import type { Codec } from "./rows.ts";
import { TOO_DEEP } from "./tree-reader.ts";
import { isShortAscii } from "./utf8.ts";
import { MAX_DEPTH, type Value } from "./value.ts";

export { MalformedError };

/** A validated list of tuple values. */
export interface Scan {
  readonly bytes: Buffer;
  /** The position in `bytes` after the list. */
  readonly end: number;
  readonly length: number;
  /** The position in `bytes` at which each value starts, and then the position after the last value, as in `Rows`. */
  readonly offsets: Int32Array;
  readonly flags: number;
  /** The values that the protocol does not allow, in order. It is undefined if there are none. */
  readonly refused: Refusal[] | undefined;
}

export interface Refusal {
  /** The index of the refused value in the list. */
  readonly index: number;
  /** Describes what the value is or holds, for an error message. An example is "a datetime.date". */
  readonly reason: string;
}

/**
 * Says who wrote the values, which decides what is allowed in them. `batch` and `classic` mean a child process that
 * speaks that protocol. `record` means an outside system, such as Kafka, that a built-in has read from.
 */
type Protocol = "batch" | "classic" | "record";

/**
 * Validates the list at `start`, and finds where each of its values begins. In JSON it also changes `bytes` into the
 * form that `Rows` needs: the closing bracket becomes a comma, and line breaks become spaces. The same JSON list
 * therefore cannot be scanned twice.
 */
export function scanValues(codec: Codec, bytes: Buffer, start: number, limit: number, protocol: Protocol): Scan {
  const checker = new ValueChecker(codec, bytes, protocol);
  return codec === "json" ? scanJson(bytes, start, limit, checker) : scanMsgpack(bytes, start, limit, checker);
}

/**
 * Returns the position after the value at `start`, or -1 if the value is incomplete. A JSON number that ends exactly at
 * `limit` counts as incomplete, because more digits may follow.
 */
export function skipValue(codec: Codec, bytes: Buffer, start: number, limit: number): number {
  return codec === "json" ? new JsonWalker(bytes, limit).value(start) : skipMsgpack(bytes, start, limit);
}

/** Returns the flags of the one value that lies between `start` and `end`. */
export function flagsOf(codec: Codec, bytes: Buffer, start: number, end: number): number {
  const walker = codec === "json" ? new JsonWalker(bytes, end) : new MsgpackWalker(bytes, end);
  walker.value(start);
  return walker.flags;
}

/** JSON does not state a list's length, so offsets are collected in this reused array and copied out at the end. */
const scratchOffsets = new Int32Array(1 << 16);

function scanJson(bytes: Buffer, start: number, limit: number, checker: ValueChecker): Scan {
  const walker = new JsonWalker(bytes, limit);
  const open = walker.space(start);
  if (open >= 0 && bytes[open] !== OPEN_LIST) throw walker.unexpected(open, "a list");
  let at = open < 0 ? -1 : walker.space(open + 1);
  if (at < 0) throw truncatedListError(limit);
  if (bytes[at] === CLOSE_LIST) return checker.result(at + 1, Int32Array.of(at));

  let offsets = scratchOffsets;
  let length = 0;
  offsets[0] = at;
  for (;;) {
    const after = walker.space(walker.value(at));
    if (after < 0) throw truncatedListError(limit);
    const separator = bytes[after];
    if (separator !== COMMA && separator !== CLOSE_LIST) throw walker.unexpected(after, "a comma or the list's end");
    if (walker.flags !== 0) checker.check(walker, length, at);
    at = after + 1;
    if (++length === offsets.length) offsets = doubled(offsets);
    offsets[length] = at;
    if (separator === CLOSE_LIST) break;
  }
  bytes[at - 1] = COMMA;
  // Valid JSON text holds no unescaped control character, so every byte below a space is white space and can be
  // replaced.
  if (walker.sawLineBreak) for (let i = open; i < at; i++) if (bytes[i] < SPACE) bytes[i] = SPACE;
  return checker.result(at, offsets.slice(0, length + 1));
}

function scanMsgpack(bytes: Buffer, start: number, limit: number, checker: ValueChecker): Scan {
  if (start >= limit) throw truncatedListError(limit);
  if (KIND[bytes[start]] !== LIST) {
    throw new MalformedError(`expected a list but found byte 0x${bytes[start].toString(16)}`, start);
  }
  const at = start + HEAD_SIZE[bytes[start]];
  const length = lengthAt(bytes, start);
  if (at + length > limit) throw truncatedListError(limit);

  const walker = new MsgpackWalker(bytes, limit);
  const offsets = new Int32Array(length + 1);
  offsets[0] = at;
  const view = viewOf(bytes);
  for (let index = 0; index < length; index++) {
    index = skipShortAscii(bytes, view, limit, offsets, index);
    if (index === length) break;
    const end = walker.value(offsets[index]);
    if (end < 0) throw truncatedListError(limit);
    if (walker.flags !== 0) checker.check(walker, index, offsets[index]);
    offsets[index + 1] = end;
  }
  return checker.result(offsets[length], offsets);
}

/**
 * Records the offsets of the values from index `first` on, as long as they are short ASCII texts, which are the most
 * common values. Returns the index of the first value of another kind.
 */
function skipShortAscii(bytes: Buffer, view: DataView, limit: number, offsets: Int32Array, first: number): number {
  let index = first;
  for (let at = offsets[first]; index < offsets.length - 1 && at + BLOCK_BYTES < limit; ) {
    const size = bytes[at] - FIXSTR;
    if (size < 0 || size > BLOCK_BYTES || !isShortAscii(view, at + 1, size)) break;
    at += 1 + size;
    offsets[++index] = at;
  }
  return index;
}

/** Collects the flags of a list's values, and decodes the few values that the protocol may not allow, to check them. */
class ValueChecker {
  private flags = 0;
  private refused: Refusal[] | undefined;
  private readonly codec: Codec;
  private readonly bytes: Buffer;
  private readonly protocol: Protocol;

  constructor(codec: Codec, bytes: Buffer, protocol: Protocol) {
    this.codec = codec;
    this.bytes = bytes;
    this.protocol = protocol;
  }

  /**
   * Takes the flags of the value that the walker has just passed, and records a refusal if the value is not allowed.
   */
  check(walker: JsonWalker | MsgpackWalker, index: number, start: number): void {
    const bits = walker.flags;
    walker.clearFlags();
    this.flags |= bits;
    if ((bits & (ESCAPE | MAYBE_INVALID | HUGE | NON_FINITE)) === 0) return;

    const reader = treeReader(this.codec, this.bytes, start);
    const reason = isDeeper(reader.read(0), MAX_DEPTH)
      ? TOO_DEEP
      : (reader.refusal ??
        (this.protocol === "classic" ? undefined : reader.hugeInteger) ??
        (this.protocol === "batch" ? reader.unescapedNonFinite : undefined));
    if (reader.sawIntegerKey) this.flags |= IRREGULAR;
    if (reason === undefined) return;
    this.flags |= MAYBE_INVALID;
    this.refused ??= [];
    this.refused.push({ index, reason });
  }

  result(end: number, offsets: Int32Array): Scan {
    return { bytes: this.bytes, end, length: offsets.length - 1, offsets, flags: this.flags, refused: this.refused };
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

function truncatedListError(limit: number): MalformedError {
  return new MalformedError("the list of values is cut short", limit);
}
