import { Output } from "../../values/bytes.ts";
import { decodeValue } from "../../values/decode.ts";
import { displayRows } from "../../values/display.ts";
import { OPEN_LIST, OPEN_MAP } from "../../values/json/tokens.ts";
import { byteSize, type Rows } from "../../values/rows.ts";
import { LACKS, writeValue } from "../../values/tree-writer.ts";
import type { Column } from "./column-type.ts";
import { forColumn, readsPlainJson, UnfitValue } from "./column-value.ts";

/** The first byte of `null`. No other JSON value starts with it. */
const NULL_START = "n".charCodeAt(0);

/**
 * A batch of tuples, written as the JSON objects that `Table.insert` takes. Any range of its rows can be sent alone.
 */
export class JsonBatch {
  /** For each row that cannot be sent to the server, its index in the batch and the reason. */
  readonly faults = new Map<number, string>();
  private readonly out: Output;
  /** The offset at which each row starts, and then the end of the last row. Each row is followed by a comma. */
  private readonly bounds = [0];

  constructor(parts: readonly Rows[], columns: readonly Column[], key: readonly Column[]) {
    const shown = parts.map(displayRows);
    const labels = columns.map((_, position) => `${position === 0 ? "{" : ""}"${position}":`);
    const isKey = columns.map((column) => key.includes(column));
    this.out = new Output(shown.reduce((size, rows) => size + byteSize(rows) + rows.count * (rows.width * 5 + 2), 0));
    for (const rows of shown) {
      for (let index = 0; index < rows.count * rows.width; index++) {
        const position = index % rows.width;
        this.out.ascii(labels[position]);
        const fault = this.writeCell(rows, index, columns[position], isKey[position]);
        if (fault) this.faults.set(this.bounds.length - 1, `the column ${columns[position].sqlName} ${fault}`);
        if (position < rows.width - 1) continue;
        // The closing brace replaces the comma after the row's last value.
        this.out.at--;
        this.out.ascii("},");
        this.bounds.push(this.out.at);
      }
    }
  }

  /** Returns a JSON list of the rows from `start` up to, but not including, `end`. */
  list(start: number, end: number): string {
    return `[${this.out.bytes.toString("utf8", this.bounds[start], this.bounds[end] - 1)}]`;
  }

  /** Writes one value and the comma after it. Returns why the column cannot take the value, if it cannot. */
  private writeCell(rows: Rows, index: number, { type }: Column, isKey: boolean): string | undefined {
    const { bytes, offsets } = rows;
    const first = bytes[offsets[index]];
    // A null in a key column is refused. A unique index treats all nulls as different, so each replay of the tuple
    // would add another row.
    if (first === NULL_START && isKey) return "is part of the key, so it cannot be null";
    const mayHoldEscape = rows.flags !== 0 && (first === OPEN_MAP || first === OPEN_LIST);
    if (!mayHoldEscape && readsPlainJson(type)) {
      this.out.copy(bytes, offsets[index], offsets[index + 1]);
      return undefined;
    }
    try {
      writeValue(this.out, forColumn(decodeValue(rows, index), type), "json", LACKS.json);
      return undefined;
    } catch (error) {
      if (error instanceof UnfitValue) return error.message;
      throw error;
    }
  }
}
