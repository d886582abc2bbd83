import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { withoutCompressedExtension } from "./compression.ts";
import { compareNames } from "./file-pattern.ts";

/** What rotation adds to a name, apart from compression: a number or a date, such as ".1" or "-20260131". */
const ROTATED_SUFFIX = /^([._-]\d[\d._T-]*)?$/;
/** A number, a date or a time within a name, such as "7" or "2026-01-31T12". */
const NUMBER_GROUP = /(\d+(?:[._T:-]\d+)*)/;

export interface RotatedFile {
  readonly path: string;
  readonly modifiedAt: number;
}

/** The files that rotation has made of a log, oldest first. */
export function rotationsOf(path: string): RotatedFile[] {
  const folder = dirname(path);
  const name = basename(path);
  // The names are reversed so that, of two files with the same time, `app.log.2` counts as older than `app.log.1`.
  return namesIn(folder)
    .reverse()
    .filter((other) => other !== name && other.startsWith(name))
    .filter((other) => ROTATED_SUFFIX.test(withoutCompressedExtension(other.slice(name.length))))
    .flatMap((other) => {
      const stats = statSync(join(folder, other), { throwIfNoEntry: false });
      return stats?.isFile() ? [{ path: join(folder, other), modifiedAt: stats.mtimeMs }] : [];
    })
    .sort((one, other) => one.modifiedAt - other.modifiedAt);
}

/**
 * Some loggers start a new dated file at each rotation, and point a symbolic link at it. Given two targets of such a link,
 * this returns the files that it pointed to in between, oldest first. Their paths differ from the two only in numbers,
 * and sort between them.
 */
export function linkTargetsBetween(older: string, newer: string): string[] {
  const [olderParts, newerParts] = [older.split(sep), newer.split(sep)];
  if (olderParts.length !== newerParts.length) return [];
  let paths: string[] = [sep];
  let isInsideNumberedFolder = false;
  for (const [depth, name] of olderParts.entries()) {
    const otherName = newerParts[depth];
    // Inside a folder whose name varies, every numbered name may vary too. For example, between 2026/01/31 and
    // 2026/03/31 the day varies, although it is the same at both ends.
    const isNumberedSubfolder = isInsideNumberedFolder && /^\d+$/.test(name);
    const isInSeries = (found: string) =>
      isNumberedSubfolder ? /^\d+$/.test(found) : fitsSeries(withoutCompressedExtension(found), name, otherName);
    const isFixed = name === otherName && !isInsideNumberedFolder;
    paths = paths.flatMap((folder) =>
      (isFixed ? [name] : namesIn(folder).filter(isInSeries)).map((found) => join(folder, found)),
    );
    isInsideNumberedFolder ||= name !== otherName;
  }
  return paths
    .filter((path) => {
      const plain = withoutCompressedExtension(path);
      const isDuplicate = plain !== path && paths.includes(plain);
      return !isDuplicate && compareNames(older, plain) < 0 && compareNames(plain, newer) < 0;
    })
    .sort(compareNames);
}

/**
 * Whether `name` is in the same series as `first` and `last`. It must equal them, except in the numbers in which they
 * differ from each other. For example, `a-2.log` fits `a-1.log` and `a-3.log`.
 */
function fitsSeries(name: string, first: string, last: string): boolean {
  // The groups of digits are at the odd indexes, and the text around them is at the even ones.
  const [parts, firstParts, lastParts] = [name, first, last].map((text) => text.split(NUMBER_GROUP));
  return (
    parts.length === firstParts.length &&
    parts.length === lastParts.length &&
    parts.every((part, at) => (firstParts[at] === lastParts[at] ? part === firstParts[at] : at % 2 === 1))
  );
}

function namesIn(folder: string): string[] {
  return existsSync(folder) && statSync(folder).isDirectory() ? readdirSync(folder) : [];
}
