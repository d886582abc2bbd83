import type { Changes, RunStore } from "../../model/run-store.ts";
import type { Entries } from "../../model/task.ts";

/** The state that tasks return to: the last checkpoint, overlaid with what has been saved in memory since. */
export class SavedState {
  private readonly store: RunStore;
  private recent = new Map<string, Changes>();
  /** On its way to the disk. */
  private committing = new Map<string, Changes>();

  constructor(store: RunStore) {
    this.store = store;
  }

  get changed(): boolean {
    return this.recent.size > 0;
  }

  /** Takes the map over. */
  save(slot: string, changes: Changes): void {
    const earlier = this.recent.get(slot);
    if (earlier) overlay(earlier, changes);
    else if (changes.size > 0) this.recent.set(slot, changes);
  }

  entry(slot: string, key: string): string | null {
    for (const layer of [this.recent, this.committing]) {
      const value = layer.get(slot)?.get(key);
      if (value !== undefined) return value;
    }
    return this.store.entry(slot, key) ?? null;
  }

  *entries(slot: string, unsaved: readonly Changes[] = []): Generator<readonly [string, string]> {
    const newer: Changes = new Map();
    for (const changes of [this.committing.get(slot), this.recent.get(slot), ...unsaved])
      if (changes) overlay(newer, changes);
    for (const entry of this.store.entries(slot)) if (!newer.has(entry[0])) yield entry;
    for (const [key, value] of newer) if (value !== null) yield [key, value];
  }

  beginCommit(): ReadonlyMap<string, Changes> {
    this.committing = this.recent;
    this.recent = new Map();
    return this.committing;
  }

  endCommit(): void {
    this.committing = new Map();
  }
}

export function overlay(changes: Changes, newer: Changes): void {
  for (const [key, value] of newer) changes.set(key, value);
}

export function addEntries(changes: Changes, entries: Entries): void {
  for (let at = 0; at < entries.length; at += 2) changes.set(entries[at] as string, entries[at + 1]);
}
