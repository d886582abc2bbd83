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

/** Equal for two paths of one file, also through links. Undefined for a device or pipe, which may well be shared. */
export function fileIdentity(path: string): string | undefined {
  const found = stat(path);
  if (!found) return path;
  return found.isFile() ? `${found.dev}:${found.ino}` : undefined;
}

/** Says that a file is missing, and which of its would-be neighbours may have been meant. */
export function missingFile(kind: string, path: string): string {
  if (isFolder(path)) return `${path} is a folder; name the ${kind} in it`;
  const folder = dirname(path);
  const neighbours = isFolder(folder) && permits(folder, constants.R_OK) ? readdirSync(folder) : [];
  const likely = nearest(basename(path), neighbours);
  return `there is no ${kind} ${path}${likely === undefined ? "" : `; did you mean ${quote(likely)}?`}`;
}
