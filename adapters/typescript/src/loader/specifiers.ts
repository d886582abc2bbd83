/** These are the adapter's files, which the build puts in the same folder as the loader. */
const BUNDLED = new Map([
  ["polybolt/adapter", "./adapter.js"],
  ["polybolt/adapter/testing", "./adapter-testing.js"],
]);

/**
 * Returns the host's own copy of the adapter module with this specifier, for scripts that have not installed polybolt.
 */
export function bundledModule(specifier: string): URL | undefined {
  const file = BUNDLED.get(specifier);
  return file === undefined ? undefined : new URL(file, import.meta.url);
}

/**
 * Returns the error to show for a specifier that was not found. For `polybolt`, that is an error which advises
 * `polybolt/adapter`. Users are likely to make this mistake, because `polybolt` is the adapter's name in the other
 * languages.
 */
export function notFound(specifier: string, error: unknown): unknown {
  if (specifier !== "polybolt") return error;
  const slip = new Error(
    'Cannot find "polybolt". Spouts and bolts import from "polybolt/adapter". ' +
      "To build or run a topology from code, install the package, as with `npm link polybolt`.",
  );
  // Remove the stack, because the loader's frames would hide the advice.
  return Object.assign(slip, { stack: String(slip), code: (error as NodeJS.ErrnoException).code });
}

export function isTypeScript(path: string): boolean {
  return /\.m?ts$/.test(path);
}

/**
 * Returns the TypeScript files that a relative import may mean. TypeScript lets such an import name the compiled `.js`
 * file, leave the extension out, or name a folder.
 */
export function typeScriptSpellings(specifier: string): string[] {
  return [specifier.replace(/\.(m?)js$/, ".$1ts"), `${specifier}.ts`, `${specifier}/index.ts`];
}
