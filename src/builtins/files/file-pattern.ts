import { existsSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, relative, sep } from "node:path";
import { statOf } from "../../base/stat-of.ts";

/**
 * Loads the glob libraries on demand, because only a glob needs them. `import()` cannot be used, because a topology's
 * checks are synchronous.
 */
const load = createRequire(import.meta.url);
const GLOB_CHARACTERS = /[*?[{]/;

/** Orders names as people do, with `part2` before `part10`. */
export function compareNames(one: string, other: string): number {
  return one.localeCompare(other, "en", { numeric: true });
}

/** The path with its symbolic links resolved, or undefined if it does not lead to anything. */
export function realPathOf(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}

/**
 * A path or a glob. The leading part that exists on disk is not treated as a glob, so the name of a real file or folder
 * may contain brackets.
 */
export class FilePattern {
  readonly path: string;
  readonly isGlob: boolean;
  /** The deepest existing folder that contains all matches. */
  readonly base: string;

  constructor(path: string) {
    let base = dirname(path);
    while (!existsSync(base)) base = dirname(base);
    this.path = path;
    this.base = base;
    this.isGlob = !existsSync(path) && GLOB_CHARACTERS.test(relative(base, path));
  }

  /** Whether the path names a folder that does not exist, before any wildcard. */
  get isFolderMissing(): boolean {
    const [first, ...rest] = this.nameOf(this.path).split(sep);
    return rest.length > 0 && !GLOB_CHARACTERS.test(first);
  }

  /** The regular files that match, in order of name. A file that also matches through symbolic links is listed once. */
  files(): string[] {
    if (!this.isGlob) return statOf(this.path)?.isFile() ? [this.path] : [];
    const { globSync }: typeof import("tinyglobby") = load("tinyglobby");
    const names = globSync(this.nameOf(this.path), { cwd: this.base, expandDirectories: false }).sort(compareNames);
    const realBase = realPathOf(this.base) ?? this.base;
    const namesByRealPath = new Map<string, string>();
    for (const name of names) {
      const real = realPathOf(join(this.base, name));
      // The file's own name is preferred, because a link such as `latest.csv` will later point to another file.
      if (real && (!namesByRealPath.has(real) || real === join(realBase, name))) namesByRealPath.set(real, name);
    }
    const chosen = new Set(namesByRealPath.values());
    return names.filter((name) => chosen.has(name)).map((name) => join(this.base, name));
  }

  /** Whether the glob matches a path, which need not exist. */
  matches(path: string): boolean {
    return this.isGlob && load("picomatch").isMatch(this.nameOf(path), this.nameOf(this.path));
  }

  /** Returns `path` relative to `base`. Positions are stored under this name, so that the folder can be moved. */
  nameOf(path: string): string {
    return relative(this.base, path);
  }
}
