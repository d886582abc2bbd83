import { existsSync, lstatSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";

export function cacheFolder(name: string): string {
  const { XDG_CACHE_HOME: caches = "" } = process.env;
  return join(isAbsolute(caches) ? caches : join(homedir(), ".cache"), "polybolt", name);
}

/**
 * One file of compiled code in the user's cache folder. Errors are ignored, because a cache that is missing or
 * read-only only makes the start slower.
 */
export class CodeCacheFile {
  private readonly path: string | undefined;

  constructor(folderName: string, fileName: string) {
    this.path = unlessFailing(() => {
      const folder = cacheFolder(folderName);
      // If the user has no home folder, the cache must not create one.
      if (!isAbsolute(folder) || !existsSync(join(folder, "../../.."))) return undefined;
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      // The cached code is executed, so the folder is used only if no other user can write to it.
      const { uid, mode } = lstatSync(folder);
      return uid === process.getuid?.() && (mode & 0o077) === 0 ? join(folder, fileName) : undefined;
    });
  }

  /**
   * Reads the file and returns what `parse` makes of it. Returns undefined if the file cannot be read, or if `parse`
   * throws.
   */
  read<Entry>(parse: (bytes: Buffer) => Entry): Entry | undefined {
    const { path } = this;
    return path === undefined ? undefined : unlessFailing(() => parse(readFileSync(path)));
  }

  write(contents: () => string | Buffer): void {
    const { path } = this;
    if (path === undefined) return;
    unlessFailing(() => {
      const draft = `${path}.${process.pid}`;
      writeFileSync(draft, contents(), { mode: 0o600, flag: "wx" });
      renameSync(draft, path);
    });
  }
}

function unlessFailing<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
