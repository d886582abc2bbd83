import { realpathSync, statSync } from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";
import { compileFile } from "./compile-cache.ts";
import { bundledModule, isTypeScript, typeScriptSpellings } from "./specifiers.ts";

/**
 * Compiles a script and the files that it imports, and resolves their imports without Node's loader hooks. Returns the
 * code by path, in the order in which the files must run. Returns undefined if the program needs the hooks, because it
 * uses a package, an import cycle, `import()` or a top-level `await`.
 */
export async function linkAhead(script: string): Promise<Map<string, string> | undefined> {
  const linked = new Map<string, string>();
  const begun = new Set<string>();

  async function link(path: string): Promise<boolean> {
    if (begun.has(path)) return linked.has(path);
    begun.add(path);
    if (!/\.m?[jt]s$/.test(path)) return false;
    const { code, imports } = await compileFile(path);
    if (imports === undefined) return false;
    let resolvedCode = "";
    let copied = 0;
    for (const [start, end] of imports) {
      const specifier = code.slice(start, end);
      if (isBuiltin(specifier)) continue;
      const isAdapter = bundledModule(specifier) !== undefined;
      const target = isAdapter ? createRequire(path).resolve(specifier) : ownFile(specifier, path);
      if (target === undefined || !(isAdapter || (await link(target)))) return false;
      const url = JSON.stringify(pathToFileURL(target));
      // Add a small module that loads the adapter at this point in the order. The adapter then redirects stdout before
      // the later files run and print.
      if (isAdapter) linked.set(`${target}.stand-in`, `import ${url};`);
      resolvedCode += code.slice(copied, start - 1) + url;
      copied = end + 1;
    }
    linked.set(path, resolvedCode + code.slice(copied));
    return true;
  }

  // On any error, leave the program to Node's own loader, which gives the best error message.
  return (await link(script).catch(() => false)) ? linked : undefined;
}

function ownFile(specifier: string, importer: string): string | undefined {
  if (!/^\.\.?\/[^?#\\]*$/.test(specifier)) return undefined;
  const found = [specifier, ...(isTypeScript(importer) ? typeScriptSpellings(specifier) : [])]
    .map((spelling) => fileURLToPath(new URL(spelling, pathToFileURL(importer))))
    .find((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
  return found && realpathSync(found);
}
