// Checks the direction of imports between the layers. The argument is the root of the project to check.

import { globSync } from "tinyglobby";
import { importsOf } from "./imports.ts";

/** A file may import from its own layer and from the layers before it in this list. */
const LAYERS = [
  "src/base",
  "src/values",
  "src/model",
  // The files that are directly in this folder are shared by the engine's layers, so they come first.
  "src/engine",
  "src/engine/routing",
  "src/engine/tracking",
  "src/engine/failure",
  "src/engine/commit",
  "src/engine/tasks",
  "src/engine/run",
  "src/storage",
  "src/subprocess",
  "src/builtins",
  "src/topology",
  "src/host",
  "src/tools",
  "scripts",
];

/** Gives the index of the innermost layer that contains the file, or -1 if no layer does. */
function layerOf(file: string): number {
  return LAYERS.findLastIndex((layer) => file.startsWith(`${layer}/`));
}

function problemsOf(root: string, file: string): string[] {
  const layer = layerOf(file);
  if (layer === -1) return [`${file} is in no layer. Move it, or add its folder to scripts/lint-layers.ts.`];
  return importsOf(root, file).flatMap(({ target, isFile, line }) => {
    if (!isFile) return [];
    const targetLayer = layerOf(target);
    if (targetLayer === -1) return [`${file}:${line} imports ${target}, which is in no layer.`];
    if (targetLayer <= layer) return [];
    return [`${file}:${line} imports ${target}, but ${LAYERS[layer]} may not depend on ${LAYERS[targetLayer]}.`];
  });
}

const [root = "."] = process.argv.slice(2);
const files = globSync("{src,scripts}/**/*.{ts,tsx,js}", { cwd: root }).sort();
const problems = files.flatMap((file) => problemsOf(root, file));
if (problems.length > 0) {
  console.error(problems.join("\n"));
  console.error(`\nA layer may import only from itself and the layers before it: ${LAYERS.join(", ")}.`);
  console.error("Move the shared code to an earlier layer, or pass it in as an argument.");
  process.exitCode = 1;
}
