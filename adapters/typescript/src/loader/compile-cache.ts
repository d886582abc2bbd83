import { readFileSync } from "node:fs";
import sucrase from "sucrase/package.json" with { type: "json" };
import { CodeSlot } from "../../../../src/user-cache.ts";
import type { Compiled } from "./compile.ts";
import { isTypeScript } from "./specifiers.ts";

/** Raise the first number when `compile` changes what it gives. */
const FORMAT = `1 sucrase ${sucrase.version}`;
/** A source has one slot, which it takes from whatever was there. So the cache never needs sweeping. */
const SLOTS = 4096;
const MAX_SOURCE_LENGTH = 1 << 18;

/** Loading the compiler costs more than starting Node, so its results are kept. */
export async function compileFile(path: string): Promise<Compiled> {
  const source = readFileSync(path, "utf8");
  const key = `${FORMAT} ${isTypeScript(path) ? "ts" : "js"}\n${source}`;
  const slot = source.length <= MAX_SOURCE_LENGTH ? slotFor(key) : undefined;
  const entry = slot?.read((bytes) => JSON.parse(bytes.toString()));
  if (entry?.key === key) return entry.compiled;

  const compiled = (await import("./compile.ts")).compile(source, path);
  slot?.write(() => JSON.stringify({ key, compiled }));
  return compiled;
}

function slotFor(key: string): CodeSlot {
  // The entry holds the whole key, so a weak hash will do, and saves loading node:crypto.
  let hash = 0;
  for (let i = 0; i < key.length; i++) hash = (hash * 31 + key.charCodeAt(i)) % SLOTS;
  return new CodeSlot("typescript", `${hash}.json`);
}
