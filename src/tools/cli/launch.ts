#!/usr/bin/env node
import { createRequire } from "node:module";
import { packagePath } from "../../base/package-root.ts";
import { CachedScript } from "./cached-script.ts";
import { tuneAllocator, tuneCollector } from "./tuning.ts";

/** By then a run has compiled what its start needs, and V8 has not yet dropped any of it. */
const STARTED_MS = 500;

tuneCollector();

const path = packagePath("dist/commands.cjs");
const args = process.argv.slice(2);
// Help and bad usage compile too little to stand for their command.
const commands = new CachedScript(path, args.includes("--help") || args.includes("-h") ? "help" : args[0]);
process.on("exit", (code) => code !== 2 && commands.save());
setTimeout(() => {
  commands.save();
  tuneAllocator();
}, STARTED_MS).unref();
// Every command ends by calling `process.exit`.
process.on("beforeExit", () => {
  console.error(
    "error: polybolt is waiting for something that can never happen; look for an await in a grouping module",
  );
  process.exit(1);
});

commands.script.runInThisContext()(createRequire(path), import.meta.url, (url: string) => import(url));
