import { gunzipSync } from "node:zlib";
import { compressionsAlgorithms } from "@platformatic/kafka";
import { Decompress } from "fzstd";

const MAX_BATCH_BYTES = 128 * 1024 * 1024;
/** Java's snappy streams begin with these bytes and two version numbers. Then come blocks, each with its size first. */
const XERIAL_MAGIC = Buffer.from("\x82SNAPPY\0", "latin1");
const XERIAL_HEADER_BYTES = 16;

/** The function that decompresses each codec. The index is the codec's number in a record batch's attributes. */
const DECOMPRESSORS: readonly ((compressed: Buffer) => Buffer)[] = [
  (compressed) => compressed,
  (compressed) => gunzipSync(compressed, { maxOutputLength: MAX_BATCH_BYTES }),
  decompressSnappy,
  (compressed) => concatWithLimit((add) => add(compressionsAlgorithms.lz4.decompressSync(compressed))),
  // Node 20 has no zstd of its own.
  (compressed) => concatWithLimit((add) => new Decompress((piece) => add(Buffer.from(piece))).push(compressed, true)),
];

export function decompress(codec: number, compressed: Buffer): Buffer {
  if (codec >= DECOMPRESSORS.length) throw new Error(`its compression, number ${codec}, is unknown`);
  return DECOMPRESSORS[codec](compressed);
}

function decompressSnappy(compressed: Buffer): Buffer {
  const { decompressSync } = compressionsAlgorithms.snappy;
  return concatWithLimit((add) => {
    if (!compressed.subarray(0, XERIAL_MAGIC.length).equals(XERIAL_MAGIC)) return add(decompressSync(compressed));
    for (let at = XERIAL_HEADER_BYTES; at < compressed.length; ) {
      const end = at + 4 + compressed.readUInt32BE(at);
      add(decompressSync(compressed.subarray(at + 4, end)));
      at = end;
    }
  });
}

function concatWithLimit(unpack: (add: (piece: Buffer) => void) => void): Buffer {
  const pieces: Buffer[] = [];
  let size = 0;
  unpack((piece) => {
    size += piece.length;
    if (size > MAX_BATCH_BYTES) throw new Error(`it unpacks to more than ${MAX_BATCH_BYTES >> 20} MiB`);
    pieces.push(piece);
  });
  return pieces.length === 1 ? pieces[0] : Buffer.concat(pieces);
}
