import { HEAD_SIZE, KIND, LIST, lengthAt, PAIRS, TEXT } from "../../values/msgpack/tokens.ts";

export const LF = 0x0a;
export const CR = 0x0d;

/**
 * The first byte of a msgpack frame in the batch protocol. This byte starts no msgpack value and never occurs in UTF-8.
 */
export const FRAME_MARK = 0xc1;
export const FRAME_HEADER_BYTES = 5;
export const ARRAY_32 = 0xdd;

export function startsMap(byte: number): boolean {
  return KIND[byte] === PAIRS;
}

export function startsArray(byte: number): boolean {
  return KIND[byte] === LIST;
}

export function startsText(byte: number): boolean {
  return KIND[byte] === TEXT;
}

/**
 * Reads the header of a msgpack map or array, or returns undefined if the header is incomplete. For a map, `items`
 * counts both the keys and the values.
 */
export function containerHeader(bytes: Buffer, at: number): { end: number; items: number } | undefined {
  const end = at + HEAD_SIZE[bytes[at]];
  if (end > bytes.length) return undefined;
  return { end, items: lengthAt(bytes, at) * (startsMap(bytes[at]) ? 2 : 1) };
}
