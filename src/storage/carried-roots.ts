import type { StoredRoots } from "../model/dead-letter.ts";
import type { Changes } from "../model/run-store.ts";
import { type RootRecord, recordOf } from "./root-records.ts";

/**
 * The slot in which a checkpoint stores its carried roots. A slot is a named group of entries in a checkpoint. Each
 * task's state has a slot too, and none of those has this name.
 */
export const CARRIED_SLOT = "carried";

/**
 * The key of an entry of carried roots is a counter, padded with zeros to this length. Sorting the keys as text then
 * gives the order in which they were created.
 */
const KEY_DIGITS = 15;

/**
 * Converts carried roots to a checkpoint's entries and back. A long outage can leave very many carried roots, so each
 * checkpoint writes only those that were added or removed since the previous checkpoint.
 */
export class CarriedEntries {
  private readonly keys = new Map<StoredRoots, string>();
  /**
   * The keys of the entries that were read from an earlier run's checkpoint. The next checkpoint deletes these entries,
   * and stores the roots that are still unfinished under new keys.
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
   * Returns the entries to write and delete so that the checkpoint holds exactly the groups of roots in `runs`. Groups
   * are compared by identity, so a group that has not changed must be the same object as in the previous call.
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
