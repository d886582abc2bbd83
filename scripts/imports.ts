import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import ts from "typescript";

export interface Import {
  /** The name of a package, or the path of a file relative to the root. */
  readonly target: string;
  readonly isFile: boolean;
  readonly line: number;
}

/** Lists what a source file imports or exports from, including type-only and dynamic imports. */
export function importsOf(root: string, file: string): Import[] {
  const source = readFileSync(join(root, file), "utf8");
  return ts.preProcessFile(source).importedFiles.map(({ fileName, pos }) => {
    const isFile = fileName.startsWith(".");
    const line = source.slice(0, pos).split("\n").length;
    return { target: isFile ? join(dirname(file), fileName) : fileName, isFile, line };
  });
}
