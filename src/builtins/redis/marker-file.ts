import { createHash } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/**
 * A file in the state folder that proves that a host with this folder wrote the group's marker. The marker is an extra
 * consumer whose name says which host holds the state. That name is no proof. A host that has lost its folder restarts
 * under the same name and has no checkpoint, just like a host that was killed before its first checkpoint.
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
