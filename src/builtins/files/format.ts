import type { Rows } from "../../values/rows.ts";

/**
 * Whole records of valid UTF-8. Record `i` is the part of `text` from `bounds[2 * i]` to `bounds[2 * i + 1]`, which
 * leaves out its line ending.
 */
export interface Records {
  readonly text: Buffer;
  readonly bounds: readonly number[];
}

/** Receives what a format makes of records. `good` and `bad` are called in the order of the records. */
export interface Results {
  good(rows: Rows): void;
  /** `reason` completes a sentence that begins like "line 7 of book.txt". */
  bad(index: number, reason: string): void;
  /** The record gives no tuple and is no error, like a blank row or a comment. */
  skipped?(index: number): void;
}

/** Converts the records of one file to tuples. */
export interface Format {
  /** True while the format has not found the file's header, and so cannot read any record. */
  readonly awaitsHeader?: boolean;
  /**
   * True until the format reaches the first data record. Until then it must be given one record at a time, because each
   * may be the header, which changes how the next record is split.
   */
  readonly isBeforeData?: boolean;
  /**
   * Returns the index of the line feed that ends the record at `start`, or -1 if more text is needed to know. With
   * `isFinal`, it must decide from the text that it has. Only a format whose records can span lines has this method.
   */
  recordEnd?(text: Buffer, start: number, isFinal: boolean): number;
  convert(records: Records, results: Results): void;
  /** Called at the end of the file. Throws if the file may not end here, for example before its header. */
  end?(): void;
}

/** An error that concerns a whole file. `cause` completes a sentence that begins like "could not read book.txt: ". */
export function unreadable(cause: string): Error {
  return Object.assign(new Error(cause), { code: "UNREADABLE_INPUT" });
}
