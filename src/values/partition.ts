import { BLOCK_BYTES, viewOf } from "./block.ts";
import { copyBytes } from "./bytes.ts";
import { byteSize, type Rows } from "./rows.ts";

export interface Part {
  readonly rows: Rows;
  readonly tags: Int32Array;
}

/**
 * Splits rows into parts: row `i` and `tags[i]` go to the part `buckets[i]`, and rows keep their order. The part of a
 * bucket that gets no rows is undefined. If all rows go to one bucket, its part holds `rows` itself. Otherwise the rows
 * are copied once, into memory that all the parts share.
 */
export function partitionRows(
  rows: Rows,
  buckets: Int32Array,
  bucketCount: number,
  tags: Int32Array,
): (Part | undefined)[] {
  const { codec, width, count, flags } = rows;
  const parts = new Array<Part | undefined>(bucketCount).fill(undefined);
  if (count === 0) return parts;
  if (allEqual(buckets, count)) {
    parts[buckets[0]] = { rows, tags: tags.slice(0, count) };
    return parts;
  }

  // This is a counting sort. It counts each bucket's rows and bytes first, and from that it computes where each bucket
  // starts in the arrays that the parts share.
  const nextRow = new Int32Array(bucketCount);
  const nextByte = new Int32Array(bucketCount);
  countPerBucket(rows, buckets, nextRow, nextByte);
  // A short row is copied as a whole block, which can write past the row's end. Each part therefore has one block of
  // spare room after it.
  const out = Buffer.allocUnsafe(byteSize(rows) + bucketCount * BLOCK_BYTES);
  const outOffsets = new Int32Array(count * width + bucketCount);
  const outTags = new Int32Array(count);
  for (let bucket = 0, firstRow = 0, firstByte = 0; bucket < bucketCount; bucket++) {
    const share = nextRow[bucket];
    const size = nextByte[bucket];
    nextRow[bucket] = firstRow;
    nextByte[bucket] = firstByte;
    if (share === 0) continue;
    const firstOffset = firstRow * width + bucket;
    outOffsets[firstOffset] = firstByte;
    const partOffsets = outOffsets.subarray(firstOffset, firstOffset + share * width + 1);
    parts[bucket] = {
      rows: { codec, bytes: out, offsets: partOffsets, width, count: share, flags },
      tags: outTags.subarray(firstRow, firstRow + share),
    };
    firstRow += share;
    firstByte += size + BLOCK_BYTES;
  }
  const sorted = { bytes: out, view: viewOf(out), offsets: outOffsets, tags: outTags, nextRow, nextByte };
  scatter(rows, viewOf(rows.bytes), buckets, tags, sorted);
  return parts;
}

function countPerBucket(
  { offsets, width, count }: Rows,
  buckets: Int32Array,
  rowCounts: Int32Array,
  sizes: Int32Array,
): void {
  for (let row = 0, index = 0; row < count; row++, index += width) {
    rowCounts[buckets[row]]++;
    sizes[buckets[row]] += offsets[index + width] - offsets[index];
  }
}

/** The arrays that the parts share, and the positions in them at which each bucket's next row goes. */
interface Sorted {
  readonly bytes: Buffer;
  readonly view: DataView;
  readonly offsets: Int32Array;
  readonly tags: Int32Array;
  readonly nextRow: Int32Array;
  readonly nextByte: Int32Array;
}

function scatter(rows: Rows, source: DataView, buckets: Int32Array, tags: Int32Array, sorted: Sorted): void {
  const { bytes, offsets, width, count } = rows;
  const { bytes: out, view: target, offsets: outOffsets, tags: outTags, nextRow, nextByte } = sorted;
  const lastBlock = bytes.length - BLOCK_BYTES;
  for (let row = 0, from = 0; row < count; row++, from += width) {
    const bucket = buckets[row];
    const place = nextRow[bucket]++;
    const start = offsets[from];
    const size = offsets[from + width] - start;
    const to = nextByte[bucket];
    nextByte[bucket] = to + size;
    if (size <= BLOCK_BYTES && start <= lastBlock) {
      target.setInt32(to, source.getInt32(start, true), true);
      target.setInt32(to + 4, source.getInt32(start + 4, true), true);
      target.setInt32(to + 8, source.getInt32(start + 8, true), true);
      target.setInt32(to + 12, source.getInt32(start + 12, true), true);
    } else copyBytes(bytes, start, start + size, out, to);
    const firstOffset = place * width + bucket;
    for (let column = 1; column < width; column++)
      outOffsets[firstOffset + column] = offsets[from + column] + to - start;
    outOffsets[firstOffset + width] = to + size;
    outTags[place] = tags[row];
  }
}

/**
 * Copies the rows from `start` up to `end` into memory of their own, for rows that are kept a long time. The copy is
 * outside Node's pool of buffers, so it keeps no other memory in use.
 */
export function copyRows(rows: Rows, start: number, end: number): Rows {
  const { codec, width, flags } = rows;
  const offsets = rows.offsets.slice(start * width, end * width + 1);
  const base = offsets[0];
  const bytes = Buffer.allocUnsafeSlow(offsets[offsets.length - 1] - base);
  copyBytes(rows.bytes, base, base + bytes.length, bytes, 0);
  for (let i = 0; i < offsets.length; i++) offsets[i] -= base;
  return { codec, bytes, offsets, width, count: end - start, flags };
}

function allEqual(buckets: Int32Array, count: number): boolean {
  for (let row = 1; row < count; row++) if (buckets[row] !== buckets[0]) return false;
  return true;
}
