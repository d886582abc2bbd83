/** Imports a user's module. Code that comes from V8's cache cannot, so the commands' bundle gets this from its launcher. */
export function importModule(url: string): Promise<Record<string, unknown>> {
  return import(url);
}
