export type Codec = "json" | "msgpack";

/**
 * Tuples that all have the same number of values, kept as the bytes that their sender wrote. The values follow each
 * other without gaps, row after row. In JSON each value is followed by a comma, so that any two groups of rows can be
 * joined by copying their bytes.
 */
export interface Rows {
  readonly codec: Codec;
  readonly bytes: Buffer;
  /** Value `i` spans `offsets[i]` to `offsets[i + 1]` of `bytes`. There are `count * width + 1` entries. */
  readonly offsets: Int32Array;
  readonly width: number;
  readonly count: number;
  /** A flag for each kind of value among the rows that may need special handling. The flags are defined in flags.ts. */
  readonly flags: number;
}

/** Returns the rows from `start` up to `end`. The result shares its bytes with `rows`, so nothing is copied. */
export function sliceRows(rows: Rows, start: number, end: number): Rows {
  if (start === 0 && end === rows.count) return rows;
  const { codec, bytes, width, flags } = rows;
  return {
    codec,
    bytes,
    offsets: rows.offsets.subarray(start * width, end * width + 1),
    width,
    count: end - start,
    flags,
  };
}

export function byteSize(rows: Rows): number {
  return rows.offsets[rows.count * rows.width] - rows.offsets[0];
}
