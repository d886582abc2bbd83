import type { Database } from "lmdb";
import { counted } from "../base/number-text.ts";
import type { CheckpointTables, Manifest } from "./checkpoint-tables.ts";
import type { DeadLetters, StoredLetter } from "./dead-letters.ts";
import type { Store } from "./store.ts";

/** One numbered item of the archive: a checkpoint, dead letters, or both, which were set aside together. */
export interface Shelf {
  /** Users name the item by this number. If the item holds a checkpoint, it is that checkpoint's number. */
  readonly number: number;
  readonly reason: string;
  /** The time at which the item's checkpoint was taken. */
  readonly checkpointTime?: number;
  readonly letters: number;
}

/** Keeps the checkpoints and dead letters that were set aside. No run resumes from them or replays them. */
export class Archive {
  private readonly store: Store;
  private readonly checkpoints: CheckpointTables;
  private readonly letters: DeadLetters;
  private readonly shelves: Database<Shelf, number>;

  constructor(store: Store, checkpoints: CheckpointTables, letters: DeadLetters) {
    this.store = store;
    this.checkpoints = checkpoints;
    this.letters = letters;
    this.shelves = store.read(() => store.table("shelves"));
  }

  all(): Shelf[] {
    return this.store.read(() => [...this.shelves.getRange().map(({ value }) => value)]);
  }

  /**
   * Sets aside the last checkpoint and two groups of dead letters:
   * - those that can only be replayed on top of that checkpoint's state;
   * - those for which `goesAside` is true, such as letters whose input the new run will read again.
   */
  startOver(reason: string, goesAside: (letter: StoredLetter) => boolean): Shelf | undefined {
    return this.store.write(() => {
      const last = this.checkpoints.current();
      // A checkpoint that holds only spouts' positions, and no bolt's state, is deleted instead of set aside.
      const kept = last?.progress.transactional ? last : undefined;
      if (kept) this.checkpoints.setAside(kept, true);
      else if (last) this.checkpoints.remove(last);
      return this.shelve(reason, (letter) => Boolean(kept && letter.needsState) || goesAside(letter), kept);
    });
  }

  /** Sets a checkpoint aside without any dead letters. */
  keep(checkpoint: Manifest, reason: string): Shelf | undefined {
    return this.store.write(() => {
      this.checkpoints.setAside(checkpoint, true);
      return this.shelve(reason, () => false, checkpoint);
    });
  }

  /**
   * Sets aside the dead letters for which `goesAside` is true, in one item with `checkpoint` if that is given. Returns
   * undefined if there is nothing to set aside.
   */
  shelve(
    reason: string,
    goesAside: (letter: StoredLetter) => boolean,
    checkpoint?: { readonly number: number; readonly time: number },
  ): Shelf | undefined {
    const ids: number[] = [];
    for (const letter of this.letters.select()) if (goesAside(letter)) ids.push(letter.id);
    if (!checkpoint && ids.length === 0) return undefined;
    return this.store.write(() => {
      const number = checkpoint?.number ?? this.checkpoints.reserveNumber();
      const shelf = { number, reason, letters: ids.length, ...(checkpoint && { checkpointTime: checkpoint.time }) };
      this.letters.setAside(ids, number);
      this.shelves.putSync(number, shelf);
      return shelf;
    });
  }

  /**
   * Makes an item's checkpoint and dead letters the current ones again. The checkpoint and dead letters that were
   * current are set aside first, and their new item is returned.
   */
  restore({ number }: Shelf): Shelf | undefined {
    return this.store.write(() => {
      const replaced = this.startOver(`number ${number} was restored`, () => true);
      const checkpoint = this.checkpoints.numbered(number);
      if (checkpoint) this.checkpoints.setAside(checkpoint, false);
      this.letters.bringBack(number);
      this.shelves.removeSync(number);
      return replaced;
    });
  }

  /** Deletes the item with this number from the archive. If the current checkpoint has the number, it is deleted. */
  drop(number: number): void {
    this.store.write(() => {
      const checkpoint = this.checkpoints.numbered(number);
      if (checkpoint) this.checkpoints.remove(checkpoint);
      this.letters.discard(number);
      this.shelves.removeSync(number);
    });
  }
}

export function describeShelf({ number, reason, checkpointTime, letters }: Shelf): string {
  const contents = [
    checkpointTime !== undefined && `the checkpoint of ${new Date(checkpointTime).toISOString()}`,
    letters > 0 && counted(letters, "dead letter"),
  ];
  return `set aside as number ${number}: ${contents.filter(Boolean).join(" and ")}, because ${reason}`;
}
