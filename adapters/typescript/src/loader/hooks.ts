// Node accepts loader hooks in two forms. This module's `resolve` and `load` are the asynchronous form, and
// `synchronousHooks` is the synchronous form.
import type {
  LoadFnOutput,
  LoadHook,
  LoadHookContext,
  ResolveFnOutput,
  ResolveHook,
  ResolveHookContext,
} from "node:module";
import { fileURLToPath } from "node:url";
import { compileFile, compileFileSync } from "./compile-cache.ts";
import { bundledModule, isTypeScript, notFound, typeScriptSpellings } from "./specifiers.ts";

type Next<Context, Output> = (name: string, context: Context) => Output;

export const resolve: ResolveHook = async (specifier, context, nextResolve) => {
  try {
    return await nextResolve(specifier, context);
  } catch (error) {
    for (const spelling of otherSpellings(specifier, context)) {
      try {
        return await nextResolve(spelling, context);
      } catch {}
    }
    return bundledOrThrow(specifier, error);
  }
};

export const load: LoadHook = async (url, context, nextLoad) => {
  if (!namesTypeScript(url)) return nextLoad(url, context);
  return { format: "module", source: (await compileFile(fileURLToPath(url))).code, shortCircuit: true };
};

export const synchronousHooks = {
  resolve(specifier: string, context: ResolveHookContext, nextResolve: Next<ResolveHookContext, ResolveFnOutput>) {
    try {
      return nextResolve(specifier, context);
    } catch (error) {
      for (const spelling of otherSpellings(specifier, context)) {
        try {
          return nextResolve(spelling, context);
        } catch {}
      }
      return bundledOrThrow(specifier, error);
    }
  },
  load(url: string, context: LoadHookContext, nextLoad: Next<LoadHookContext, LoadFnOutput>): LoadFnOutput {
    if (!namesTypeScript(url)) return nextLoad(url, context);
    return { format: "module", source: compileFileSync(fileURLToPath(url)).code, shortCircuit: true };
  },
};

function otherSpellings(specifier: string, { parentURL = "" }: ResolveHookContext): string[] {
  return specifier.startsWith(".") && namesTypeScript(parentURL) ? typeScriptSpellings(specifier) : [];
}

function bundledOrThrow(specifier: string, error: unknown): ResolveFnOutput {
  const bundled = bundledModule(specifier);
  if (bundled) return { url: bundled.href, format: "module", shortCircuit: true };
  throw notFound(specifier, error);
}

function namesTypeScript(url: string): boolean {
  return url.startsWith("file:") && isTypeScript(fileURLToPath(url));
}
