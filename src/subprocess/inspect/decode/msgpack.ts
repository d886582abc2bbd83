import { Extension, type Value } from "./value.ts";

/** Thrown when the bytes end in the middle of a value. `needed` is the least number of bytes that the value takes. */
export class Truncated extends SyntaxError {
  readonly needed: number;

  constructor(needed: number) {
    super("the msgpack value ends too soon");
    this.needed = needed;
  }
}

/** Reads the msgpack value at the start of some bytes. */
export class MsgpackValue {
  readonly value: Value;
  /** How many bytes the value took. */
  length = 0;
  readonly #bytes: Buffer;

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
    this.value = this.#value();
  }

  #value(): Value {
    const tag = this.#size(1);
    if (tag <= 0x7f) return BigInt(tag);
    if (tag <= 0x8f) return this.#map(tag - 0x80);
    if (tag <= 0x9f) return this.#list(tag - 0x90);
    if (tag <= 0xbf) return this.#take(tag - 0xa0).toString();
    if (tag === 0xc0) return null;
    if (tag === 0xc1) throw new SyntaxError("0xC1 starts no msgpack value");
    if (tag <= 0xc3) return tag === 0xc3;
    if (tag <= 0xc6) return Buffer.from(this.#take(this.#size(1 << (tag - 0xc4))));
    if (tag <= 0xc9) return this.#extension(this.#size(1 << (tag - 0xc7)));
    if (tag === 0xca) return this.#take(4).readFloatBE();
    if (tag === 0xcb) return this.#take(8).readDoubleBE();
    if (tag <= 0xcf) return this.#unsigned(1 << (tag - 0xcc));
    if (tag <= 0xd3) return BigInt.asIntN(8 << (tag - 0xd0), this.#unsigned(1 << (tag - 0xd0)));
    if (tag <= 0xd8) return this.#extension(1 << (tag - 0xd4));
    if (tag <= 0xdb) return this.#take(this.#size(1 << (tag - 0xd9))).toString();
    if (tag <= 0xdd) return this.#list(this.#size(2 << (tag - 0xdc)));
    if (tag <= 0xdf) return this.#map(this.#size(2 << (tag - 0xde)));
    return BigInt(tag - 0x100);
  }

  #list(count: number): Value[] {
    const items: Value[] = [];
    while (items.length < count) items.push(this.#value());
    return items;
  }

  #map(count: number): Value {
    const map = new Map<Value, Value>();
    for (let i = 0; i < count; i++) map.set(this.#value(), this.#value());
    return map;
  }

  #extension(size: number): Value {
    return new Extension(this.#take(1 + size).readInt8());
  }

  #unsigned(width: number): bigint {
    return width === 8 ? this.#take(8).readBigUInt64BE() : BigInt(this.#size(width));
  }

  #size(width: number): number {
    return this.#take(width).readUIntBE(0, width);
  }

  #take(count: number): Buffer {
    this.length += count;
    if (this.length > this.#bytes.length) throw new Truncated(this.length);
    return this.#bytes.subarray(this.length - count, this.length);
  }
}

/**
 * Writes a value as msgpack. If `unusual` is true, it uses legal forms that a hand-written reader may not handle: the
 * widest sizes and integers, and 32-bit floats.
 */
export function writeMsgpack(value: Value, unusual = false): Buffer {
  const write = (item: Value): Buffer => writeMsgpack(item, unusual);
  /**
   * Writes the tag and the size of a value. `widest` is the tag for a 32-bit size, and `widest - 1` is the tag for a
   * 16-bit size.
   */
  const header = (size: number, widest: number): Buffer =>
    size > 0xffff || unusual ? tagged(widest, 4, BigInt(size)) : tagged(widest - 1, 2, BigInt(size));
  const fits = (size: number, limit: number): boolean => size < limit && !unusual;

  if (value === null) return Buffer.of(0xc0);
  if (typeof value === "boolean") return Buffer.of(value ? 0xc3 : 0xc2);
  if (typeof value === "bigint") return unusual ? tagged(0xd3, 8, value) : shortestInteger(value);
  if (typeof value === "number") return float(value, unusual && Math.fround(value) === value);
  if (typeof value === "string") {
    const text = Buffer.from(value);
    if (fits(text.length, 32)) return Buffer.concat([Buffer.of(0xa0 + text.length), text]);
    return Buffer.concat([fits(text.length, 256) ? Buffer.of(0xd9, text.length) : header(text.length, 0xdb), text]);
  }
  if (value instanceof Uint8Array) {
    return Buffer.concat([fits(value.length, 256) ? Buffer.of(0xc4, value.length) : header(value.length, 0xc6), value]);
  }
  if (value instanceof Extension) throw new TypeError("The kit sends no msgpack extensions.");
  if (value instanceof Map) {
    const head = fits(value.size, 16) ? Buffer.of(0x80 + value.size) : header(value.size, 0xdf);
    return Buffer.concat([head, ...[...value].flatMap((entry) => entry.map(write))]);
  }
  const head = fits(value.length, 16) ? Buffer.of(0x90 + value.length) : header(value.length, 0xdd);
  return Buffer.concat([head, ...value.map(write)]);
}

function shortestInteger(integer: bigint): Buffer {
  if (integer >= -32n && integer < 128n) return Buffer.of(Number(integer) & 0xff);
  const [firstTag, narrow] = integer < 0n ? [0xd0, BigInt.asIntN] : [0xcc, BigInt.asUintN];
  const step = [8, 16, 32, 64].findIndex((bits) => narrow(bits, integer) === integer);
  return tagged(firstTag + step, 1 << step, integer);
}

function float(value: number, single: boolean): Buffer {
  const bytes = Buffer.alloc(single ? 5 : 9, single ? 0xca : 0xcb);
  if (single) bytes.writeFloatBE(value, 1);
  else bytes.writeDoubleBE(value, 1);
  return bytes;
}

/** Writes a tag, followed by an integer in `width` big-endian bytes. */
export function tagged(tag: number, width: number, integer: bigint): Buffer {
  const wide = Buffer.alloc(8);
  wide.writeBigUInt64BE(BigInt.asUintN(64, integer));
  return Buffer.concat([Buffer.of(tag), wide.subarray(8 - width)]);
}
