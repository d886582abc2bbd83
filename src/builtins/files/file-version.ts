import type { Stats } from "node:fs";

/** Some file systems keep times only to the nearest two seconds. */
const TIME_RESOLUTION_MS = 2000;

/** The metadata of a file at one moment. It lets a later run recognize the file without reading it. */
export interface FileVersion {
  readonly inode: number;
  readonly bytes: number;
  /** The times of the file's creation (`birthtime`) and last write (`mtime`), in milliseconds since 1970. */
  readonly birthtime: number;
  readonly mtime: number;
  /**
   * The time of the last change of any kind. It is left out if it was very recent, because a further change might then
   * get the same time and go unnoticed.
   */
  readonly ctime?: number | undefined;
}

export function versionOf({ ino, size, birthtimeMs, mtimeMs, ctimeMs }: Stats): FileVersion {
  const ctime = Date.now() - ctimeMs > TIME_RESOLUTION_MS ? ctimeMs : undefined;
  return { inode: ino, bytes: size, birthtime: birthtimeMs, mtime: mtimeMs, ctime };
}

/**
 * Whether a file's content is certainly the same in both versions. It compares `ctime` too, because programs can set a
 * file's `mtime` back, but not its `ctime`.
 */
export function isUnchanged(before: FileVersion, now: FileVersion): boolean {
  return (
    before.ctime !== undefined &&
    before.ctime === now.ctime &&
    before.mtime === now.mtime &&
    before.inode === now.inode &&
    before.bytes === now.bytes
  );
}

/**
 * Whether `now` may be the same file under another name. A rename keeps the inode, and a move to another disk keeps the
 * `mtime`. The inode alone proves nothing, because a new file often gets the inode of one that was just deleted.
 */
export function mayBeSameFile(before: FileVersion, now: FileVersion): boolean {
  return (before.inode === now.inode && before.birthtime === now.birthtime) || before.mtime === now.mtime;
}
