import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** This source file is two folders below the package's root, and each bundle in `dist/` is one folder below it. */
const ROOT = import.meta.url.endsWith(".ts") ? "../.." : "..";

/** Returns the absolute path of a file or folder inside the installed package. */
export function packagePath(...parts: string[]): string {
  return join(fileURLToPath(new URL(ROOT, import.meta.url)), ...parts);
}
