import { encodeRows } from "../../values/encode.ts";
import { csvRecordEnd, isFilled, parseCells } from "./csv-dialect.ts";
import { HeaderSearch, type Layout } from "./csv-header.ts";
import type { Format, Records, Results } from "./format.ts";

const LF = 0x0a;
const USUAL_DELIMITERS = [",", ";", "\t", "|"];

export interface CsvOptions {
  readonly fields: readonly string[];
  readonly delimiter: string | undefined;
  readonly hasHeader: boolean;
  readonly hasQuoting: boolean;
  /** The text that begins a comment line. */
  readonly comment: string | undefined;
  /** A callback that gets the number of rows that were skipped above the header. */
  onTitle(rows: number): void;
}

/** Reads each record as a row of cells. The cells of the wanted columns become text values. */
export class CsvFormat implements Format {
  private readonly options: CsvOptions;
  private readonly search: HeaderSearch;
  private readonly comment: Buffer | undefined;
  private layout: Layout | undefined;
  private delimiters: Buffer;
  private isInBody = false;

  constructor(options: CsvOptions) {
    const delimiters = options.delimiter === undefined ? USUAL_DELIMITERS : [options.delimiter];
    this.options = options;
    const quote = options.hasQuoting && '"';
    this.search = new HeaderSearch(
      options.fields,
      delimiters.map((delimiter) => ({ delimiter, trim: false, quote })),
    );
    this.comment = options.comment === undefined ? undefined : Buffer.from(options.comment);
    this.delimiters = Buffer.from(delimiters.join(""));
  }

  get awaitsHeader(): boolean {
    return this.layout === undefined;
  }

  get isBeforeData(): boolean {
    return !this.isInBody;
  }

  recordEnd(text: Buffer, start: number, isFinal: boolean): number {
    if (!this.options.hasQuoting || this.isComment(text, start)) return text.indexOf(LF, start);
    return csvRecordEnd(text, start, isFinal, this.delimiters, this.layout?.dialect.trim ?? false);
  }

  convert(records: Records, results: Results): void {
    const { text, bounds } = records;
    if (!this.isInBody && !this.beginsBody(text.subarray(bounds[0], bounds[1]))) return;
    const layout = this.layout as Layout;
    let tuples: string[][] = [];
    for (const [index, cells] of this.cellsWithoutComments(records, layout).entries()) {
      if (cells && (!cells.some(isFilled) || this.repeatsHeader(cells, layout))) {
        results.skipped?.(index);
        continue;
      }
      const fault = faultOf(cells, layout);
      if (cells && fault === undefined) {
        tuples.push(layout.columns.map((column) => cells[column]));
      } else {
        if (tuples.length > 0) results.good(encodeRows(tuples, "msgpack"));
        tuples = [];
        results.bad(index, fault as string);
      }
    }
    if (tuples.length > 0) results.good(encodeRows(tuples, "msgpack"));
  }

  end(): void {
    if (!this.layout && this.search.titleRows > 0) throw this.search.failure();
  }

  private isComment(text: Buffer, start: number): boolean {
    const { comment } = this;
    return (
      comment !== undefined &&
      text[start] === comment[0] &&
      comment.equals(text.subarray(start, start + comment.length))
    );
  }

  /**
   * Returns the cells of each record, or undefined for a malformed one. A comment line gets an empty list. It is not
   * given to the CSV parser, because it may contain quotes.
   */
  private cellsWithoutComments(records: Records, layout: Layout): (string[] | undefined)[] {
    if (this.comment === undefined) return cellsOf(records, layout);
    const { text, bounds } = records;
    const groups: (string[] | undefined)[][] = [];
    let first = 0;
    for (let at = 0; at <= bounds.length; at += 2) {
      const isPastLast = at === bounds.length;
      if (!isPastLast && !this.isComment(text, bounds[at])) continue;
      if (at > first) groups.push(cellsOf({ text, bounds: bounds.slice(first, at) }, layout));
      if (!isPastLast) groups.push([[]]);
      first = at + 2;
    }
    return groups.flat();
  }

  /** Examines a row at the top of the file, and returns whether it is the first data row. */
  private beginsBody(row: Buffer): boolean {
    const { search, layout, options } = this;
    if (row.length === 0 || this.isComment(row, 0)) return false;
    const found = options.hasHeader ? search.match(row) : search.byPosition(row);
    // A header that was found is replaced by a later one with more columns. The earlier row may have been a title that
    // happens to equal the name of the only wanted column.
    if (found && (!layout || found.names.length > layout.names.length)) {
      this.layout = found;
      this.delimiters = Buffer.from(found.dialect.delimiter);
      this.isInBody = !options.hasHeader;
      if (search.titleRows > 0) options.onTitle(search.titleRows);
    } else if (layout) {
      this.isInBody = parseCells(row, layout.dialect)?.[0]?.some(isFilled) ?? true;
    } else {
      search.skipTitle(row);
    }
    return this.isInBody;
  }

  /**
   * Whether a row repeats the header, as happens in files that were joined with `cat`. It is always false for a file
   * with one column, where such a row could be data.
   */
  private repeatsHeader(cells: readonly string[], { names }: Layout): boolean {
    return this.options.hasHeader && names.length > 1 && names.every((name, column) => name === cells[column]);
  }
}

/**
 * Returns the cells of each record, or undefined for a malformed one. All records are parsed in one call, which is
 * faster. If one is malformed, each is parsed separately.
 */
function cellsOf({ text, bounds }: Records, { dialect }: Layout): (string[] | undefined)[] {
  const count = bounds.length / 2;
  const through = (start: number, end: number) => text.subarray(start, text.indexOf("\n", end) + 1);
  const all = parseCells(through(bounds[0], bounds[bounds.length - 1]), dialect);
  if (all?.length === count) return all;
  return Array.from(
    { length: count },
    (_, index) => parseCells(through(bounds[index * 2], bounds[index * 2 + 1]), dialect)?.[0],
  );
}

function faultOf(cells: readonly string[] | undefined, { names }: Layout): string | undefined {
  if (!cells) return "has a quote that is not properly closed; set quoting: false if quotes are ordinary text here";
  if (cells.length === names.length || (cells.length > names.length && !cells.slice(names.length).some(isFilled)))
    return undefined;
  return `has ${cells.length} ${cells.length === 1 ? "cell" : "cells"}, not ${names.length}`;
}
