/**
 * Imports a user's module. Code that is loaded from V8's code cache cannot use `import()`. So in the command line's
 * bundle, the build replaces this function with one that the launcher passes in.
 */
export function importModule(url: string): Promise<Record<string, unknown>> {
  return import(url);
}
