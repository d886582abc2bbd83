import { viewOf } from "../block.ts";
import { BYTES, floatFlags, HUGE, IRREGULAR, keyFlags, MAP, MAYBE_INVALID, NUMBER } from "../flags.ts";
import { MalformedError } from "../malformed-error.ts";
import { isAscii, isText } from "../utf8.ts";
import { MAX_DEPTH, MAX_WIRE_DEPTH } from "../value.ts";
import {
  BINARY,
  EXTENSION,
  FLOAT,
  floatAt,
  HEAD_SIZE,
  INTEGER,
  integerAt,
  KIND,
  LIST,
  LONG,
  lengthAt,
  PAIRS,
  TEXT,
  UINT64_BYTE,
  UNUSED,
} from "./tokens.ts";

/** For a text whose length is between these two limits, reading four bytes at a time is the fastest check for ASCII. */
const LONG_TEXT = 24;
const VERY_LONG_TEXT = 400;

/**
 * Returns the position after the value at `start`, or -1 if the value goes past `limit`. It uses no recursion, so that
 * deep nesting cannot overflow the stack.
 */
export function skipMsgpack(bytes: Buffer, start: number, limit: number): number {
  let at = start;
  for (let awaited = 1; awaited > 0; awaited--) {
    if (at >= limit) return -1;
    const kind = KIND[bytes[at]];
    if (kind === UNUSED) throw new MalformedError("expected a value but found byte 0xc1", at);
    const content = at + HEAD_SIZE[bytes[at]];
    if (content > limit) return -1;
    const length = lengthAt(bytes, at);
    at = content;
    if (kind === LIST) awaited += length;
    else if (kind === PAIRS) awaited += length * 2;
    else at += length;
  }
  return at > limit ? -1 : at;
}

/** Validates msgpack without decoding it, and collects the flags of the values that it passes. */
export class MsgpackWalker {
  /** The flags of all values that were walked since the last call of `clearFlags`. */
  flags = 0;
  private readonly bytes: Buffer;
  private readonly limit: number;
  private view: DataView | undefined;

  constructor(bytes: Buffer, limit: number) {
    this.bytes = bytes;
    this.limit = limit;
  }

  clearFlags(): void {
    this.flags = 0;
  }

  /** Returns the position after the value at `at`, or -1 if the value goes past the limit. */
  value(at: number, depth = 0): number {
    const { bytes, limit } = this;
    if (at >= limit) return -1;
    const first = bytes[at];
    if (first < 0x80) return at + 1;
    const content = at + HEAD_SIZE[first];
    if (content > limit) return -1;
    if (KIND[first] !== TEXT) return this.other(at, content, depth);
    const end = content + lengthAt(bytes, at);
    if (end > limit) return -1;
    const isPlain = end - content >= LONG_TEXT && this.isAscii(content, end);
    if (!isPlain && !isText(bytes, content, end)) this.flags |= MAYBE_INVALID;
    return end;
  }

  private isAscii(start: number, end: number): boolean {
    this.view ??= viewOf(this.bytes);
    return end - start <= VERY_LONG_TEXT && isAscii(this.view, start, end);
  }

  private other(at: number, content: number, depth: number): number {
    const { bytes } = this;
    const kind = KIND[bytes[at]];
    switch (kind) {
      case LIST:
      case PAIRS:
        if (depth >= MAX_DEPTH) this.flags |= MAYBE_INVALID;
        if (depth >= MAX_WIRE_DEPTH) return skipMsgpack(bytes, at, this.limit);
        return kind === LIST
          ? this.list(content, lengthAt(bytes, at), depth + 1)
          : this.pairs(content, lengthAt(bytes, at), depth + 1);
      case FLOAT:
        this.flags |= floatFlags(floatAt(bytes, at));
        return content;
      case LONG:
        if (!Number.isSafeInteger(integerAt(bytes, at))) this.flags |= NUMBER;
        if (bytes[at] === UINT64_BYTE && bytes[at + 1] >= 0x80) this.flags |= HUGE;
        return content;
      case BINARY:
      case EXTENSION:
      case UNUSED:
        this.flags |= kind === BINARY ? BYTES : MAYBE_INVALID;
        return skipMsgpack(bytes, at, this.limit);
      default:
        return content;
    }
  }

  private list(start: number, length: number, depth: number): number {
    let at = start;
    for (let i = 0; i < length && at >= 0; i++) at = this.value(at, depth);
    return at;
  }

  private pairs(start: number, length: number, depth: number): number {
    const { bytes } = this;
    if (length === 0) this.flags |= MAP;
    let at = start;
    for (let i = 0; i < length && at >= 0; i++) {
      const keyEnd = this.value(at, depth);
      if (keyEnd < 0) return -1;
      const kind = KIND[bytes[at]];
      if (kind === TEXT) this.flags |= keyFlags(bytes, at + HEAD_SIZE[bytes[at]], keyEnd);
      else this.flags |= kind === INTEGER || kind === LONG ? IRREGULAR : MAYBE_INVALID;
      at = this.value(keyEnd, depth);
    }
    return at;
  }
}
