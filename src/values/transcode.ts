import { Output } from "./bytes.ts";
import { decodeValue } from "./decode.ts";
import { BYTES, ESCAPE, HUGE, IRREGULAR, MAP, MAYBE_INVALID, NON_FINITE, NUMBER } from "./flags.ts";
import { jsonToMsgpack } from "./json/to-msgpack.ts";
import { COMMA } from "./json/tokens.ts";
import { msgpackToJson } from "./msgpack/to-json.ts";
import { byteSize, type Codec, type Rows } from "./rows.ts";
import { flagsOf } from "./scan.ts";
import { LACKS, writeValue } from "./tree-writer.ts";

export interface Reader {
  readonly codec: Codec;
  readonly protocol: "batch" | "classic";
  readonly escape: readonly ("bytes" | "map" | "number")[];
}

const ESCAPE_FLAGS = { bytes: BYTES, map: MAP, number: NUMBER };

/** Converts rows to the codec and the escapes that `reader` needs. Returns `rows` itself if nothing has to change. */
export function rowsFor(rows: Rows, reader: Reader): Rows {
  const { codec } = reader;
  if (rows.flags === 0 && rows.codec === codec) return rows;

  const isClassic = reader.protocol === "classic";
  let escaped = LACKS[codec] | (isClassic ? 0 : HUGE);
  for (const entry of reader.escape) escaped |= ESCAPE_FLAGS[entry];
  // Only a classic child can have written an unescaped NaN in JSON. If the reader is also a classic child that uses
  // JSON, it gets that NaN unchanged.
  const asWritten = isClassic && codec === "json" && rows.codec === "json" ? NON_FINITE : 0;
  // A classic child may not understand escapes, so they are replaced by plain values wherever the codec allows it.
  let flagsToDecode = (escaped & ~asWritten) | IRREGULAR | MAYBE_INVALID | (isClassic ? ESCAPE : 0);
  if (rows.codec !== codec) flagsToDecode |= HUGE;
  else if ((rows.flags & flagsToDecode) === 0) return rows;
  return rewrite(rows, codec, flagsToDecode, escaped, asWritten);
}

/**
 * Writes rows in another form. A value with one of the `flagsToDecode` is decoded and encoded again. Every other value
 * is copied or converted directly from its bytes, which is faster.
 */
function rewrite(rows: Rows, codec: Codec, flagsToDecode: number, escaped: number, asWritten: number): Rows {
  const { bytes, offsets, width, count } = rows;
  const total = count * width;
  const out = new Output(byteSize(rows) + (codec === "json" ? total * 4 : 0) + 16);
  const newOffsets = new Int32Array(total + 1);
  const mayNeedDecoding = (rows.flags & flagsToDecode) !== 0;
  let flags = mayNeedDecoding ? 0 : rows.flags;
  for (let index = 0; index < total; index++) {
    const start = offsets[index];
    const end = offsets[index + 1];
    let bits = mayNeedDecoding ? flagsOf(rows.codec, bytes, start, end) : 0;
    // An escape is always decoded, because the value inside it may have flags that the walker cannot see.
    if (bits & (flagsToDecode | ESCAPE)) {
      writeValue(out, decodeValue(rows, index), codec, escaped & ~(bits & asWritten));
      bits = flagsOf(codec, out.bytes, newOffsets[index], out.at);
    } else if (rows.codec === codec) {
      out.copy(bytes, start, end);
    } else if (codec === "msgpack") {
      jsonToMsgpack(bytes, start, end, out);
    } else {
      msgpackToJson(bytes, start, out);
      out.byte(COMMA);
    }
    flags |= bits;
    newOffsets[index + 1] = out.at;
  }
  return { codec, bytes: out.finish(), offsets: newOffsets, width, count, flags };
}
