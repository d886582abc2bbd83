import { BLOCK_BYTES, BLOCK_MASKS, viewOf } from "./block.ts";
import { decodeValue } from "./decode.ts";
import {
  BACKSLASH,
  closingQuote,
  isDigit,
  isInteger,
  MINUS,
  numberAt,
  QUOTE,
  SAFE_DIGITS,
  skipSpace,
  unescapeText,
  wordEnd,
} from "./json/tokens.ts";
import {
  BINARY,
  FIXSTR,
  FLOAT,
  floatAt,
  HEAD_SIZE,
  INTEGER,
  int32At,
  integerAt,
  KIND,
  LONG,
  lengthAt,
  TEXT,
  UINT64_BYTE,
} from "./msgpack/tokens.ts";
import type { Rows } from "./rows.ts";
import { isInt64, type Value } from "./value.ts";

// No change to this file may ever change a hash. Stored state belongs to the task that its key hashes to, so a
// different hash would send a key to a task that does not have its state.

const SEEDS = { null: 1, false: 2, true: 3, nan: 4, integer: 5, float: 6, list: 7, map: 8, row: 9 } as const;

/**
 * Returns one hash for each row, computed from the values in `columns`. Equal values get the same hash, whichever codec
 * or formatting they were written in.
 */
export function hashKeys(rows: Rows, columns: readonly number[]): Int32Array {
  const hashes = new Int32Array(rows.count).fill(SEEDS.row);
  const addColumn = rows.codec === "json" ? addJsonColumn : addMsgpackColumn;
  const view = viewOf(rows.bytes);
  for (const column of columns) addColumn(rows, view, column, hashes);
  return hashes;
}

function addMsgpackColumn(rows: Rows, view: DataView, column: number, hashes: Int32Array): void {
  const { bytes, offsets, width } = rows;
  const lastBlock = bytes.length - BLOCK_BYTES;
  for (let row = 0, index = column; row < hashes.length; row++, index += width) {
    const at = offsets[index];
    const size = bytes[at] - FIXSTR;
    const isShortText = size >= 0 && size <= BLOCK_BYTES && at < lastBlock;
    hashes[row] = combine(
      hashes[row],
      isShortText ? addBlock(size, view, at + 1, size) : hashMsgpack(rows, view, index),
    );
  }
}

function addJsonColumn(rows: Rows, view: DataView, column: number, hashes: Int32Array): void {
  const { bytes, offsets, width, count } = rows;
  const text = bytes.subarray(0, offsets[count * width]);
  let backslash = -1;
  for (let row = 0, index = column; row < count; row++, index += width) {
    const start = offsets[index];
    // In JSON rows a comma follows each value, so the value's last byte is two before the next offset.
    const last = offsets[index + 1] - 2;
    if (backslash < start) backslash = nextBackslash(text, start);
    const isPlainText = bytes[start] === QUOTE && bytes[last] === QUOTE && backslash > last;
    hashes[row] = combine(hashes[row], isPlainText ? hashText(bytes, view, start + 1, last) : hashJson(rows, index));
  }
}

function nextBackslash(text: Buffer, start: number): number {
  const found = text.indexOf(BACKSLASH, start);
  return found < 0 ? text.length : found;
}

function hashMsgpack(rows: Rows, view: DataView, index: number): number {
  const { bytes } = rows;
  const at = rows.offsets[index];
  const kind = KIND[bytes[at]];
  if (kind === TEXT || kind === BINARY) {
    const content = at + HEAD_SIZE[bytes[at]];
    return hashText(bytes, view, content, content + lengthAt(bytes, at));
  }
  if (kind === INTEGER) return hashNumber(integerAt(bytes, at));
  if (kind === FLOAT) return hashNumber(floatAt(bytes, at));
  if (kind === LONG && (bytes[at] !== UINT64_BYTE || bytes[at + 1] < 0x80)) {
    return hashWords(SEEDS.integer, int32At(bytes, at + 1), int32At(bytes, at + 5));
  }
  return hashTree(decodeValue(rows, index));
}

function hashJson(rows: Rows, index: number): number {
  const { bytes } = rows;
  const start = skipSpace(bytes, rows.offsets[index]);
  const first = bytes[start];
  if (first === QUOTE) return hashEscapedText(bytes, start + 1);
  if (first === MINUS || isDigit(first)) {
    const end = wordEnd(bytes, start);
    if (end - start <= SAFE_DIGITS || !isInteger(bytes, start, end)) return hashNumber(numberAt(bytes, start, end));
  }
  return hashTree(decodeValue(rows, index));
}

const shortText = Buffer.allocUnsafeSlow(1024);
const shortTextView = viewOf(shortText);

function hashEscapedText(bytes: Buffer, start: number): number {
  const end = closingQuote(bytes, start);
  const text = end - start <= shortText.length ? shortText : Buffer.allocUnsafe(end - start);
  return hashText(text, text === shortText ? shortTextView : viewOf(text), 0, unescapeText(bytes, start, end, text, 0));
}

function hashTree(value: Value): number {
  if (value === null) return SEEDS.null;
  if (typeof value === "boolean") return value ? SEEDS.true : SEEDS.false;
  if (typeof value === "number") return hashNumber(value);
  if (typeof value === "bigint") {
    if (!isInt64(value)) return hashNumber(Number(value));
    return hashWords(SEEDS.integer, Number(value >> 32n), Number(BigInt.asIntN(32, value)));
  }
  if (Array.isArray(value)) return value.reduce<number>((hash, item) => combine(hash, hashTree(item)), SEEDS.list);
  if (value instanceof Map) {
    // The entries' hashes are added up, so that the order of the keys does not change the result.
    let sum = 0;
    for (const [key, item] of value) sum = (sum + hashWords(SEEDS.map, hashTree(key), hashTree(item))) | 0;
    return combine(SEEDS.map, sum);
  }
  const bytes = typeof value === "string" ? Buffer.from(value) : value;
  return hashText(bytes, viewOf(bytes), 0, bytes.length);
}

const spareBlock = new Uint8Array(BLOCK_BYTES);
const spareView = viewOf(spareBlock);

/** Hashes text or binary data. Both use this function, because some languages have only one type for the two. */
function hashText(bytes: Uint8Array, view: DataView, start: number, end: number): number {
  let hash = end - start;
  let at = start;
  for (; end - at > BLOCK_BYTES; at += BLOCK_BYTES) hash = addBlock(hash, view, at, BLOCK_BYTES);
  if (at + BLOCK_BYTES <= bytes.length) return addBlock(hash, view, at, end - at);
  for (let from = at; from < end; from++) spareBlock[from - at] = bytes[from];
  return addBlock(hash, spareView, 0, end - at);
}

function addBlock(hash: number, view: DataView, at: number, length: number): number {
  const mask = length * 4;
  let mixed = addWord(Math.imul(hash, 0x9e3779b1), view.getInt32(at, true) & BLOCK_MASKS[mask]);
  mixed = addWord(mixed, view.getInt32(at + 4, true) & BLOCK_MASKS[mask + 1]);
  mixed = addWord(mixed, view.getInt32(at + 8, true) & BLOCK_MASKS[mask + 2]);
  return addWord(mixed, view.getInt32(at + 12, true) & BLOCK_MASKS[mask + 3]);
}

function addWord(hash: number, word: number): number {
  const mixed = Math.imul(hash ^ word, 0xcc9e2d51);
  return mixed ^ (mixed >>> 15);
}

const floatView = new DataView(new ArrayBuffer(8));

/** Hashes a number. A whole float gets the same hash as the equal integer, so `1.0` and `1` go to the same task. */
function hashNumber(number: number): number {
  if (Number.isInteger(number) && number >= -(2 ** 63) && number < 2 ** 63) {
    return hashWords(SEEDS.integer, Math.floor(number / 2 ** 32) | 0, number | 0);
  }
  if (Number.isNaN(number)) return SEEDS.nan;
  floatView.setFloat64(0, number);
  return hashWords(SEEDS.float, floatView.getInt32(0), floatView.getInt32(4));
}

function hashWords(seed: number, high: number, low: number): number {
  return combine(combine(seed, high), low);
}

/**
 * Mixes `next` into `hash`. The last steps are MurmurHash3's finalizer, which makes every bit of the result depend on
 * every bit of the input.
 */
function combine(hash: number, next: number): number {
  let mixed = (Math.imul(hash, 0x9e3779b1) + next) | 0;
  mixed = Math.imul(mixed ^ (mixed >>> 16), 0x85ebca6b);
  mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
  return mixed ^ (mixed >>> 16);
}

/** Returns the index of the task to which a `fields` grouping sends a key with this hash. */
export function taskForHash(hash: number, tasks: number): number {
  return (hash >>> 1) % tasks;
}
