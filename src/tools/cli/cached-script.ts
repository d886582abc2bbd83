import { readFileSync } from "node:fs";
import { Script } from "node:vm";
import { crc32 } from "node:zlib";
import { CodeCacheFile } from "../../base/user-cache.ts";

/**
 * The cache has this many files. A script overwrites the file that its name hashes to, so the cache never grows and
 * needs no cleaning.
 */
const CACHE_FILES = 32;
const CHECKSUM_BYTES = 4;

/**
 * A script whose compiled code is stored for the next process. This saves almost a third of the time that a small
 * topology takes from start to exit.
 */
export class CachedScript {
  readonly script: Script;
  private readonly cacheFile: CodeCacheFile;
  private readonly sourceChecksum: number;
  private isSaved: boolean;

  /**
   * Loads the script, with its cached code if there is any. V8 stores the code of only those functions that have run,
   * and they differ between commands. So each `use`, such as the name of a command, has its own cache entry.
   */
  constructor(filename: string, use: string | undefined) {
    const source = readFileSync(filename);
    this.sourceChecksum = crc32(String(use), crc32(source));
    this.cacheFile = new CodeCacheFile("host", `${crc32(`${filename} ${process.version} ${use}`) % CACHE_FILES}.bin`);
    const cachedData = this.cacheFile.read((entry) => {
      const code = entry.subarray(0, -CHECKSUM_BYTES);
      return entry.readUInt32LE(code.length) === this.checksumOf(code) ? code : undefined;
    });
    this.script = new Script(source.toString(), { filename, cachedData });
    this.isSaved = this.script.cachedDataRejected === false;
  }

  save(): void {
    if (this.isSaved) return;
    this.isSaved = true;
    this.cacheFile.write(() => {
      const code = this.script.createCachedData();
      const entry = Buffer.concat([code], code.length + CHECKSUM_BYTES);
      entry.writeUInt32LE(this.checksumOf(code), code.length);
      return entry;
    });
  }

  /**
   * Returns a checksum of the cached code and the script's source. V8 itself checks only that cached code comes from
   * the same version of V8, and does not notice changed source or damaged code.
   */
  private checksumOf(code: Buffer): number {
    return crc32(code, this.sourceChecksum);
  }
}
