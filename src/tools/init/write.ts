import { lstatSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { causeOf } from "../../base/cause-of.ts";
import { UserError } from "../../base/user-error.ts";
import type { StarterFile } from "./starter.ts";

/**
 * Writes the starter's files. If a required file exists already, nothing is written. Returns the names of the optional
 * files that existed and were kept.
 */
export function writeStarter(dir: string, files: readonly StarterFile[]): string[] {
  try {
    mkdirSync(dir, { recursive: true });
    const present = files.filter(({ name }) => lstatSync(join(dir, name), { throwIfNoEntry: false }));
    const clashes = present.filter(({ optional }) => !optional).map(({ name }) => name);
    if (clashes.length > 0) {
      throw new UserError(`${dir} already has ${clashes.join(", ")}, so nothing was written; name another folder`);
    }
    for (const file of files)
      if (!present.includes(file)) writeFileSync(join(dir, file.name), file.text, { flag: "wx" });
    return present.map(({ name }) => name);
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw new UserError(`cannot write to ${dir}: ${causeOf(error)}; name a folder that you can write to`);
  }
}
