import { dirname, join, sep } from "node:path";
import type { Program } from "../../model/topology.ts";
import { isFile } from "./files.ts";

/** The locations of the third-party packages that a program has installed for itself. */
export interface Packages {
  readonly virtualenv?: string;
  readonly gemfile?: string;
  /** The path of Composer's `vendor/autoload.php`. */
  readonly autoloader?: string;
}

/**
 * Finds a program's packages. It searches the script's folder and its parents up to the topology's folder, then the
 * program's working folder, and then the topology's folder.
 */
export function findPackages({ cwd, topologyDir = cwd }: Program, script: string | undefined): Packages {
  const folders = [...(script === undefined ? [] : foldersBetween(dirname(script), topologyDir)), cwd, topologyDir];
  const find = (...names: string[]) =>
    folders.flatMap((folder) => names.map((name) => join(folder, name))).find(isFile);
  const virtualenvMarker = find(".venv/pyvenv.cfg", "venv/pyvenv.cfg");
  return {
    virtualenv: virtualenvMarker && dirname(virtualenvMarker),
    gemfile: find("Gemfile", "gems.rb"),
    autoloader: find("vendor/autoload.php"),
  };
}

function foldersBetween(inner: string, outer: string): string[] {
  return inner.startsWith(outer + sep) ? [inner, ...foldersBetween(dirname(inner), outer)] : [inner];
}
