import { displayRows } from "../../values/display.ts";
import type { Rows } from "../../values/rows.ts";

/** Gives each row as the text of a JSON list. Equal rows give equal text, whichever codec they came in. */
export function rowTexts(rows: Rows): string[] {
  const { bytes, offsets, width, count } = displayRows(rows);
  return Array.from(
    { length: count },
    (_, row) => `[${bytes.toString("utf8", offsets[row * width], offsets[(row + 1) * width] - 1)}]`,
  );
}
