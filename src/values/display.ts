import { Output } from "./bytes.ts";
import { decodeRow } from "./decode.ts";
import type { Rows } from "./rows.ts";
import { rowsFor } from "./transcode.ts";
import { LACKS, writeValue } from "./tree-writer.ts";

/**
 * Returns a row as one line of exact JSON that is safe to print in a terminal. Values that JSON cannot express, such as
 * bytes, are written as the protocol's escapes.
 */
export function rowJson(rows: Rows, index: number): string {
  const out = new Output(256);
  writeValue(out, decodeRow(rows, index), "json", LACKS.json);
  return out.bytes.toString("utf8", 0, out.at - 1);
}

/**
 * Converts rows to JSON in which each value is written as `rowJson` would write it. Rows that are JSON already are
 * converted to msgpack and back, which removes their sender's own formatting.
 */
export function displayRows(rows: Rows): Rows {
  const packed = rows.codec === "json" ? rowsFor(rows, { codec: "msgpack", protocol: "classic", escape: [] }) : rows;
  return rowsFor(packed, { codec: "json", protocol: "classic", escape: [] });
}
