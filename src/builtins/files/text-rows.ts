import { displayRows } from "../../values/display.ts";
import type { Rows } from "../../values/rows.ts";

/** Matches text that a spreadsheet would run as a formula. A plain number with a sign is harmless, and does not match. */
const FORMULA = /^(?![+-](?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][+-]?\d+)?$)(?:\s*[=+\-@]|[\t\r])/;
/**
 * Matches a CSV cell that must be quoted. That includes a cell with any usual delimiter, not just this file's, because
 * a spreadsheet may split the cell there and find a formula.
 */
const NEEDS_QUOTES = /[",;\t\r\n]|^ | $/;
const TERMINAL_CONTROLS = /[^\P{Cc}\t\n]/u;

export interface TextStyle {
  readonly delimiter: string;
  readonly allowsFormulas: boolean;
  readonly isForTerminal: boolean;
}

/** Writes one line for each tuple, with tabs between its values. Text that would add a line or a column is written as JSON. */
export function plainLines(parts: readonly Rows[], { isForTerminal }: TextStyle): Buffer {
  const breaksShape = parts[0].width > 1 ? /[\t\r\n]/ : /[\r\n]/;
  return linesOf(parts, "\t", (json) => {
    const text = textOf(json);
    return text === undefined || breaksShape.test(text) || (isForTerminal && TERMINAL_CONTROLS.test(text))
      ? json
      : text;
  });
}

export function csvLines(parts: readonly Rows[], style: TextStyle): Buffer {
  const { delimiter, allowsFormulas, isForTerminal } = style;
  // An empty cell that is alone in its row is quoted, because readers would take it for a blank line.
  const empty = parts[0].width === 1 ? '""' : "";
  return linesOf(parts, delimiter, (json) => {
    const text = textOf(json);
    if (json === "null" || text === "") return empty;
    let cell = text === undefined || (isForTerminal && TERMINAL_CONTROLS.test(text)) ? json : text;
    if (!allowsFormulas && FORMULA.test(cell)) cell = `'${cell}`;
    return NEEDS_QUOTES.test(cell) || cell.includes(delimiter) ? `"${cell.replaceAll('"', '""')}"` : cell;
  });
}

function linesOf(parts: readonly Rows[], delimiter: string, cellOf: (json: string) => string): Buffer {
  let lines = "";
  for (const { bytes, offsets, width, count } of parts.map(displayRows)) {
    for (let index = 0; index < count * width; index++) {
      lines += cellOf(bytes.toString("utf8", offsets[index], offsets[index + 1] - 1));
      lines += (index + 1) % width === 0 ? "\n" : delimiter;
    }
  }
  return Buffer.from(lines);
}

function textOf(json: string): string | undefined {
  if (!json.startsWith('"')) return undefined;
  return json.includes("\\") ? JSON.parse(json) : json.slice(1, -1);
}
