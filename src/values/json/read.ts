import { MALFORMED_ESCAPE, TOO_DEEP, TreeReader } from "../tree-reader.ts";
import { MARKER, MAX_WIRE_DEPTH, type Value } from "../value.ts";
import {
  CLOSE_LIST,
  CLOSE_MAP,
  COMMA,
  closingQuote,
  isDigit,
  isInteger,
  LETTER_F,
  LETTER_N,
  LETTER_T,
  numberAt,
  OPEN_LIST,
  OPEN_MAP,
  QUOTE,
  skipSpace,
  wordEnd,
} from "./tokens.ts";
import { JsonWalker } from "./walk.ts";

const LONE_SURROGATES = /\p{Surrogate}/gu;

export class JsonReader extends TreeReader {
  read(depth: number): Value {
    const { bytes } = this;
    const start = skipSpace(bytes, this.at);
    const first = bytes[start];
    if (first === QUOTE) return this.quoted(start);
    if (first !== OPEN_LIST && first !== OPEN_MAP) return this.word(start);
    if (depth >= MAX_WIRE_DEPTH) {
      this.at = new JsonWalker(bytes, bytes.length).value(start);
      return this.refuse(TOO_DEEP);
    }
    this.at = start + 1;
    return first === OPEN_LIST ? this.list(depth + 1) : this.map(depth + 1);
  }

  private word(start: number): Value {
    const { bytes } = this;
    const end = wordEnd(bytes, start);
    this.at = end;
    if (bytes[start] === LETTER_N) return null;
    if (bytes[start] === LETTER_T) return true;
    if (bytes[start] === LETTER_F) return false;
    if (isInteger(bytes, start, end)) return this.integer(BigInt(bytes.toString("latin1", start, end)));
    const float = numberAt(bytes, start, end);
    if (!isDigit(bytes[end - 1])) this.unescapedNonFinite ??= `a bare ${float}, which JSON lacks`;
    return float;
  }

  private quoted(start: number): string {
    const end = closingQuote(this.bytes, start + 1);
    this.at = end + 1;
    const written = this.text(start + 1, end);
    if (!written.includes("\\")) return written;
    return (JSON.parse(`"${written}"`) as string).replace(LONE_SURROGATES, () => {
      this.refuse("text with a lone surrogate, which is not valid Unicode");
      return "\ufffd";
    });
  }

  private list(depth: number): Value[] {
    const list: Value[] = [];
    while (this.hasMore(CLOSE_LIST)) list.push(this.read(depth));
    return list;
  }

  private map(depth: number): Value {
    const map = new Map<string, Value>();
    let written = 0;
    for (; this.hasMore(CLOSE_MAP); written++) {
      const start = this.at;
      const key = this.quoted(start);
      // Refuse the key `$polybolt` if it is written with backslash escapes. Adapters search for that key's plain bytes,
      // so some would treat this map as an escape and others would not.
      if (key === MARKER && this.at - start !== MARKER.length + 2) this.refuse(MALFORMED_ESCAPE);
      this.at = skipSpace(this.bytes, this.at) + 1;
      map.set(key, this.read(depth));
    }
    return this.resolve(map, written);
  }

  /** Moves to the next entry of a list or map and returns true, or moves past its closing bracket and returns false. */
  private hasMore(closer: number): boolean {
    const at = skipSpace(this.bytes, this.at);
    const byte = this.bytes[at];
    if (byte === closer) this.at = at + 1;
    else this.at = byte === COMMA ? skipSpace(this.bytes, at + 1) : at;
    return byte !== closer;
  }
}
