import type { Database } from "lmdb";
import { counted } from "../base/number-text.ts";
import { UserError } from "../base/user-error.ts";
import type { DeadLetter, Failure } from "../model/dead-letter.ts";

import type { Codec } from "../values/rows.ts";
import { type RootRecord, recordOf } from "./root-records.ts";
import type { Store } from "./store.ts";

const MOST_LETTERS = 10_000_000;
const LONGEST_ERROR = 16_384;
const PAGE = 1000;
const ID_COUNTER = "next-dead-letter";

/** A dead letter as it is stored. */
interface LetterRecord extends RootRecord, Failure {
  readonly time: number;
  readonly needsState?: boolean;
  /**
   * The original bytes of the tuple, if the reason of the failure is "refused". They are kept because the JSON in
   * `values` cannot show a refused tuple exactly.
   */
  readonly raw?: { readonly codec: Codec; readonly bytes: Uint8Array };
}

export interface StoredLetter extends LetterRecord {
  readonly id: number;
}

/** The dead letters of one topology. Each new letter gets a higher id, and no id is ever used again. */
export class DeadLetters {
  private readonly store: Store;
  private readonly table: Database<LetterRecord, number>;
  private readonly aside: Database<LetterRecord, [shelf: number, id: number]>;

  constructor(store: Store) {
    this.store = store;
    this.table = store.read(() => store.table("dead-letters"));
    this.aside = store.read(() => store.table("dead-letters-aside"));
  }

  get count(): number {
    return this.store.read(() => (this.table.getStats() as { entryCount: number }).entryCount);
  }

  /** Returns the id that the next dead letter will get. It must be called inside `Store.write`. */
  nextId(): number {
    return this.store.reserve(ID_COUNTER, 0);
  }

  /** Counts the letters whose ids are at least `start` and below `end`. */
  countBetween(start: number, end: number): number {
    return start < end ? this.store.read(() => this.table.getKeysCount({ start, end })) : 0;
  }

  /** Stores the dead letters under consecutive ids, and returns the first of those ids. */
  add(letters: readonly DeadLetter[]): number {
    return this.store.write(() => {
      if (this.count + letters.length > MOST_LETTERS) {
        const limit = counted(MOST_LETTERS, "dead letter");
        throw new UserError(
          `${this.store.path} holds its limit of ${limit}. Replay or drop some with \`polybolt dead-letters\`.`,
          1,
        );
      }
      const firstId = this.store.reserve(ID_COUNTER, letters.length);
      for (const [index, letter] of letters.entries()) this.table.putSync(firstId + index, letterRecord(letter));
      return firstId;
    });
  }

  remove(ids: Iterable<number>): void {
    this.store.write(() => {
      for (const id of ids) this.table.removeSync(id);
    });
  }

  /**
   * Moves the dead letters with these ids to the archive item whose number is `shelf`. This method, `bringBack` and
   * `discard` must be called inside `Store.write`.
   */
  setAside(ids: readonly number[], shelf: number): void {
    for (const id of ids) {
      const record = this.table.get(id);
      if (record) this.aside.putSync([shelf, id], record);
    }
    this.remove(ids);
  }

  bringBack(shelf: number): void {
    for (const key of this.keysOn(shelf)) this.table.putSync(key[1], this.aside.get(key) as LetterRecord);
    this.discard(shelf);
  }

  discard(shelf: number): void {
    for (const key of this.keysOn(shelf)) this.aside.removeSync(key);
  }

  /** Returns the dead letters with these ids. Given no ids, it returns all that are stored now, oldest first. */
  select(ids: readonly number[] = []): Generator<StoredLetter> {
    if (ids.length === 0)
      return this.upTo(this.store.read(() => [...this.table.getKeys({ reverse: true, limit: 1 })][0] ?? 0));
    const letters = [...new Set(ids)].map((id) => {
      const record = this.store.read(() => this.table.get(id));
      if (!record)
        throw new UserError(`there is no dead letter ${id}. \`polybolt dead-letters list\` shows their ids.`);
      return { id, ...record };
    });
    return (function* () {
      yield* letters;
    })();
  }

  private keysOn(shelf: number): [shelf: number, id: number][] {
    return [...this.aside.getKeys({ start: [shelf, 0], end: [shelf + 1, 0] })];
  }

  /**
   * Yields the dead letters with ids up to `lastId`, oldest first. It reads a page at a time, so that no transaction
   * stays open while the caller works.
   */
  private *upTo(lastId: number): Generator<StoredLetter> {
    for (let start = 1; start <= lastId; ) {
      const page = this.store.read(() => [...this.table.getRange({ start, end: lastId + 1, limit: PAGE })]);
      for (const { key, value } of page) yield { id: key, ...value };
      start = (page.at(-1)?.key ?? lastId) + 1;
    }
  }
}

function letterRecord(letter: DeadLetter): LetterRecord {
  const { rows, failure } = letter;
  const raw = { codec: rows.codec, bytes: rows.bytes.subarray(rows.offsets[0], rows.offsets[rows.width]) };
  return {
    ...recordOf(letter, 0),
    ...failure,
    error: shortened(failure.error),
    time: Date.now(),
    ...(letter.needsState && { needsState: true }),
    ...(failure.reason === "refused" && { raw }),
  };
}

/**
 * Shortens a long error by cutting out its middle. Both ends are kept, because some languages put the message at the
 * start of a traceback and others put it at the end.
 */
function shortened(error: string): string {
  const half = LONGEST_ERROR / 2;
  return error.length <= LONGEST_ERROR ? error : `${error.slice(0, half)}\n…\n${error.slice(-half)}`;
}
