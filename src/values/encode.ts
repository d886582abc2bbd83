import { Output } from "./bytes.ts";
import { HUGE } from "./flags.ts";
import type { Codec, Rows } from "./rows.ts";
import { flagsOf } from "./scan.ts";
import { LACKS, writeValue } from "./tree-writer.ts";
import type { Value } from "./value.ts";

/**
 * Encodes tuples that all have the same number of values. A value is escaped only if the codec cannot express it. A
 * lone surrogate in a text becomes U+FFFD.
 */
export function encodeRows(tuples: readonly (readonly Value[])[], codec: Codec): Rows {
  const count = tuples.length;
  const width = tuples[0]?.length ?? 0;
  const offsets = new Int32Array(count * width + 1);
  const out = new Output(count * width * 16);
  let flags = 0;
  let written = 0;
  for (const tuple of tuples) {
    if (tuple.length !== width) throw new RangeError(`a tuple has ${tuple.length} values, but the first has ${width}`);
    for (const value of tuple) {
      writeValue(out, value, codec, LACKS[codec] | HUGE);
      flags |= flagsOf(codec, out.bytes, offsets[written], out.at);
      offsets[++written] = out.at;
    }
  }
  return { codec, bytes: out.finish(), offsets, width, count, flags };
}
