import { accessSync, type BigIntStats, constants, readdirSync } from "node:fs";
import { basename, dirname } from "node:path";
import { statOf } from "../../base/stat-of.ts";
import { nearest, quote } from "../../base/suggest.ts";

function stat(path: string): BigIntStats | undefined {
  try {
    return statOf(path);
  } catch {
    return undefined;
  }
}

export function isFile(path: string): boolean {
  return stat(path)?.isFile() ?? false;
}

export function isFolder(path: string): boolean {
  return stat(path)?.isDirectory() ?? false;
}

function permits(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}

export function isExecutable(path: string): boolean {
  return isFile(path) && permits(path, constants.X_OK);
}

/**
 * Returns a text that is equal for two paths of the same file, even if one is a link. Returns undefined for a device or
 * a pipe, because several components may safely share one.
 */
export function fileIdentity(path: string): string | undefined {
  const found = stat(path);
  if (!found) return path;
  return found.isFile() ? `${found.dev}:${found.ino}` : undefined;
}

/**
 * Returns a message that a file is missing. It suggests a file with a similar name in the same folder, if there is one.
 */
export function missingFile(kind: string, path: string): string {
  if (isFolder(path)) return `${path} is a folder; name the ${kind} in it`;
  const folder = dirname(path);
  const neighbours = isFolder(folder) && permits(folder, constants.R_OK) ? readdirSync(folder) : [];
  const likely = nearest(basename(path), neighbours);
  return `there is no ${kind} ${path}${likely === undefined ? "" : `; did you mean ${quote(likely)}?`}`;
}
