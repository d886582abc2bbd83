import { encodeRows } from "../../values/encode.ts";
import type { Format, Records, Results } from "./format.ts";

const LF = 0x0a;
const CR = 0x0d;

/** Joins lines into records, such as a log message with its stack trace. Each record is a tuple of one text value. */
export class MultilineFormat implements Format {
  private readonly beginsRecord: (line: string) => boolean;
  /** How many bytes of the unfinished record have been examined, so that no line is matched again when more text comes. */
  private examinedBytes = 0;

  constructor(beginsRecord: (line: string) => boolean) {
    this.beginsRecord = beginsRecord;
  }

  /**
   * Returns the index of the line feed that ends the record at `start`, or -1 if that is not known yet. Unless
   * `isFinal`, it is known only when the first line of the next record has arrived.
   */
  recordEnd(text: Buffer, start: number, isFinal: boolean): number {
    let end = text.indexOf(LF, start + this.examinedBytes);
    this.examinedBytes = 0;
    for (let next = text.indexOf(LF, end + 1); next >= 0; next = text.indexOf(LF, end + 1)) {
      if (this.beginsRecord(text.toString("utf8", end + 1, text[next - 1] === CR ? next - 1 : next))) return end;
      end = next;
    }
    if (isFinal) return end;
    this.examinedBytes = end - start;
    return -1;
  }

  convert({ text, bounds }: Records, results: Results): void {
    const tuples: string[][] = [];
    for (let at = 0; at < bounds.length; at += 2) {
      const record = text.toString("utf8", bounds[at], bounds[at + 1]).replaceAll("\r\n", "\n");
      // Blank lines after the record's last text only separate it from the next record, so they are left out.
      const blankLinesAt = record.indexOf("\n", record.trimEnd().length);
      tuples.push([blankLinesAt < 0 ? record : record.slice(0, blankLinesAt)]);
    }
    results.good(encodeRows(tuples, "msgpack"));
  }
}
