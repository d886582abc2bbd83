import { Output } from "../../values/bytes.ts";
import { NON_FINITE } from "../../values/flags.ts";
import { BACKSLASH, CLOSE_MAP, COLON, COMMA, OPEN_LIST, OPEN_MAP, QUOTE } from "../../values/json/tokens.ts";
import { JsonWalker } from "../../values/json/walk.ts";
import { type Rows, sliceRows } from "../../values/rows.ts";
import { MalformedError, scanValues } from "../../values/scan.ts";
import { rowsFor } from "../../values/transcode.ts";
import type { Format, Records, Results } from "./format.ts";

const ABSENT = -1;

/** Reads one JSON object from each line. The wanted values are copied as they were written, so that numbers stay exact. */
export class JsonlFormat implements Format {
  private readonly fields: readonly string[];
  private readonly keys: readonly Buffer[];
  private readonly allowsMissing: boolean;
  /** Where each field's value starts and ends in the current line. */
  private readonly spans: Int32Array;

  constructor(fields: readonly string[], allowsMissing: boolean) {
    this.fields = fields;
    this.keys = fields.map((field) => Buffer.from(field));
    this.allowsMissing = allowsMissing;
    this.spans = new Int32Array(fields.length * 2);
  }

  convert({ text, bounds }: Records, results: Results): void {
    let list = new Output(0);
    let indexes: number[] = [];
    for (let index = 0; index * 2 < bounds.length; index++) {
      const walker = new JsonWalker(text, bounds[index * 2 + 1]);
      const start = walker.space(bounds[index * 2]);
      if (start < 0) {
        results.skipped?.(index);
        continue;
      }
      const fault = this.findValues(text, start, walker);
      if (fault === undefined) {
        this.copyValues(text, list);
        indexes.push(index);
      } else {
        this.deliver(list, indexes, results);
        results.bad(index, fault);
        list = new Output(0);
        indexes = [];
      }
    }
    this.deliver(list, indexes, results);
  }

  /**
   * Finds each field's value in one line of JSON, and stores where it starts and ends in `spans`. Returns why the line
   * is bad, or undefined if it is good.
   */
  private findValues(text: Buffer, start: number, walker: JsonWalker): string | undefined {
    if (text[start] !== OPEN_MAP) return "is not a JSON object";
    this.spans.fill(ABSENT);
    try {
      const end = this.walkObject(text, start, walker);
      if (end < 0) return "ends before its JSON object does; each object must be on one line";
      if (walker.space(end) >= 0) return "has more text after its JSON object";
    } catch (error) {
      if (error instanceof MalformedError) return `is not valid JSON: ${error.message}`;
      throw error;
    }
    const missing = this.allowsMissing ? -1 : this.spans.indexOf(ABSENT);
    if (missing < 0) return undefined;
    return `has no key "${this.fields[missing / 2]}"; set allow_missing: true to get null instead`;
  }

  /** Returns where the object ends, or -1 if the line ends first. */
  private walkObject(text: Buffer, start: number, walker: JsonWalker): number {
    let at = walker.space(start + 1);
    if (text[at] === CLOSE_MAP) return at + 1;
    while (at >= 0) {
      if (text[at] !== QUOTE) throw walker.unexpected(at, "a key in double quotes");
      const keyEnd = walker.value(at);
      const colon = walker.space(keyEnd);
      if (colon < 0) break;
      if (text[colon] !== COLON) throw walker.unexpected(colon, "a colon");
      const valueStart = walker.space(colon + 1);
      const valueEnd = walker.value(valueStart);
      const separator = walker.space(valueEnd);
      if (separator < 0) break;
      const column = this.columnOf(text, at + 1, keyEnd - 1);
      if (column >= 0) {
        this.spans[column * 2] = valueStart;
        this.spans[column * 2 + 1] = valueEnd;
      }
      if (text[separator] === CLOSE_MAP) return separator + 1;
      if (text[separator] !== COMMA) throw walker.unexpected(separator, "a comma or a closing bracket");
      at = walker.space(separator + 1);
    }
    return -1;
  }

  private columnOf(text: Buffer, start: number, end: number): number {
    for (let at = start; at < end; at++) {
      if (text[at] === BACKSLASH) return this.fields.indexOf(JSON.parse(text.toString("utf8", start - 1, end + 1)));
    }
    for (let column = 0; column < this.keys.length; column++) {
      const key = this.keys[column];
      if (key.length !== end - start) continue;
      let same = 0;
      while (same < key.length && key[same] === text[start + same]) same++;
      if (same === key.length) return column;
    }
    return -1;
  }

  private copyValues(text: Buffer, list: Output): void {
    const { spans } = this;
    for (let at = 0; at < spans.length; at += 2) {
      list.byte(list.at === 0 ? OPEN_LIST : COMMA);
      if (spans[at] === ABSENT) list.ascii("null");
      else list.copy(text, spans[at], spans[at + 1]);
    }
  }

  /**
   * Passes the values in `list` to `results` as rows. A record with a value that a tuple may not hold is reported as
   * bad, by the same rules as for a program's emits. `indexes` has the record number of each row.
   */
  private deliver(list: Output, indexes: readonly number[], results: Results): void {
    if (indexes.length === 0) return;
    list.ascii("]");
    const bytes = list.finish();
    const { offsets, flags, refused = [] } = scanValues("json", bytes, 0, bytes.length, "record");
    const width = this.fields.length;
    const rows = { codec: "json", bytes, offsets, width, count: indexes.length, flags } as const;
    let next = 0;
    for (const { index, reason } of refused) {
      const row = Math.floor(index / width);
      if (row < next) continue;
      if (row > next) results.good(escapeNonFinite(sliceRows(rows, next, row)));
      results.bad(indexes[row], `has, under "${this.fields[index % width]}", ${reason}`);
      next = row + 1;
    }
    if (next < rows.count) results.good(escapeNonFinite(sliceRows(rows, next, rows.count)));
  }
}

/**
 * Replaces a bare `NaN` or `Infinity` in JSON rows with the protocol's escape for it. Python writes those words, but
 * most JSON parsers reject them.
 */
function escapeNonFinite(rows: Rows): Rows {
  return rows.flags & NON_FINITE ? rowsFor(rows, { codec: "json", protocol: "batch", escape: [] }) : rows;
}
