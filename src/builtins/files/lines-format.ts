import { viewOf } from "../../values/block.ts";
import { Output } from "../../values/bytes.ts";
import { TEXT_HEADS, writeHead } from "../../values/msgpack/write.ts";
import type { Format } from "./format.ts";

const LONGEST_HEAD = 5;
/** For a line up to this length, copying four bytes at a time is faster than a call into native code. */
const SHORT_LINE = 256;
const WORD = 4;

/** Each line is a tuple of one text value. */
export const linesFormat: Format = {
  convert({ text, bounds }, results) {
    const count = bounds.length / 2;
    const out = new Output(bounds[bounds.length - 1] - bounds[0] + count * LONGEST_HEAD + WORD);
    const offsets = new Int32Array(count + 1);
    writeLines(text, bounds, out, offsets);
    results.good({ codec: "msgpack", bytes: out.finish(), offsets, width: 1, count, flags: 0 });
  },
};

/**
 * Writes each line to `out` as msgpack text, and its end to `offsets`. `out` must have room for all the lines and four
 * more bytes, because a short line is copied four bytes at a time.
 */
function writeLines(text: Buffer, bounds: readonly number[], out: Output, offsets: Int32Array): void {
  const source = viewOf(text);
  const target = viewOf(out.bytes);
  for (let line = 0; line < offsets.length - 1; line++) {
    const start = bounds[line * 2];
    const end = bounds[line * 2 + 1];
    writeHead(out, TEXT_HEADS, end - start);
    if (end - start <= SHORT_LINE && end + WORD <= text.length) {
      for (let from = start, to = out.at; from < end; from += WORD, to += WORD)
        target.setInt32(to, source.getInt32(from, true), true);
      out.at += end - start;
    } else out.copy(text, start, end);
    offsets[line + 1] = out.at;
  }
}
