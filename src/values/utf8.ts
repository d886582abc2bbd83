import { isUtf8 } from "node:buffer";
import { BLOCK_MASKS } from "./block.ts";

/**
 * A text of up to this many bytes is checked with a loop. Node's `isUtf8` needs a new Buffer object for each text, and
 * creating one costs about as much as such a loop.
 */
const SHORT = 64;

export function isText(bytes: Buffer, start: number, end: number): boolean {
  if (end - start > SHORT) return isUtf8(bytes.subarray(start, end));
  for (let at = start; at < end; at++) if (bytes[at] >= 0x80) return isShortText(bytes, at, end);
  return true;
}

/**
 * Whether the bytes from `start` up to `end` are all ASCII. It reads four bytes at a time, so there must be at least
 * four.
 */
export function isAscii(view: DataView, start: number, end: number): boolean {
  let seen = view.getInt32(end - 4, true);
  for (let at = start; at < end - 4; at += 4) seen |= view.getInt32(at, true);
  return (seen & 0x80808080) === 0;
}

/** The lowest code point that may be written with each number of bytes. UTF-8 forbids a longer form than necessary. */
const LOWEST = [0, 0, 0x80, 0x800, 0x10000];

function isShortText(bytes: Buffer, start: number, end: number): boolean {
  for (let at = start; at < end; ) {
    const lead = bytes[at++];
    if (lead < 0x80) continue;
    const size = Math.clz32(~(lead << 24));
    if (size < 2 || size > 4 || at + size - 1 > end) return false;
    let point = lead & (0x7f >> size);
    for (let i = 1; i < size; i++) {
      if ((bytes[at] & 0xc0) !== 0x80) return false;
      point = (point << 6) | (bytes[at++] & 0x3f);
    }
    if (point < LOWEST[size] || point > 0x10ffff || (point >= 0xd800 && point <= 0xdfff)) return false;
  }
  return true;
}

/**
 * Whether a text of at most `BLOCK_BYTES` bytes is all ASCII. `view` must have `BLOCK_BYTES` bytes from `start` on,
 * even if the text is shorter.
 */
export function isShortAscii(view: DataView, start: number, length: number): boolean {
  const mask = length * 4;
  const seen =
    (view.getInt32(start, true) & BLOCK_MASKS[mask]) |
    (view.getInt32(start + 4, true) & BLOCK_MASKS[mask + 1]) |
    (view.getInt32(start + 8, true) & BLOCK_MASKS[mask + 2]) |
    (view.getInt32(start + 12, true) & BLOCK_MASKS[mask + 3]);
  return (seen & 0x80808080) === 0;
}
