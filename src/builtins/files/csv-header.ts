import { type Dialect, isFilled, parseCells } from "./csv-dialect.ts";
import { unreadable } from "./format.ts";

const MAX_TITLE_ROWS = 100;
const SHOWN_CHARACTERS = 200;

export interface Layout {
  readonly dialect: Dialect;
  /** The header's cells, without any empty cells at its end. */
  readonly names: readonly string[];
  /** The index of each field's column, or -1 if the row does not name that field. */
  readonly columns: readonly number[];
}

/** Finds a file's header, which is the first row that names every field. That row also shows the delimiter. */
export class HeaderSearch {
  /** The number of rows so far that were neither blank nor the header. */
  titleRows = 0;
  private readonly fields: readonly string[];
  private readonly dialects: readonly Dialect[];
  /** The row that came nearest to being the header, for the error message. */
  private closest: Layout | undefined;

  /** `dialects` has one entry for each delimiter that the file may use. */
  constructor(fields: readonly string[], dialects: readonly Dialect[]) {
    this.fields = fields;
    this.dialects = dialects;
  }

  /** Returns the file's layout if this row is a header. */
  match(row: Buffer): Layout | undefined {
    const layout = this.possibleLayouts(row).find((candidate) => this.missing(candidate).length === 0);
    if (layout) this.refuseDuplicateColumns(layout);
    return layout;
  }

  /** Counts a row that is not the header, and throws if there have been too many. */
  skipTitle(row: Buffer): void {
    const layouts = this.possibleLayouts(row);
    if (layouts.some(({ names }) => names.length === 0)) return;
    for (const candidate of layouts) {
      if (!this.closest || this.missing(candidate).length < this.missing(this.closest).length) this.closest = candidate;
    }
    if (++this.titleRows > MAX_TITLE_ROWS) throw this.failure();
  }

  /** Works out the layout of a file that has no header, from its first row that is not blank. */
  byPosition(row: Buffer): Layout | undefined {
    const { fields, dialects } = this;
    const cells = dialects.map((dialect) => parseCells(row, dialect)?.[0] ?? [""]);
    if (row.length === 0) return undefined;
    const fitting = dialects.filter((_, index) => cells[index].length === fields.length);
    if (fitting.length === 1 || dialects.length === 1 || fields.length === 1) {
      return { dialect: fitting[0] ?? dialects[0], names: fields, columns: fields.map((_, index) => index) };
    }
    const which = fitting.length === 0 ? "no delimiter gives" : "several delimiters give";
    throw unreadable(`${which} its first row ${fields.length} cells; name every column in outputs, and set delimiter`);
  }

  failure(): Error {
    const missing = this.closest ? this.missing(this.closest) : this.fields;
    const shown = JSON.stringify(this.closest?.names ?? []).slice(0, SHOWN_CHARACTERS);
    return unreadable(
      `it has no column ${missing.map((field) => `"${field}"`).join(", ")}; the row most like a header is ${shown}. ` +
        "Name its columns in outputs, or set header: false, delimiter or format",
    );
  }

  /** Splits the row with each possible delimiter. The layout with the most cells comes first. */
  private possibleLayouts(row: Buffer): Layout[] {
    const layouts = this.dialects.flatMap((dialect) => {
      const written = parseCells(row, dialect);
      const [, ...later] = written?.[0] ?? [];
      const trim = later.length > 0 && later.every((cell) => cell === "" || cell.startsWith(" ")) && later[0] !== "";
      const parsed = trim ? parseCells(row, { ...dialect, trim }) : written;
      if (!parsed) return [];
      const cells = parsed[0] ?? [];
      const names = cells.slice(0, cells.findLastIndex(isFilled) + 1);
      const columns = this.fields.map((field) => columnsNamed(names, field)[0] ?? -1);
      return [{ dialect: { ...dialect, trim }, names, columns, width: cells.length }];
    });
    return layouts.sort((one, other) => other.width - one.width);
  }

  private missing({ columns }: Layout): string[] {
    return this.fields.filter((_, index) => columns[index] < 0);
  }

  private refuseDuplicateColumns({ names }: Layout): void {
    for (const field of this.fields) {
      const numbers = columnsNamed(names, field).map((column) => column + 1);
      if (numbers.length > 1) throw unreadable(`columns ${numbers.join(" and ")} are both "${field}"; rename one`);
    }
  }
}

/**
 * Returns the indexes of the columns whose name is exactly `field`. If there are none, it compares the names again,
 * ignoring letter case and the differences between spaces, `_` and `-`.
 */
function columnsNamed(names: readonly string[], field: string): number[] {
  const exact = names.flatMap((name, column) => (name === field ? [column] : []));
  return exact.length > 0
    ? exact
    : names.flatMap((name, column) => (normalized(name) === normalized(field) ? [column] : []));
}

function normalized(name: string): string {
  return name
    .normalize()
    .trim()
    .toLowerCase()
    .replace(/[\s_-]+/g, " ");
}
