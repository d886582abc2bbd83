import { dirname, join, sep } from "node:path";
import type { Program } from "../../model/topology.ts";
import { isFile } from "./files.ts";

/** Where a program's own third-party packages are. */
export interface Packages {
  readonly virtualenv?: string;
  readonly gemfile?: string;
  /** Composer's `vendor/autoload.php`. */
  readonly autoloader?: string;
}

/** Looks beside the script and up to the topology's folder, then in the working folder and the topology's. */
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
