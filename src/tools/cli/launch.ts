#!/usr/bin/env node
import { createRequire } from "node:module";
import { packagePath } from "../../base/package-root.ts";
import { CachedScript } from "./cached-script.ts";
import { tuneAllocator, tuneCollector } from "./tuning.ts";

/**
 * The time after which the code cache is saved. By then a run has compiled all that its start needs, and V8 has not yet
 * discarded any of that code.
 */
const STARTED_MS = 500;

tuneCollector();

const path = packagePath("dist/commands.cjs");
const args = process.argv.slice(2);
// Showing help or a usage error compiles little of a command's code, so a cache that is saved then would be of little
// use to a real run. Help therefore has its own cache entry, and nothing is saved after a usage error (exit code 2).
const commands = new CachedScript(path, args.includes("--help") || args.includes("-h") ? "help" : args[0]);
process.on("exit", (code) => code !== 2 && commands.save());
setTimeout(() => {
  commands.save();
  tuneAllocator();
}, STARTED_MS).unref();
// Every command ends by calling `process.exit`, which skips `beforeExit`. If this event fires, the command is still
// waiting for a promise, and nothing is left that could resolve it.
process.on("beforeExit", () => {
  console.error(
    "error: polybolt is waiting for something that can never happen; look for an await in a grouping module",
  );
  process.exit(1);
});

commands.script.runInThisContext()(createRequire(path), import.meta.url, (url: string) => import(url));
