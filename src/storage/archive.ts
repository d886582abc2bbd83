import type { Database } from "lmdb";
import { counted } from "../base/number-text.ts";
import type { CheckpointTables, Manifest } from "./checkpoint-tables.ts";
import type { DeadLetters, StoredLetter } from "./dead-letters.ts";
import type { Store } from "./store.ts";

/** What one start-over set aside: a checkpoint, dead letters, or both. */
export interface Shelf {
  /** The checkpoint's own, if it has one. */
  readonly number: number;
  readonly reason: string;
  /** When its checkpoint was taken. */
  readonly checkpointTime?: number;
  readonly letters: number;
}

/** What earlier runs left, kept where no run resumes from it or replays it. */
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

  /** Sets aside the last checkpoint, with the letters that belong to its state and those that pass the test. */
  startOver(reason: string, goesAside: (letter: StoredLetter) => boolean): Shelf | undefined {
    return this.store.write(() => {
      const last = this.checkpoints.current();
      // Positions alone are not worth keeping.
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

  /** Sets aside the letters that pass the test. Gives nothing if that leaves the shelf empty. */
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

  /** Brings a shelf back. Returns the one that the last checkpoint and the present letters went to. */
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

  /** Deletes a shelf, or the last checkpoint if it has this number. */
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
