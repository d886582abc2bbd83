import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import sucrase from "sucrase/package.json" with { type: "json" };
import { CodeCacheFile } from "../../../../src/base/user-cache.ts";
import type { Compiled } from "./compile.ts";
import { isTypeScript } from "./specifiers.ts";

/** This text is part of every cache key. Raise its first number when the output of `compile` changes. */
const FORMAT = `1 sucrase ${sucrase.version}`;
/**
 * The cache has at most this many files ("slots"). A hash of a script's source chooses its slot, and the compiled code
 * overwrites what was there. The cache therefore has a fixed maximum size and needs no clean-up.
 */
const SLOTS = 4096;
const MAX_SOURCE_LENGTH = 1 << 18;

type Compiler = typeof import("./compile.ts");

export async function compileFile(path: string): Promise<Compiled> {
  const { cached, compileWith } = lookUp(path);
  return cached ?? compileWith(await import("./compile.ts"));
}

export function compileFileSync(path: string): Compiled {
  const { cached, compileWith } = lookUp(path);
  // The build writes `compile.ts` to a file with this name.
  return cached ?? compileWith(createRequire(import.meta.url)("./loader-compile.js"));
}

/**
 * Looks for a file's compiled code in the cache. Returns that code, if any, and a function that compiles the file and
 * caches the result. The cache exists because loading the compiler takes longer than starting Node.
 */
function lookUp(path: string): { cached: Compiled | undefined; compileWith: (compiler: Compiler) => Compiled } {
  const source = readFileSync(path, "utf8");
  const key = `${FORMAT} ${isTypeScript(path) ? "ts" : "js"}\n${source}`;
  const slot = source.length <= MAX_SOURCE_LENGTH ? slotFor(key) : undefined;
  const entry = slot?.read((bytes) => JSON.parse(bytes.toString()));
  return {
    cached: entry?.key === key ? entry.compiled : undefined,
    compileWith({ compile }) {
      const compiled = compile(source, path);
      slot?.write(() => JSON.stringify({ key, compiled }));
      return compiled;
    },
  };
}

function slotFor(key: string): CodeCacheFile {
  // A weak hash is enough, because the entry holds the whole key and `lookUp` compares it. This avoids loading
  // node:crypto.
  let hash = 0;
  for (let i = 0; i < key.length; i++) hash = (hash * 31 + key.charCodeAt(i)) % SLOTS;
  return new CodeCacheFile("typescript", `${hash}.json`);
}
