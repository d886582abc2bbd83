import { type BigIntStats, fstatSync, statSync } from "node:fs";

// For what may be a pipe. Node's loader consults the last plain stat that anyone took, and stops following links if that was
// of a pipe, which breaks imports from a linked node_modules such as pnpm's. A bigint stat is kept apart.

export function statOf(path: string): BigIntStats | undefined {
  return statSync(path, { bigint: true, throwIfNoEntry: false });
}

export function isPipe(fd: number): boolean {
  const stats = fstatSync(fd, { bigint: true });
  return stats.isFIFO() || stats.isSocket();
}
