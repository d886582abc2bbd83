import type { Changes, RunStore } from "../../model/run-store.ts";
import type { Entries } from "../../model/task.ts";

/** The state that a rollback or a restart returns to. It is the last checkpoint, with the epochs saved since on top of it. */
export class SavedState {
  private readonly store: RunStore;
  private recent = new Map<string, Changes>();
  /** The changes that are being written to the store. */
  private committing = new Map<string, Changes>();

  constructor(store: RunStore) {
    this.store = store;
  }

  get hasChanges(): boolean {
    return this.recent.size > 0;
  }

  /**
   * Adds changes to the saved state of the task that `slot` names. The caller must not use `changes` afterwards,
   * because this object may keep and modify that map.
   */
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
