import {
  floatFlags,
  HUGE,
  IRREGULAR,
  integerFlags,
  keyFlags,
  MAP,
  MAYBE_INVALID,
  NON_FINITE,
  NUMBER,
} from "../flags.ts";
import { MalformedError } from "../malformed-error.ts";
import { isText } from "../utf8.ts";
import { MAX_DEPTH } from "../value.ts";
import {
  BACKSLASH,
  CLOSE_LIST,
  CLOSE_MAP,
  COLON,
  COMMA,
  codeUnitAt,
  DOT,
  hexDigit,
  isDigit,
  LETTER_F,
  LETTER_N,
  LETTER_T,
  LETTER_U,
  MINUS,
  numberAt,
  OPEN_LIST,
  OPEN_MAP,
  QUOTE,
  SAFE_DIGITS,
  SPACE,
  UNESCAPED,
  ZERO,
} from "./tokens.ts";

const PLUS = 0x2b;
const LETTER_E = 0x65;
const CAPITAL_I = 0x49;
const CAPITAL_N = 0x4e;
const INT64_CHARACTERS = 20;

/**
 * Validates JSON without decoding it, and collects the flags of the values that it passes. Each method returns the
 * position after its token, or -1 if the token is not complete before the limit.
 */
export class JsonWalker {
  /** The flags of all values that were walked since the last call of `clearFlags`. */
  flags = 0;
  /** True once the walker has passed a line break or a tab between two tokens. */
  sawLineBreak = false;
  private readonly bytes: Buffer;
  private readonly limit: number;
  private sawBackslash = false;
  /** The closing bracket that each open list or map needs, from the outermost to the innermost. */
  private closers: Uint8Array | undefined;

  constructor(bytes: Buffer, limit: number) {
    this.bytes = bytes;
    this.limit = limit;
  }

  clearFlags(): void {
    this.flags = 0;
  }

  value(start: number): number {
    const at = this.space(start);
    if (at < 0) return -1;
    const byte = this.bytes[at];
    return byte === OPEN_LIST || byte === OPEN_MAP ? this.container(at) : this.scalar(at);
  }

  /**
   * Returns the position of the next byte that is not white space. If `start` is -1, which means that the previous
   * token was incomplete, it returns -1 too, so that calls can be chained.
   */
  space(start: number): number {
    if (start < 0) return -1;
    for (let at = start; at < this.limit; at++) {
      const byte = this.bytes[at];
      if (byte > SPACE) return at;
      if (byte === 0x0a || byte === 0x0d || byte === 0x09) this.sawLineBreak = true;
      else if (byte !== SPACE) return at;
    }
    return -1;
  }

  unexpected(at: number, wanted: string): MalformedError {
    const byte = this.bytes[at];
    const found = byte > SPACE && byte < 0x7f ? `'${String.fromCharCode(byte)}'` : `byte 0x${byte.toString(16)}`;
    return new MalformedError(`expected ${wanted} but found ${found}`, at);
  }

  /**
   * Validates a list or a map, and returns the position after it, or -1 if it is incomplete. It uses no recursion, so
   * that deep nesting cannot overflow the stack.
   */
  private container(start: number): number {
    const { bytes } = this;
    let at = start;
    let depth = 0;
    for (;;) {
      const byte = bytes[at];
      let entered = false;
      if (byte === OPEN_LIST || byte === OPEN_MAP) {
        const closer = byte === OPEN_LIST ? CLOSE_LIST : CLOSE_MAP;
        this.open(depth++, closer);
        at = this.space(at + 1);
        entered = at >= 0 && bytes[at] !== closer;
        if (!entered && closer === CLOSE_MAP) this.flags |= MAP;
      } else {
        at = this.space(this.scalar(at));
      }
      const closers = this.closers as Uint8Array;
      if (!entered) {
        while (at >= 0 && bytes[at] === closers[depth - 1]) {
          if (--depth === 0) return at + 1;
          at = this.space(at + 1);
        }
        if (at < 0) return -1;
        if (bytes[at] !== COMMA) throw this.unexpected(at, "a comma or a closing bracket");
        at = this.space(at + 1);
      }
      if (at >= 0 && closers[depth - 1] === CLOSE_MAP) at = this.space(this.key(at));
      if (at < 0) return -1;
    }
  }

  private open(depth: number, closer: number): void {
    if (depth >= MAX_DEPTH) this.flags |= MAYBE_INVALID;
    this.closers ??= new Uint8Array(32);
    if (depth === this.closers.length) {
      const larger = new Uint8Array(depth * 2);
      larger.set(this.closers);
      this.closers = larger;
    }
    this.closers[depth] = closer;
  }

  /**
   * Validates a map's key and the colon after it. Returns the position after the colon, or -1 if they are incomplete.
   */
  private key(start: number): number {
    const { bytes } = this;
    if (bytes[start] !== QUOTE) throw this.unexpected(start, "a key in double quotes");
    this.sawBackslash = false;
    const end = this.text(start);
    const colon = this.space(end);
    if (colon < 0) return -1;
    if (bytes[colon] !== COLON) throw this.unexpected(colon, "a colon");
    if (this.sawBackslash) {
      const key = Buffer.from(JSON.parse(bytes.toString("utf8", start, end)));
      this.flags |= keyFlags(key, 0, key.length);
    } else {
      this.flags |= keyFlags(bytes, start + 1, end - 1);
    }
    return colon + 1;
  }

  private scalar(at: number): number {
    const byte = this.bytes[at];
    if (byte === QUOTE) return this.text(at);
    if (byte === MINUS || isDigit(byte)) return this.number(at);
    if (byte === LETTER_N) return this.word(at, "null");
    if (byte === LETTER_T) return this.word(at, "true");
    if (byte === LETTER_F) return this.word(at, "false");
    if (byte !== CAPITAL_N && byte !== CAPITAL_I) throw this.unexpected(at, "a value");
    this.flags |= NON_FINITE;
    return this.word(at, byte === CAPITAL_N ? "NaN" : "Infinity");
  }

  private word(start: number, word: string): number {
    for (let i = 1; i < word.length; i++) {
      if (start + i >= this.limit) return -1;
      if (this.bytes[start + i] !== word.charCodeAt(i)) throw this.unexpected(start + i, word);
    }
    return start + word.length;
  }

  private text(start: number): number {
    const { bytes, limit } = this;
    let seen = 0;
    for (let at = start + 1; at < limit; ) {
      const byte = bytes[at];
      if (byte === QUOTE) {
        if (seen >= 0x80 && !isText(bytes, start + 1, at)) this.flags |= MAYBE_INVALID;
        return at + 1;
      }
      if (byte === BACKSLASH) {
        at = this.backslash(at);
      } else {
        if (byte < SPACE) throw this.unexpected(at, "text with its control characters escaped");
        seen |= byte;
        at++;
      }
    }
    return -1;
  }

  /**
   * Validates one backslash escape, and returns the position after it. If the escape is incomplete, that position may
   * be past the limit.
   */
  private backslash(start: number): number {
    const { bytes, limit } = this;
    this.sawBackslash = true;
    if (start + 1 >= limit || UNESCAPED[bytes[start + 1]] !== 0) return start + 2;
    if (bytes[start + 1] !== LETTER_U) throw this.unexpected(start + 1, "one of JSON's backslash escapes");
    const end = start + 6;
    const unit = this.codeUnit(start + 2);
    if (unit < 0xd800 || unit > 0xdfff) return end;
    if (unit < 0xdc00 && end + 1 < limit && bytes[end] === BACKSLASH && bytes[end + 1] === LETTER_U) {
      if ((this.codeUnit(end + 2) & 0xfc00) === 0xdc00) return end + 6;
    }
    this.flags |= MAYBE_INVALID;
    return end;
  }

  private codeUnit(start: number): number {
    for (let at = start; at < start + 4; at++) {
      if (at >= this.limit) return 0;
      if (hexDigit(this.bytes[at]) < 0) throw this.unexpected(at, "a hex digit");
    }
    return codeUnitAt(this.bytes, start);
  }

  private number(start: number): number {
    const { bytes, limit } = this;
    const first = bytes[start] === MINUS ? start + 1 : start;
    if (first < limit && bytes[first] === CAPITAL_I) return this.scalar(first);
    const point = first < limit && bytes[first] === ZERO ? first + 1 : this.digits(first);
    if (point >= limit) return -1;
    let end = bytes[point] === DOT ? this.digits(point + 1) : point;
    const hasExponent = end < limit && (bytes[end] | 0x20) === LETTER_E;
    if (hasExponent) end = this.digits(bytes[end + 1] === PLUS || bytes[end + 1] === MINUS ? end + 2 : end + 1);
    if (end >= limit) return -1;

    if (end === point) {
      if (end - first > SAFE_DIGITS) this.flags |= this.longIntegerFlags(start, end);
      else if (first > start && bytes[first] === ZERO) this.flags |= IRREGULAR;
    } else if (hasExponent || point - first >= SAFE_DIGITS || mayRoundToWhole(bytes, point)) {
      this.flags |= floatFlags(numberAt(bytes, start, end));
    }
    return end;
  }

  private longIntegerFlags(start: number, end: number): number {
    if (end - start > INT64_CHARACTERS) return NUMBER | HUGE;
    return integerFlags(BigInt(this.bytes.toString("latin1", start, end)));
  }

  /**
   * Validates one or more digits, and returns the position after them. A result at or past the limit means that more
   * digits may still follow.
   */
  private digits(start: number): number {
    let at = start;
    while (at < this.limit && isDigit(this.bytes[at])) at++;
    if (at === start && at < this.limit) throw this.unexpected(at, "a digit");
    return at;
  }
}

function mayRoundToWhole(bytes: Buffer, point: number): boolean {
  return bytes[point + 1] === ZERO || bytes[point + 1] === ZERO + 9;
}
