import { createHash } from "node:crypto";
import { constants } from "node:fs";
import { type FileHandle, mkdir, open } from "node:fs/promises";
import { join } from "node:path";
import type { Fingerprint } from "./fingerprint.ts";

const VERSION = 2;
/**
 * The JSON that describes an output file is padded to this size, so that one small write replaces all of it and a kill
 * cannot leave half of it.
 */
const RECORD_BYTES = 256;

/**
 * What an output file holds before and after the change that is under way. If the host is killed during the change, the
 * file holds `shorter`, `longer`, or a partial write that lies between the two.
 */
export interface ExpectedContent {
  readonly shorter: Fingerprint;
  readonly longer: Fingerprint;
  /** True if the file also holds content that this topology did not write. No run may then replace it. */
  readonly isShared: boolean;
  /**
   * What the file held before a run over finite input began. It is set until that run finishes. A run that starts over
   * reads the same input again, so it first truncates the file to this content.
   */
  readonly base?: Fingerprint;
}

/**
 * A small file in the state folder that says what this topology wrote to one output file. It is updated before each change
 * to that file, so it is true at whichever moment the host is killed.
 */
export class OutputRecord {
  private readonly handle: FileHandle;

  private constructor(handle: FileHandle) {
    this.handle = handle;
  }

  static async open(stateDir: string, path: string): Promise<OutputRecord> {
    const folder = join(stateDir, "outputs");
    await mkdir(folder, { recursive: true });
    const name = `${createHash("sha256").update(path).digest("hex").slice(0, 32)}.json`;
    return new OutputRecord(await open(join(folder, name), constants.O_RDWR | constants.O_CREAT));
  }

  async write(expected: ExpectedContent): Promise<void> {
    await this.handle.write(JSON.stringify({ version: VERSION, ...expected }).padEnd(RECORD_BYTES), 0);
  }

  async read(): Promise<ExpectedContent | undefined> {
    const text = await this.handle.readFile("utf8");
    try {
      const stored = JSON.parse(text);
      return stored.version === VERSION ? stored : undefined;
    } catch {
      return undefined;
    }
  }

  close(): Promise<void> {
    return this.handle.close();
  }
}
