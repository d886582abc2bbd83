import { createHash } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/**
 * A file that proves that a group's marker was written by a host with this state folder. The marker's name cannot prove
 * that: a host that has lost its folder restarts under the same name, and has no checkpoint, just like a host that was
 * killed before its first one.
 */
export class MarkerFile {
  private readonly file: string;

  constructor(stateDir: string, marker: string) {
    this.file = join(stateDir, `redis-${createHash("sha256").update(marker).digest("hex").slice(0, 16)}`);
  }

  get exists(): boolean {
    return existsSync(this.file);
  }

  write(): void {
    writeFileSync(this.file, "v1\n");
  }
}
