import { pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { FILE_CHUNK_BYTES } from "./byte-source.ts";

/** How many of a file's first bytes `compressionOf` needs. */
export const SIGNATURE_BYTES = 10;
/** The extension that compression adds to a file's name. */
export const COMPRESSED_EXTENSION = /\.(gz|bz2|zst|xz|lz4)$/i;
/** The bzip2 and zstd libraries cannot be paused, so all their output for one piece of input is held in memory. */
const MAX_OUTPUT_MIB = 256;

export interface Compression {
  readonly name: string;
  /** Matches the first bytes, written in hexadecimal. */
  readonly signature: RegExp;
  /** The shell command that prints the decompressed text. */
  readonly command: string;
  /** It is missing for a format that has no dependable streaming library for Node 20. */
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
    decompress: (compressed) => decodeAll(compressed, bzip2Decoder),
  },
  {
    name: "zstd",
    // The second form is a skippable frame, with which `pzstd` begins its files.
    signature: /^(28b52ffd|5.2a4d18)/,
    command: "zstd -dc",
    decompress: (compressed) => decodeAll(compressed, zstdDecoder),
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

/** Both methods hand over their output before they return, and throw if the input is damaged. */
interface Decoder {
  write(chunk: Buffer): void;
  end(): void;
}

type OnOutput = (bytes: Uint8Array) => void;

async function bzip2Decoder(onOutput: OnOutput): Promise<Decoder> {
  const { default: unbzip2 } = await import("unbzip2-stream");
  return unbzip2().on("data", onOutput);
}

async function zstdDecoder(onOutput: OnOutput): Promise<Decoder> {
  const { Decompress } = await import("fzstd");
  const decoder = new Decompress(onOutput);
  return { write: (chunk) => decoder.push(chunk), end: () => decoder.push(Buffer.alloc(0), true) };
}

async function* decodeAll(
  compressed: Readable,
  createDecoder: (onOutput: OnOutput) => Promise<Decoder>,
): AsyncGenerator<Buffer> {
  const output: Buffer[] = [];
  let outputBytes = 0;
  const decoder = await createDecoder((bytes) => {
    outputBytes += bytes.length;
    if (outputBytes > MAX_OUTPUT_MIB << 20) throw new Error(`a small part expands to over ${MAX_OUTPUT_MIB} MiB`);
    if (bytes.length > 0) output.push(Buffer.from(bytes));
  });
  for await (const chunk of compressed) {
    decoder.write(chunk);
    yield* output.splice(0);
    outputBytes = 0;
  }
  decoder.end();
  yield* output;
}
