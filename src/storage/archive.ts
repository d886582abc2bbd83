import type { Database } from "lmdb";
import { counted } from "../base/number-text.ts";
import type { CheckpointTables, Manifest } from "./checkpoint-tables.ts";
import type { DeadLetters, StoredLetter } from "./dead-letters.ts";
import type { Store } from "./store.ts";

/** One numbered item of the archive: a checkpoint, dead letters, or both, which were set aside together. */
export interface Shelf {
  /**
   * The number by which users name this archive item. If the item holds a checkpoint, it is that checkpoint's number.
   */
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
   * Prepares the store for a run that starts over. Moves the last checkpoint into a new archive item, with the dead
   * letters that need its state and those for which `goesAside` is true. A checkpoint without any bolt's state is
   * deleted instead. Returns the new item, or undefined if nothing was set aside.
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
   * Creates and returns an archive item. It holds the dead letters for which `goesAside` is true, and it lists
   * `checkpoint` if that is given. Returns undefined if there is no such letter and no checkpoint.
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
   * Takes an item out of the archive, and makes its checkpoint and dead letters the ones that runs use. The checkpoint
   * and dead letters that runs used until then are first set aside. Returns the archive item that holds those, if any.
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

  /**
   * Deletes the checkpoint and the set-aside dead letters that have this number. The checkpoint is deleted even if it
   * is the current one, which is not in the archive.
   */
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
