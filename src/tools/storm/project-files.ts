import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, isAbsolute, join, relative } from "node:path";
import { globSync } from "tinyglobby";
import { UserError } from "../../base/user-error.ts";
import { isFile } from "../../subprocess/process/files.ts";
import type { SecretFinder } from "./secrets.ts";

const MOST_BYTES = 500 * 2 ** 20;
/**
 * The most project files that are packed in a jar. A zip file holds at most 65,535 entries, and Flux and the adapters
 * need some of them.
 */
const MOST_FILES = 60_000;

const NEVER_PACKED: readonly [name: RegExp, reason: string][] = [
  [/^\./, "hidden"],
  [/\.(env|properties)$|^(secrets?|credentials)(\.(json|ya?ml|toml|ini|txt))?$/i, "may hold secrets"],
  [/\.(key|p12|pfx|jks|keystore|keytab|ppk)$|^id_(rsa|dsa|ecdsa|ed25519)$/i, "a key"],
  [/^__pycache__$/, "a cache"],
  [/^storm\.yaml$/, "a cluster's settings"],
  [/\.jar$/, "a jar"],
];

/** The files of a topology's folder. The keys of both maps are paths relative to that folder. */
export interface ProjectFiles {
  readonly packed: ReadonlyMap<string, Buffer>;
  /** The reason why each of these files and folders is not packed. */
  readonly leftOut: ReadonlyMap<string, string>;
}

export interface Selection {
  readonly topologyFile: string;
  readonly secrets: SecretFinder;
  /** The user's glob patterns for the files to leave out of the jar. */
  readonly exclude: readonly string[];
  readonly usesNode: boolean;
}

/** Returns `path` relative to `folder`, or undefined if it is outside that folder. */
export function within(folder: string, path: string): string | undefined {
  const inner = relative(folder, path);
  return inner.split("/")[0] === ".." || isAbsolute(inner) ? undefined : inner;
}

/** The folder of third-party packages that a path lies in, if any. */
export function libraryOf(name: string): string | undefined {
  return /^(.*?\/)??(node_modules|vendor)\//.exec(name)?.[0];
}

/** Reads every file in the topology's folder that may be packed. */
export function projectFiles(dir: string, selection: Selection): ProjectFiles {
  const root = realpathSync(dir);
  const topologyFile = realpathSync(selection.topologyFile);
  const matched = globSync([...selection.exclude], { cwd: root, onlyFiles: false, expandDirectories: false });
  const excluded = new Set(matched.map((name) => name.replace(/\/$/, "")));
  const packed = new Map<string, Buffer>();
  const leftOut = new Map<string, string>();
  let bytes = 0;

  function whyNot(name: string, ancestors: readonly string[]): string | undefined {
    if (excluded.has(name)) return "--exclude";
    const stats = statSync(join(root, name), { throwIfNoEntry: false });
    if (!stats?.isFile() && !stats?.isDirectory()) return "not a file";
    const real = realpathSync(join(root, name));
    const target = within(root, real);
    if (target === undefined) return "a link out of the folder";
    if (ancestors.includes(real)) return "a link in a circle";
    if (real === topologyFile) return "packed as Flux";
    if (["pyvenv.cfg", "conda-meta/history"].some((marker) => isFile(join(real, marker)))) return "a virtualenv";
    if (basename(name) === "node_modules" && !selection.usesNode) return "no component runs on Node";
    // The rules apply both to a symbolic link's own name and to the path that it points to.
    const parts = [basename(name), ...target.split("/")];
    const rules = libraryOf(name) ? NEVER_PACKED.slice(0, 1) : NEVER_PACKED;
    return rules.find(([pattern]) => parts.some((part) => pattern.test(part)))?.[1];
  }

  function take(name: string): void {
    bytes += statSync(join(root, name)).size;
    if (bytes > MOST_BYTES || packed.size >= MOST_FILES) {
      const limit = `${MOST_BYTES / 2 ** 20} MiB and ${MOST_FILES} files`;
      throw new UserError(`${name} takes the jar past its limit of ${limit}; leave data out with --exclude`);
    }
    const content = readFileSync(join(root, name));
    if (selection.secrets.inFile(content, libraryOf(name) !== undefined))
      leftOut.set(name, "holds a secret or a private key");
    else packed.set(name, content);
  }

  function walk(folder: string, outer: readonly string[]): void {
    const ancestors = [...outer, realpathSync(join(root, folder))];
    for (const entry of readdirSync(join(root, folder)).sort()) {
      const name = join(folder, entry);
      const reason = whyNot(name, ancestors);
      if (reason !== undefined) leftOut.set(name, reason);
      else if (isFile(join(root, name))) take(name);
      else walk(name, ancestors);
    }
  }

  try {
    walk("", []);
  } catch (error) {
    if (!(error as NodeJS.ErrnoException).syscall) throw error;
    throw new UserError(`cannot pack a file: ${(error as Error).message}; leave it out with --exclude`);
  }
  return { packed, leftOut };
}
