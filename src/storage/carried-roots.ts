import type { StoredRoots } from "../model/dead-letter.ts";
import type { Changes } from "../model/run-store.ts";
import { type RootRecord, recordOf } from "./root-records.ts";

/**
 * A checkpoint stores the roots that it has yet to retry as entries under this slot name. No task's slot has this name.
 */
export const CARRIED_SLOT = "carried";

/**
 * Keys are numbers that are padded to this length, so that they sort as text in the order in which they were created.
 */
const KEY_DIGITS = 15;

/**
 * Stores the roots that a checkpoint has yet to retry. A long outage can leave very many of them, so each checkpoint
 * writes only the roots that were added or removed since the previous one.
 */
export class CarriedEntries {
  private readonly keys = new Map<StoredRoots, string>();
  /**
   * The keys that an earlier run stored. The next checkpoint deletes them, and stores the remaining roots under new
   * keys.
   */
  private readonly inherited: string[] = [];
  private lastKey = 0;

  read(entries: Iterable<readonly [string, string]>): RootRecord[] {
    return [...entries].flatMap(([key, text]) => {
      this.inherited.push(key);
      this.lastKey = Number(key);
      return JSON.parse(text);
    });
  }

  /**
   * Returns the changes that make the store hold exactly `runs`. They are compared by identity, so a run of roots that
   * has not changed must be the same object as in the previous call.
   */
  changesFor(runs: readonly StoredRoots[]): Changes {
    const changes: Changes = new Map(this.inherited.splice(0).map((key) => [key, null]));
    const present = new Set(runs);
    for (const [run, key] of this.keys) {
      if (present.delete(run)) continue;
      this.keys.delete(run);
      changes.set(key, null);
    }
    for (const run of present) {
      const key = String(++this.lastKey).padStart(KEY_DIGITS, "0");
      this.keys.set(run, key);
      changes.set(key, JSON.stringify(Array.from({ length: run.rows.count }, (_, row) => recordOf(run, row))));
    }
    return changes;
  }
}
