import { CsvError, parse } from "csv-parse/sync";
import { QUOTE, SPACE } from "../../values/json/tokens.ts";

const LF = 0x0a;
const CR = 0x0d;

export interface Dialect {
  readonly delimiter: string;
  /** Spaces around cells are not part of the values, as in `a, b`. */
  readonly trim: boolean;
  /** It is false if a double quote is an ordinary character. */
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
 * Finds the line feed that ends a record, as `Format.recordEnd` does. Positions need this, and csv-parse does not report it.
 * If a quote is never properly closed, its record ends with its own line, so the records after it can still be read.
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
