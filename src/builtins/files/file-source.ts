import { fstatSync, type ReadStream, type Stats } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { type ByteSource, FILE_CHUNK_BYTES } from "./byte-source.ts";
import { type Compression, compressionOf, SIGNATURE_BYTES } from "./compression.ts";
import { unreadable } from "./format.ts";

/**
 * Each read of a file reads this many bytes of the previous read again. If they differ, the file was truncated, even if
 * it has grown again since.
 */
const OVERLAP_BYTES = 1024;

export function identityOf({ dev, ino }: { dev: number; ino: number }): string {
  return `${dev}:${ino}`;
}

/** Reads a regular file, and decompresses it if necessary. After `read` gives null, it can be called again for new data. */
export class FileSource implements ByteSource {
  readonly mayBlock = false;
  readonly identity: string;
  /** The file's metadata when it was opened. */
  readonly stats: Stats;
  /** True once a read has found that the bytes that were read earlier are no longer in the file. */
  isTruncated = false;
  /** Reads of an uncompressed file stop at this offset. */
  endOffset = Number.POSITIVE_INFINITY;
  private readonly file: FileHandle;
  private readonly compressed: { name: string; stream: ReadStream; text: AsyncIterator<Buffer> } | undefined;
  private offset = 0;
  private overlap = Buffer.alloc(0);

  private constructor(file: FileHandle, stats: Stats, compression: Compression | undefined) {
    this.file = file;
    this.stats = stats;
    this.identity = identityOf(stats);
    if (!compression) return;
    const { name, command, decompress } = compression;
    if (!decompress) {
      throw unreadable(
        `it is compressed with ${name}, which this spout cannot read. Decompress it first, or pipe "${command}" into a ` +
          "stdin spout. Files in gzip, bzip2 and zstd format are read directly",
      );
    }
    const stream = file.createReadStream({ start: 0 });
    this.compressed = { name, stream, text: decompress(stream)[Symbol.asyncIterator]() };
  }

  static async open(path: string): Promise<FileSource> {
    const file = await open(path);
    try {
      const { buffer } = await file.read(Buffer.alloc(SIGNATURE_BYTES), 0, SIGNATURE_BYTES, 0);
      return new FileSource(file, await file.stat(), compressionOf(buffer));
    } catch (error) {
      await file.close();
      throw error;
    }
  }

  /** How many bytes of the file on disk have been read. */
  get doneBytes(): number {
    return this.compressed?.stream.bytesRead ?? this.offset;
  }

  /**
   * Returns the file's size on disk. For a compressed file it is the size at opening, because such a file does not
   * grow, and its stream may already have closed it.
   */
  currentSize(): number {
    return this.compressed ? this.stats.size : fstatSync(this.file.fd).size;
  }

  /** Whether the file has bytes that `endOffset` keeps from being read. */
  hasBytesAfterEnd(): boolean {
    return !this.compressed && this.currentSize() > Math.max(this.offset, this.endOffset);
  }

  async read(): Promise<Buffer | null> {
    if (!this.compressed) return this.readUncompressed();
    try {
      return (await this.compressed.text.next()).value ?? null;
    } catch (error) {
      const { syscall, message } = error as NodeJS.ErrnoException;
      throw syscall ? error : unreadable(`its ${this.compressed.name} data is damaged (${message})`);
    }
  }

  cancel(): void {}

  async close(): Promise<void> {
    // A decoder that is stopped early may complain that its input is incomplete, which no longer matters.
    await this.compressed?.text.return?.().catch(() => {});
    this.compressed?.stream.destroy();
    await this.file.close();
  }

  private async readUncompressed(): Promise<Buffer | null> {
    const { overlap, offset } = this;
    const size = overlap.length + Math.min(FILE_CHUNK_BYTES, Math.max(0, this.endOffset - offset));
    const { buffer, bytesRead } = await this.file.read(Buffer.allocUnsafeSlow(size), 0, size, offset - overlap.length);
    const bytes = buffer.subarray(0, bytesRead);
    this.isTruncated ||= !bytes.subarray(0, overlap.length).equals(overlap);
    if (this.isTruncated || bytesRead === overlap.length) return null;
    this.offset += bytesRead - overlap.length;
    this.overlap = Buffer.from(bytes.subarray(-OVERLAP_BYTES));
    return bytes.subarray(overlap.length);
  }
}
