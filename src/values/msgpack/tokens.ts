// The first byte of a msgpack value gives its kind. That byte and the length after it are the value's head. The
// functions in this file assume that the whole head is in the buffer.

export const NIL = 0;
export const BOOLEAN = 1;
/** An integer of up to 32 bits. */
export const INTEGER = 2;
/** An integer written in 64 bits. */
export const LONG = 3;
export const FLOAT = 4;
export const TEXT = 5;
export const BINARY = 6;
export const LIST = 7;
export const PAIRS = 8;
export const EXTENSION = 9;
export const UNUSED = 10;

/** The head of an empty text. The head of a text of up to 31 bytes is this byte plus the length. */
export const FIXSTR = 0xa0;
export const TRUE_BYTE = 0xc3;
export const UINT64_BYTE = 0xcf;

export const KIND = new Uint8Array(256);
/**
 * Maps a value's first byte to the size of its head. For text, binary data, an extension, a list or a map, the content
 * follows the head. For every other kind, the head is the whole value.
 */
export const HEAD_SIZE = new Uint8Array(256).fill(1);

KIND.fill(INTEGER).fill(PAIRS, 0x80, 0x90).fill(LIST, 0x90, 0xa0).fill(TEXT, 0xa0, 0xc0);
const FROM_C0: readonly (readonly [kind: number, ...headSizes: number[]])[] = [
  [NIL, 1],
  [UNUSED, 1],
  [BOOLEAN, 1, 1],
  [BINARY, 2, 3, 5],
  [EXTENSION, 3, 4, 6],
  [FLOAT, 5, 9],
  [INTEGER, 2, 3, 5],
  [LONG, 9],
  [INTEGER, 2, 3, 5],
  [LONG, 9],
  [EXTENSION, 3, 4, 6, 10, 18],
  [TEXT, 2, 3, 5],
  [LIST, 3, 5],
  [PAIRS, 3, 5],
];
let nextByte = 0xc0;
for (const [kind, ...headSizes] of FROM_C0) {
  for (const size of headSizes) {
    KIND[nextByte] = kind;
    HEAD_SIZE[nextByte++] = size;
  }
}

/**
 * Returns the length in a value's head: the number of entries for a list or map, and otherwise the number of bytes that
 * follow the head.
 */
export function lengthAt(bytes: Buffer, at: number): number {
  const first = bytes[at];
  if (first >= 0x80 && first < 0xc0) return first & (first < 0xa0 ? 0x0f : 0x1f);
  switch (first) {
    case 0xc4:
    case 0xc7:
    case 0xd9:
      return bytes[at + 1];
    case 0xc5:
    case 0xc8:
    case 0xda:
    case 0xdc:
    case 0xde:
      return (bytes[at + 1] << 8) | bytes[at + 2];
    case 0xc6:
    case 0xc9:
    case 0xdb:
    case 0xdd:
    case 0xdf:
      return int32At(bytes, at + 1) >>> 0;
    default:
      return 0;
  }
}

export function int32At(bytes: Buffer, at: number): number {
  return (bytes[at] << 24) | (bytes[at + 1] << 16) | (bytes[at + 2] << 8) | bytes[at + 3];
}

/**
 * Reads an integer. The result is always exact for the kind `INTEGER`. For the kind `LONG`, it is exact only if it is
 * within JavaScript's safe range.
 */
export function integerAt(bytes: Buffer, at: number): number {
  const first = bytes[at];
  if (first < 0x80) return first;
  if (first >= 0xe0) return first - 0x100;
  switch (first) {
    case 0xcc:
      return bytes[at + 1];
    case 0xcd:
      return (bytes[at + 1] << 8) | bytes[at + 2];
    case 0xce:
      return int32At(bytes, at + 1) >>> 0;
    case 0xd0:
      return (bytes[at + 1] << 24) >> 24;
    case 0xd1:
      return ((bytes[at + 1] << 24) >> 16) | bytes[at + 2];
    case 0xd2:
      return int32At(bytes, at + 1);
    default: {
      const high = int32At(bytes, at + 1);
      return (first === UINT64_BYTE ? high >>> 0 : high) * 2 ** 32 + (int32At(bytes, at + 5) >>> 0);
    }
  }
}

export function longAt(bytes: Buffer, at: number): bigint {
  return bytes[at] === UINT64_BYTE ? bytes.readBigUInt64BE(at + 1) : bytes.readBigInt64BE(at + 1);
}

export function floatAt(bytes: Buffer, at: number): number {
  return bytes[at] === 0xca ? bytes.readFloatBE(at + 1) : bytes.readDoubleBE(at + 1);
}
