import type { Output } from "../bytes.ts";
import {
  LIST_HEADS,
  MAP_HEADS,
  patchHead,
  TEXT_HEADS,
  writeBigInteger,
  writeFloat,
  writeInteger,
  writeLiteral,
} from "../msgpack/write.ts";
import {
  BACKSLASH,
  CLOSE_LIST,
  CLOSE_MAP,
  closingQuote,
  isInteger,
  LETTER_F,
  LETTER_N,
  LETTER_T,
  numberAt,
  OPEN_LIST,
  OPEN_MAP,
  QUOTE,
  SAFE_DIGITS,
  skipSpace,
  unescapeText,
  wordEnd,
} from "./tokens.ts";

/**
 * Converts the JSON value at `start` to msgpack, and returns the position after it. The value must be valid JSON that
 * ends at or before `limit`, and must have neither the `MAYBE_INVALID` flag nor an integer beyond 64 bits.
 */
export function jsonToMsgpack(bytes: Buffer, start: number, limit: number, out: Output): number {
  const at = skipSpace(bytes, start);
  const first = bytes[at];
  if (first === QUOTE) return text(bytes, at + 1, limit, out);
  if (first === OPEN_LIST || first === OPEN_MAP) return container(bytes, at, limit, out);

  const end = wordEnd(bytes, at);
  if (first === LETTER_N) writeLiteral(out, null);
  else if (first === LETTER_T || first === LETTER_F) writeLiteral(out, first === LETTER_T);
  else if (!isInteger(bytes, at, end)) writeFloat(out, numberAt(bytes, at, end));
  else if (end - at <= SAFE_DIGITS) writeInteger(out, numberAt(bytes, at, end));
  else writeBigInteger(out, BigInt(bytes.toString("latin1", at, end)));
  return end;
}

function text(bytes: Buffer, start: number, limit: number, out: Output): number {
  const target = out.reserve(limit - start);
  const headAt = out.at;
  let to = headAt + 1;
  let at = start;
  for (let byte = bytes[at]; byte !== QUOTE && byte !== BACKSLASH; byte = bytes[++at]) target[to++] = byte;
  if (bytes[at] === BACKSLASH) {
    const end = closingQuote(bytes, at);
    to = unescapeText(bytes, at, end, target, to);
    at = end;
  }
  out.at = to;
  patchHead(out, TEXT_HEADS, headAt, to - headAt - 1);
  return at + 1;
}

function container(bytes: Buffer, start: number, limit: number, out: Output): number {
  const isList = bytes[start] === OPEN_LIST;
  const closer = isList ? CLOSE_LIST : CLOSE_MAP;
  const headAt = out.at;
  out.byte(0);
  let items = 0;
  let at = skipSpace(bytes, start + 1);
  for (; bytes[at] !== closer; items++) {
    // Skip the comma or colon that comes before every key and value except the first.
    at = skipSpace(bytes, jsonToMsgpack(bytes, items === 0 ? at : at + 1, limit, out));
  }
  patchHead(out, isList ? LIST_HEADS : MAP_HEADS, headAt, isList ? items : items / 2);
  return at + 1;
}
