import { pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { FILE_CHUNK_BYTES } from "./byte-source.ts";

/** How many of a file's first bytes `compressionOf` needs. */
export const SIGNATURE_BYTES = 10;
/** The extension that compression adds to a file's name. */
export const COMPRESSED_EXTENSION = /\.(gz|bz2|zst|xz|lz4)$/i;
/**
 * The most output that one chunk of bzip2 input, of up to 1 MB, may expand to. The bzip2 library cannot be paused, so
 * all that output is held in memory.
 */
const MAX_BZIP2_OUTPUT_MIB = 256;
const MIN_ZSTD_FRAME_BYTES = 8;

export interface Compression {
  readonly name: string;
  /** Matches the first bytes of a file in this format, written in hexadecimal. */
  readonly signature: RegExp;
  /** The shell command that prints the decompressed text. */
  readonly command: string;
  /** Yields the decompressed bytes. It is absent if the format has no dependable streaming library for Node 20. */
  decompress?(compressed: Readable): AsyncIterable<Buffer>;
}

const COMPRESSIONS: readonly Compression[] = [
  {
    name: "gzip",
    signature: /^1f8b/,
    command: "gzip -dc",
    // An error in either stream reaches the reader through the iterator, so the callback has nothing to do.
    decompress: (compressed) => pipeline(compressed, createGunzip({ chunkSize: FILE_CHUNK_BYTES }), () => {}),
  },
  {
    name: "bzip2",
    // Ordinary text can begin with "BZh9", so the marker of the first block, or of the end, must follow.
    signature: /^425a683[1-9](314159265359|177245385090)/,
    command: "bzip2 -dc",
    decompress: decompressBzip2,
  },
  {
    name: "zstd",
    // The second form is a skippable frame, with which `pzstd` begins its files.
    signature: /^(28b52ffd|5.2a4d18)/,
    command: "zstd -dc",
    decompress: decompressZstd,
  },
  { name: "xz", signature: /^fd377a585a00/, command: "xz -dc" },
  { name: "lz4", signature: /^04224d18/, command: "lz4 -dc" },
];

export function compressionOf(firstBytes: Buffer): Compression | undefined {
  const hex = firstBytes.toString("hex", 0, SIGNATURE_BYTES);
  return COMPRESSIONS.find(({ signature }) => signature.test(hex));
}

export function withoutCompressedExtension(path: string): string {
  return path.replace(COMPRESSED_EXTENSION, "");
}

async function* decompressBzip2(compressed: Readable): AsyncGenerator<Buffer> {
  const { default: unbzip2 } = await import("unbzip2-stream");
  const output: Buffer[] = [];
  let outputBytes = 0;
  // The decoder emits its output, and throws its errors, before `write` or `end` returns.
  const decoder = unbzip2().on("data", (bytes: Buffer) => {
    output.push(bytes);
    outputBytes += bytes.length;
    if (outputBytes > MAX_BZIP2_OUTPUT_MIB << 20) {
      throw new Error(`a small part expands to over ${MAX_BZIP2_OUTPUT_MIB} MiB`);
    }
  });
  for await (const chunk of compressed) {
    decoder.write(chunk);
    yield* output.splice(0);
    outputBytes = 0;
  }
  decoder.end();
  yield* output;
}

/**
 * Yields the decompressed bytes of a zstd stream. It uses the zstddec library, which verifies checksums. The fzstd
 * library does not, and so misreads a damaged file.
 */
async function* decompressZstd(compressed: Readable): AsyncGenerator<Buffer> {
  const decoder = new (await import("zstddec/stream")).ZSTDDecoder();
  await decoder.init();
  const chunks = compressed[Symbol.asyncIterator]();
  // The decoder takes its input synchronously, at most one chunk in each step, so one chunk is always read ahead.
  let ahead: Buffer | undefined = (await chunks.next()).value;
  let emptyStepsLeft = 0;
  function* input(): Generator<Buffer> {
    while (ahead) {
      const chunk = ahead;
      ahead = undefined;
      emptyStepsLeft = chunk.length / MIN_ZSTD_FRAME_BYTES + 2;
      yield chunk;
    }
  }
  const steps = decoder.decodeStreaming(input());
  // Too many empty outputs mean damaged data: zstddec does not throw on it, but gives empty output for ever. Valid data
  // gives at most one empty output for each frame.
  const isStuck = (output: Uint8Array) => output.length === 0 && --emptyStepsLeft < 0;
  try {
    for (let step = steps.next(); !step.done; step = steps.next()) {
      if (isStuck(step.value)) throw new Error("it cannot be decoded, or its checksum is wrong");
      if (step.value.length > 0) yield Buffer.from(step.value.buffer);
      ahead ??= (await chunks.next()).value;
    }
  } finally {
    // The decoder frees its memory only at the end of its input. If the file is closed early, end the input here, and
    // run the decoder to that end.
    ahead = undefined;
    for (const output of steps) if (isStuck(output)) break;
  }
}
