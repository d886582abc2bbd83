import { statSync } from "node:fs";
import { join } from "node:path";
import type { Database, Key, RootDatabase } from "lmdb";
import { UserError } from "../base/user-error.ts";
import { findDamage, seal } from "./store-check.ts";

/**
 * The version of the stored format. Raise it with any change that an older host would misread, and migrate older
 * stores.
 */
const FORMAT_VERSION = 1;

/** A topology's durable data: one LMDB file, which several processes may have open. */
export class Store {
  readonly path: string;
  private readonly root: RootDatabase;
  private readonly meta: Database<number, string>;

  private constructor(path: string, root: RootDatabase) {
    this.path = path;
    this.root = root;
    this.meta = this.table("meta");
  }

  static exists(stateDir: string): boolean {
    // An empty file counts as no store. A host leaves one if it is killed while it creates the file.
    return Boolean(statSync(pathIn(stateDir), { throwIfNoEntry: false })?.size);
  }

  static async open(stateDir: string): Promise<Store> {
    const path = pathIn(stateDir);
    const damage = Store.exists(stateDir) && (await findDamage(path));
    if (damage) throw damaged(path, damage);
    const { open } = await import("lmdb");
    const store = explained(path, "open", () => new Store(path, open({ path, overlappingSync: false, maxDbs: 32 })));
    const format = store.read(() => store.meta.get("format"));
    if (format === undefined) store.write(() => store.meta.putSync("format", FORMAT_VERSION));
    else if (format !== FORMAT_VERSION) {
      throw new UserError(
        `${path} has format ${format}, but this polybolt reads format ${FORMAT_VERSION}. Upgrade polybolt.`,
        1,
      );
    }
    return store;
  }

  table<V, K extends Key>(name: string, encoding?: "string"): Database<V, K> {
    return this.root.openDB<V, K>({ name, encoding });
  }

  /** Reserves `count` numbers that were never used before, and returns the first. It must be called inside `write`. */
  reserve(counter: string, count: number): number {
    const first = this.meta.get(counter) ?? 1;
    this.meta.putSync(counter, first + count);
    return first;
  }

  read<T>(action: () => T): T {
    return explained(this.path, "read", action);
  }

  /** Runs `action` as one transaction. The changes are on disk when this method returns. */
  write<T>(action: () => T): T {
    return explained(this.path, "write to", () => this.root.transactionSync(action));
  }

  async close(): Promise<void> {
    await this.root.close();
    seal(this.path);
  }
}

export function damaged(path: string, sign: string): UserError {
  return new UserError(
    `${path} is damaged: ${sign}. Put a backup in its place, or move it away to start over without its checkpoints and dead letters.`,
    1,
  );
}

function pathIn(stateDir: string): string {
  return join(stateDir, "store.mdb");
}

function explained<T>(path: string, verb: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    if (error instanceof UserError) throw error;
    const advice = "Check that the disk has room, and that the file is yours.";
    throw new UserError(`cannot ${verb} ${path}: ${(error as Error).message}. ${advice}`, 1);
  }
}
