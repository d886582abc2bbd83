import { readFileSync } from "node:fs";
import { Script } from "node:vm";
import { crc32 } from "node:zlib";
import { CodeSlot } from "../../base/user-cache.ts";

/** A script takes its slot from whatever was there, so the cache never needs sweeping. */
const SLOTS = 32;
const CHECKSUM_BYTES = 4;

/** A script whose compiled code is kept for the next process, since compiling is most of the host's start. */
export class CachedScript {
  readonly script: Script;
  private readonly slot: CodeSlot;
  private readonly sourceChecksum: number;
  private isSaved: boolean;

  /** Only the functions that have run are kept, so each `use` has its own code. */
  constructor(filename: string, use: string | undefined) {
    const source = readFileSync(filename);
    this.sourceChecksum = crc32(String(use), crc32(source));
    this.slot = new CodeSlot("host", `${crc32(`${filename} ${process.version} ${use}`) % SLOTS}.bin`);
    const cachedData = this.slot.read((entry) => {
      const code = entry.subarray(0, -CHECKSUM_BYTES);
      return entry.readUInt32LE(code.length) === this.checksumOf(code) ? code : undefined;
    });
    this.script = new Script(source.toString(), { filename, cachedData });
    this.isSaved = this.script.cachedDataRejected === false;
  }

  save(): void {
    if (this.isSaved) return;
    this.isSaved = true;
    this.slot.write(() => {
      const code = this.script.createCachedData();
      const entry = Buffer.concat([code], code.length + CHECKSUM_BYTES);
      entry.writeUInt32LE(this.checksumOf(code), code.length);
      return entry;
    });
  }

  /** V8 checks its own version, but neither that the source is the same nor that the code is undamaged. */
  private checksumOf(code: Buffer): number {
    return crc32(code, this.sourceChecksum);
  }
}
