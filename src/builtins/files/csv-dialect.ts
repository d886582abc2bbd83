import { CsvError, parse } from "csv-parse/sync";
import { QUOTE, SPACE } from "../../values/json/tokens.ts";

const LF = 0x0a;
const CR = 0x0d;

export interface Dialect {
  readonly delimiter: string;
  /** If true, spaces around cells are not part of the values, as in `a, b`. */
  readonly trim: boolean;
  /** The quote character, or false if a double quote is an ordinary character. */
  readonly quote: '"' | false;
}

/** The cells of each record, or undefined if a quote is out of place. */
export function parseCells(text: Buffer, dialect: Dialect): string[][] | undefined {
  try {
    return parse(text, { ...dialect, record_delimiter: ["\r\n", "\n"], relax_column_count: true, relax_quotes: true });
  } catch (error) {
    if (error instanceof CsvError) return undefined;
    throw error;
  }
}

export function isFilled(cell: string): boolean {
  return cell.trim() !== "";
}

/**
 * Returns the index of the line feed that ends the CSV record at `start`, or -1 if more text is needed. Positions need
 * this index, and csv-parse does not report it. If a quote is never properly closed, the record ends with the line on
 * which the quote opened, so that later records can still be read.
 */
export function csvRecordEnd(text: Buffer, start: number, isFinal: boolean, delimiters: Buffer, trim: boolean): number {
  let isAtCell = true;
  let lineEnd = -1;
  for (let at = start; at < text.length; at++) {
    const byte = text[at];
    if (byte === LF) return at;
    if (byte === QUOTE && isAtCell) {
      if (lineEnd < at) lineEnd = text.indexOf(LF, at);
      at = closingQuote(text, at + 1);
      if (at < 0) return isFinal ? lineEnd : -1;
      const next = text[at + 1];
      const endsCell = next === LF || next === CR || (trim && next === SPACE) || isAmong(next, delimiters);
      if (at > lineEnd && !endsCell) return lineEnd;
    }
    isAtCell = isAmong(byte, delimiters) || (isAtCell && trim && byte === SPACE);
  }
  return -1;
}

function closingQuote(text: Buffer, start: number): number {
  let at = text.indexOf(QUOTE, start);
  while (at >= 0 && text[at + 1] === QUOTE) at = text.indexOf(QUOTE, at + 2);
  return at;
}

function isAmong(byte: number, bytes: Buffer): boolean {
  for (let at = 0; at < bytes.length; at++) if (bytes[at] === byte) return true;
  return false;
}
