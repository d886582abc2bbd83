import type { Output } from "../bytes.ts";
import { FIXSTR } from "./tokens.ts";

/** The first bytes that msgpack uses for one kind of value. Which one applies depends on the value's length. */
export interface Heads {
  /** The first byte for a length below `fixedBound`. The length is added to this byte, so no length field follows. */
  readonly fixed: number;
  readonly fixedBound: number;
  readonly byte: number | undefined;
  /** The first byte for a 16-bit length. The first byte for a 32-bit length is one higher. */
  readonly short: number;
}

export const TEXT_HEADS: Heads = { fixed: FIXSTR, fixedBound: 32, byte: 0xd9, short: 0xda };
export const BINARY_HEADS: Heads = { fixed: 0, fixedBound: 0, byte: 0xc4, short: 0xc5 };
export const LIST_HEADS: Heads = { fixed: 0x90, fixedBound: 16, byte: undefined, short: 0xdc };
export const MAP_HEADS: Heads = { fixed: 0x80, fixedBound: 16, byte: undefined, short: 0xde };

export function writeHead(out: Output, heads: Heads, length: number): void {
  if (length < heads.fixedBound) out.byte(heads.fixed | length);
  else if (length < 0x100 && heads.byte !== undefined) writeSized(out, heads.byte, length, 1);
  else if (length < 0x10000) writeSized(out, heads.short, length, 2);
  else writeSized(out, heads.short + 1, length, 4);
}

/**
 * Writes the head of a value whose content was written before its length was known. The caller left one byte free at
 * `headAt`. If the head needs more than that, the content is moved to make room.
 */
export function patchHead(out: Output, heads: Heads, headAt: number, length: number): void {
  if (length < heads.fixedBound) {
    out.bytes[headAt] = heads.fixed | length;
    return;
  }
  const extra = length < 0x100 && heads.byte !== undefined ? 1 : length < 0x10000 ? 2 : 4;
  const end = out.at;
  out.reserve(extra).copyWithin(headAt + 1 + extra, headAt + 1, end);
  out.at = headAt;
  writeHead(out, heads, length);
  out.at = end + extra;
}

export function writeLiteral(out: Output, value: null | boolean): void {
  out.byte(value === null ? 0xc0 : value ? 0xc3 : 0xc2);
}

/** Writes an integer, which must be within JavaScript's safe range, in as few bytes as possible. */
export function writeInteger(out: Output, integer: number): void {
  if (integer >= -0x20 && integer < 0x80) out.byte(integer & 0xff);
  else if (integer >= -0x80 && integer < 0x100) writeSized(out, integer < 0 ? 0xd0 : 0xcc, integer, 1);
  else if (integer >= -0x8000 && integer < 0x10000) writeSized(out, integer < 0 ? 0xd1 : 0xcd, integer, 2);
  else if (integer >= -(2 ** 31) && integer < 2 ** 32) writeSized(out, integer < 0 ? 0xd2 : 0xce, integer, 4);
  else {
    writeSized(out, integer < 0 ? 0xd3 : 0xcf, Math.floor(integer / 2 ** 32), 4);
    out.at = out.reserve(4).writeUInt32BE(integer >>> 0, out.at);
  }
}

export function fitsMsgpack(integer: bigint): boolean {
  return integer >= -(2n ** 63n) && integer < 2n ** 64n;
}

export function writeBigInteger(out: Output, integer: bigint): void {
  if (Number.isSafeInteger(Number(integer))) {
    writeInteger(out, Number(integer));
    return;
  }
  out.byte(integer < 0n ? 0xd3 : 0xcf);
  out.at = out.reserve(8).writeBigUInt64BE(BigInt.asUintN(64, integer), out.at);
}

export function writeFloat(out: Output, float: number): void {
  out.byte(0xcb);
  out.at = out.reserve(8).writeDoubleBE(float, out.at);
}

function writeSized(out: Output, first: number, number: number, size: number): void {
  const bytes = out.reserve(size + 1);
  bytes[out.at++] = first;
  for (let shift = (size - 1) * 8; shift >= 0; shift -= 8) bytes[out.at++] = number >> shift;
}
