type Entries = (string | null)[];

/** A task's state as a host would store it, which is the result of applying each set of changes from the child. */
export class SavedState {
  readonly #stored = new Map<string, string>();
  #unfinished: Entries = [];
  #undoing: Entries = [];

  take(entries: Readonly<Entries>, more = false): void {
    this.#unfinished = this.#unfinished.concat(entries);
    if (more) return;
    this.#undoing = this.#apply(this.#unfinished);
    this.#unfinished = [];
  }

  /** Undoes the latest set of changes, and returns the entries with which the child can undo it too. */
  undoLastSet(): Entries {
    this.#apply(this.#undoing);
    return this.#undoing;
  }

  /**
   * Returns all stored entries, to restore them in a new process. They are reversed and split into two parts, because a
   * real host keeps neither their order nor their grouping, and an adapter must not rely on either.
   */
  inParts(): Entries[] {
    const pairs = [...this.#stored].reverse();
    const half = pairs.length >> 1;
    return [pairs.slice(0, half).flat(), pairs.slice(half).flat()];
  }

  /** Applies a set of changes, and returns the entries that would undo it. */
  #apply(entries: Readonly<Entries>): Entries {
    const before = new Map<string, string | null>();
    for (let at = 0; at < entries.length; at += 2) {
      const key = entries[at] as string;
      const value = entries[at + 1];
      if (!before.has(key)) before.set(key, this.#stored.get(key) ?? null);
      if (value === null) this.#stored.delete(key);
      else this.#stored.set(key, value);
    }
    return [...before].flat();
  }
}
