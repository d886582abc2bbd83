import { join } from "node:path";
import { fileURLToPath } from "node:url";

/**
 * The path from this module to the package's root. The source file is two folders below the root, and each bundle in
 * `dist/` is one folder below it.
 */
const ROOT = import.meta.url.endsWith(".ts") ? "../.." : "..";

/** Returns the absolute path of a file or folder inside the installed package. */
export function packagePath(...parts: string[]): string {
  return join(fileURLToPath(new URL(ROOT, import.meta.url)), ...parts);
}
