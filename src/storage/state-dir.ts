import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { UserError } from "../base/user-error.ts";
import type { Topology } from "../model/topology.ts";

/** Returns the folder in which a topology keeps its files between runs. */
export function stateDirOf({ name, dir }: Pick<Topology, "name" | "dir">, chosen?: string): string {
  return chosen === undefined ? join(dir, ".polybolt", name) : resolve(chosen);
}

/**
 * Creates the state folder. Only its owner may enter it and git ignores it, because it holds users' data and the
 * control socket.
 */
export function createStateDir(stateDir: string): void {
  try {
    if (mkdirSync(stateDir, { recursive: true, mode: 0o700 })) writeFileSync(join(stateDir, ".gitignore"), "*\n");
  } catch (error) {
    throw new UserError(
      `cannot create ${stateDir}: ${(error as Error).message}. Choose another folder with --state-dir.`,
      1,
    );
  }
}
