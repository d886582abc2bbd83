#!/usr/bin/env node
import { createRequire } from "node:module";
import { packagePath } from "../package-root.ts";
import { CachedScript } from "./cached-script.ts";
import { tuneProcess } from "./tuning.ts";

/** By then a run has compiled what its start needs, and V8 has not yet dropped any of it. */
const STARTED_MS = 500;

const path = packagePath("dist/commands.cjs");
const commands = new CachedScript(path, process.argv[2]);
process.on("exit", () => commands.save());
setTimeout(() => {
  // In this order, and no sooner: under other flags V8 refuses cached code, Node's own included.
  commands.save();
  tuneProcess();
}, STARTED_MS).unref();

commands.script.runInThisContext()(createRequire(path), import.meta.url, (url: string) => import(url));
