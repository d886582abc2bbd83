import { grouped } from "../../base/number-text.ts";
import { printable } from "../../base/printable.ts";

/** A quantity with its unit. A table aligns it to the right, like a number. */
export interface Measure {
  readonly text: string;
}

export type Cell = string | number | Measure;

/** Formats aligned columns for a terminal. Numbers get thousands separators and are aligned to the right. */
export function table(header: readonly string[], rows: readonly (readonly Cell[])[]): string {
  const cells = [header, ...rows].map((row) => row.map(cellText));
  const widths = header.map((_, column) => cells.reduce((widest, row) => Math.max(widest, row[column].length), 0));
  const aligned = (cell: string, column: number) =>
    typeof (rows[0]?.[column] ?? "") === "string" ? cell.padEnd(widths[column]) : cell.padStart(widths[column]);
  return cells.map((row) => row.map(aligned).join("  ").trimEnd()).join("\n");
}

export function measure(value: number | null | undefined, format: (value: number) => string): Measure {
  return { text: value === null || value === undefined ? "-" : format(value) };
}

export function percent(share: number): string {
  return `${Math.round(share * 100)}%`;
}

/** Formats a duration with about three digits, in a unit from milliseconds to days. */
export function timeSpan(ms: number): string {
  if (ms < 10) return `${ms.toFixed(2)}ms`;
  if (ms < 1000) return `${Math.round(ms)}ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)}s`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes}m ${seconds % 60}s`;
  const hours = Math.floor(minutes / 60);
  return hours < 48 ? `${hours}h ${minutes % 60}m` : `${grouped(Math.floor(hours / 24))}d ${hours % 24}h`;
}

function cellText(cell: Cell): string {
  if (typeof cell === "number") return grouped(cell);
  return typeof cell === "string" ? printable(cell) : cell.text;
}
