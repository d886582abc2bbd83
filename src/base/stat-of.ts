import { type BigIntStats, fstatSync, statSync } from "node:fs";

// Use these functions for any path or descriptor that may be a pipe. Node's module loader looks at the result of the
// last ordinary `stat` call in the process. If that call was for a pipe, the loader stops following symbolic links.
// That breaks imports from a linked node_modules, such as pnpm's. Node keeps the result of a bigint `stat` elsewhere,
// so these calls do not affect the loader.

export function statOf(path: string): BigIntStats | undefined {
  return statSync(path, { bigint: true, throwIfNoEntry: false });
}

export function isPipe(fd: number): boolean {
  const stats = fstatSync(fd, { bigint: true });
  return stats.isFIFO() || stats.isSocket();
}
