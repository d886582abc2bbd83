import type { Output } from "../bytes.ts";
import { BACKSLASH, MINUS, QUOTE, SPACE, ZERO } from "./tokens.ts";

const DELETE = 0x7f;
/**
 * The first byte of the UTF-8 for U+0080 to U+00BF. The characters below U+00A0 in that range are control characters.
 */
const C1_LEAD = 0xc2;

const MAY_NEED_ESCAPE = new Uint8Array(256).fill(1, 0, SPACE);
for (const byte of [QUOTE, BACKSLASH, DELETE, C1_LEAD]) MAY_NEED_ESCAPE[byte] = 1;

const ESCAPES = Array.from({ length: 0xa0 }, (_, point) =>
  point < DELETE ? JSON.stringify(String.fromCharCode(point)).slice(1, -1) : `\\u00${point.toString(16)}`,
);

/**
 * Writes valid UTF-8 as a quoted JSON text. Every control character is escaped, even those that JSON allows, because a
 * terminal would treat them as commands.
 */
export function writeJsonText(out: Output, source: Buffer, start: number, end: number): void {
  let bytes = out.reserve(end - start + 2);
  let to = out.at;
  bytes[to++] = QUOTE;
  for (let from = start; from < end; from++) {
    const byte = source[from];
    if (MAY_NEED_ESCAPE[byte] === 0 || (byte === C1_LEAD && source[from + 1] >= 0xa0)) {
      bytes[to++] = byte;
    } else {
      out.at = to;
      out.ascii(ESCAPES[byte === C1_LEAD ? source[++from] : byte]);
      bytes = out.reserve(end - from);
      to = out.at;
    }
  }
  bytes[to++] = QUOTE;
  out.at = to;
}

/** Writes an integer, which must be within JavaScript's safe range. */
export function writeJsonInteger(out: Output, integer: number): void {
  if (Math.abs(integer) > 0x7fffffff) {
    out.ascii(String(integer));
    return;
  }
  const bytes = out.reserve(11);
  if (integer < 0) bytes[out.at++] = MINUS;
  let rest = Math.abs(integer) | 0;
  let length = 1;
  for (let bound = 10; bound <= rest; bound *= 10) length++;
  for (let at = out.at + length - 1; at >= out.at; at--) {
    bytes[at] = ZERO + (rest % 10);
    rest = (rest / 10) | 0;
  }
  out.at += length;
}
