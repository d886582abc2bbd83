import { readFileSync, realpathSync } from "node:fs";
import { dirname, extname, join, resolve } from "node:path";
import type { Program } from "../model/topology.ts";
import { resolveCommand } from "../subprocess/process/command.ts";
import { isFile } from "../subprocess/process/files.ts";

const MOST_FILES = 500;
const SCRIPT_EXTENSIONS = [".ts", ".mts", ".js", ".mjs", ".cjs"];
const CODE_EXTENSIONS = [".py", ".rb", ".php", ".pl", ".pm", ".sh", ...SCRIPT_EXTENSIONS];
const LOADING_LINE = /^.*\b(import|from|require\w*|include\w*|load|use|source)\b.*$/gm;

export function looksLikeCode(path: string): boolean {
  return CODE_EXTENSIONS.includes(extname(path));
}

/**
 * Lists a program's own files: its script, and the local modules that it loads with `import`, `require` and the like.
 */
export function sourceFiles(program: Program): string[] {
  const roots = entryFiles(program);
  const files = new Set(roots.map((root) => realpathSync(root)));
  for (const file of files) {
    if (files.size > MOST_FILES) break;
    if (!looksLikeCode(file)) continue;
    const folders = new Set([file, ...roots].map(dirname));
    for (const module of modulesOf(file, [...folders])) files.add(realpathSync(module));
  }
  return [...files];
}

function entryFiles(program: Program): string[] {
  const { script, executable, options } = resolveCommand(program);
  if (script !== undefined) return [script];
  const words = [executable, ...options].map((word) => resolve(program.cwd, word));
  const modules = options.flatMap((word, at) =>
    options[at - 1] === "-m" ? candidatePaths(word, ".py", program.cwd) : [],
  );
  return [words[0], ...words.filter(looksLikeCode), ...modules].filter(isFile);
}

function modulesOf(file: string, folders: readonly string[]): string[] {
  const lines = readFileSync(file, "utf8").match(LOADING_LINE) ?? [];
  return lines
    .flatMap((line) => {
      // In `from pkg import mod`, the module may be pkg/mod.py.
      const parent = /^\s*from\s+([\w.]+)\s+import/.exec(line)?.[1];
      const words = line.match(/[\p{L}\p{N}_./-]+/gu) ?? [];
      return parent === undefined ? words : [parent, ...words.map((word) => `${parent.replace(/\.$/, "")}.${word}`)];
    })
    .flatMap((name) => folders.flatMap((folder) => candidatePaths(name, extname(file), folder)))
    .filter((path) => looksLikeCode(path) && isFile(path));
}

/** Lists the paths that a module's name may refer to, in the language that uses this file extension. */
function candidatePaths(name: string, extension: string, folder: string): string[] {
  if (extension === ".py") {
    const levelsUp = /^\.(\.*)/.exec(name)?.[1].length ?? 0;
    const path = join(folder, "../".repeat(levelsUp), ...name.split("."));
    return [`${path}.py`, join(path, "__init__.py")];
  }
  const path = join(folder, name);
  if (!SCRIPT_EXTENSIONS.includes(extension)) return [path, path + (extension === ".pl" ? ".pm" : extension)];
  const stems = [path.replace(/\.m?js$/, ""), join(path, "index")];
  return [path, ...stems.flatMap((stem) => SCRIPT_EXTENSIONS.map((other) => stem + other))];
}
