import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import t from "tap";

const SOURCE = fileURLToPath(new URL("../src", import.meta.url));

/** Finds every relative import of a file, including `import type` and `import()`. */
function filesImportedBy(file: string): string[] {
  const found = readFileSync(join(SOURCE, file), "utf8").matchAll(/(?:from |import[ (])"(\.[^"]+)"/g);
  return [...found].map(([, specifier]) => join(dirname(file), specifier));
}

t.test("no modules import each other in a circle", async (t) => {
  const files = readdirSync(SOURCE, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".ts"));
  const imports = new Map(files.map((file) => [file, filesImportedBy(file)]));
  t.ok(imports.get("serve.ts")?.includes("classic/classic-server.ts"), "a lazy import is found");
  t.ok(imports.get("hooks.ts")?.includes("context.ts"), "a type-only import is found");

  const checked = new Set<string>();
  const circles: string[] = [];
  function visit(file: string, path: string[]): void {
    if (path.includes(file)) circles.push([...path.slice(path.indexOf(file)), file].join(" -> "));
    if (checked.has(file)) return;
    checked.add(file);
    for (const imported of imports.get(file) ?? []) visit(imported, [...path, file]);
  }
  for (const file of files) visit(file, []);
  t.same(circles, []);
});
