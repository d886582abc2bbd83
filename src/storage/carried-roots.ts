import type { Parcel } from "../model/dead-letter.ts";
import type { Changes } from "../model/run-store.ts";
import { type RootRecord, recordOf } from "./parcels.ts";

/** They are stored as the entries of this slot, which no task can have. */
export const CARRIED_SLOT = "carried";

/** So that the keys sort in the order in which they were given. */
const KEY_DIGITS = 15;

/** The roots that a checkpoint has yet to retry. A long outage piles them up, so only those that come and go are written. */
export class CarriedRoots {
  private readonly keys = new Map<Parcel, string>();
  /** The keys of an earlier run, whose roots this run carries as parcels of its own. */
  private readonly inherited: string[] = [];
  private lastKey = 0;

  read(entries: Iterable<readonly [string, string]>): RootRecord[] {
    return [...entries].flatMap(([key, text]) => {
      this.inherited.push(key);
      this.lastKey = Number(key);
      return JSON.parse(text);
    });
  }

  /** What turns the stored roots into these. A parcel that has not changed must be the same object as last time. */
  changesFor(parcels: readonly Parcel[]): Changes {
    const changes: Changes = new Map(this.inherited.splice(0).map((key) => [key, null]));
    const present = new Set(parcels);
    for (const [parcel, key] of this.keys) {
      if (present.delete(parcel)) continue;
      this.keys.delete(parcel);
      changes.set(key, null);
    }
    for (const parcel of present) {
      const key = String(++this.lastKey).padStart(KEY_DIGITS, "0");
      this.keys.set(parcel, key);
      changes.set(key, JSON.stringify(Array.from({ length: parcel.rows.count }, (_, row) => recordOf(parcel, row))));
    }
    return changes;
  }
}
