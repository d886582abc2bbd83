// The host preloads this module with `node --import`, so that a component needs no build step and no installed
// packages. Before version 26, Node runs loader hooks on a thread that takes as long to start as Node itself. Simple
// programs are therefore loaded without hooks.
import { existsSync, readFileSync, realpathSync } from "node:fs";
import Module from "node:module";
import { fileURLToPath } from "node:url";
import { isMainThread } from "node:worker_threads";
import { synchronousHooks } from "./hooks.ts";
import { linkAhead } from "./link-ahead.ts";
import { bundledModule, isTypeScript, notFound } from "./specifiers.ts";

/**
 * This type adds two things to `Module`: the private parts of the `require` loader, for which Node 20 has no public
 * hook, and `registerHooks`, which Node 20 does not have.
 */
const loader = Module as unknown as {
  new (path: string): { _compile(code: string, path: string, format?: string): unknown };
  prototype: InstanceType<typeof loader>;
  _resolveFilename(request: string, ...rest: unknown[]): string;
  registerHooks(hooks: typeof synchronousHooks): void;
};

const NODE_VERSION = Number.parseInt(process.versions.node, 10);

letRequireFindAdapter();
const script = plainlyStartedScript();
if (script !== undefined && importsNothing(script)) {
  registerHooksWhenNeeded();
} else {
  const modules = script === undefined ? undefined : await linkAhead(script);
  if (modules === undefined) registerHooks();
  // Run each file in the way that `require` runs an ES module. When Node later loads the script, it finds that the
  // script has already run.
  for (const [path, code] of modules ?? []) new loader(path)._compile(code, path, "module");
}

function registerHooks(): void {
  // Node 26 deprecates `register`. Its successor `registerHooks` needs no thread, but is missing or incomplete in Node
  // 20 and 22.
  if (NODE_VERSION >= 26) loader.registerHooks(synchronousHooks);
  else Module.register("./hooks.js", import.meta.url);
}

function letRequireFindAdapter(): void {
  const resolveFilename = loader._resolveFilename;
  loader._resolveFilename = (request, ...rest) => {
    try {
      return resolveFilename.call(loader, request, ...rest);
    } catch (error) {
      const bundled = bundledModule(request);
      if (bundled) return fileURLToPath(bundled);
      throw notFound(request, error);
    }
  };
}

/**
 * Returns the script's path if the script may be loaded without loader hooks. Returns undefined if Node has options
 * that could change how modules load, or if loading without hooks is not known to work on this version of Node.
 */
function plainlyStartedScript(): string | undefined {
  const isPlain = isMainThread && process.execArgv.length === 2 && !process.env.NODE_OPTIONS;
  const suits = process.features.require_module && NODE_VERSION <= 24;
  const path = process.argv[1] ?? "";
  return isPlain && suits && /\.[cm]?[jt]s$/.test(path) && existsSync(path) ? realpathSync(path) : undefined;
}

function importsNothing(path: string): boolean {
  return !isTypeScript(path) && !/\b(import|export)\b/.test(readFileSync(path, "utf8"));
}

/**
 * Delays registering the loader hooks until Node compiles a CommonJS file that contains `import()`. CommonJS needs the
 * hooks for nothing else.
 */
function registerHooksWhenNeeded(): void {
  const compile = loader.prototype._compile;
  loader.prototype._compile = function (code, ...rest) {
    if (/\bimport\s*\(/.test(code)) {
      loader.prototype._compile = compile;
      registerHooks();
    }
    return compile.call(this, code, ...rest);
  };
}
