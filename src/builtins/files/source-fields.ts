import { Output } from "../../values/bytes.ts";
import { encodeRows } from "../../values/encode.ts";
import { COMMA } from "../../values/json/tokens.ts";
import { writeJsonInteger } from "../../values/json/write.ts";
import { writeInteger } from "../../values/msgpack/write.ts";
import { byteSize, type Rows } from "../../values/rows.ts";

const LINE_NUMBER_BYTES = 9;

/** Adds the fields that say where a record came from: the path of its file, and the number of its first line. */
export class SourceFields {
  readonly hasLineNumber: boolean;
  private readonly width: number;
  /** The indexes in the tuple of the path and of the line number. Each is -1 if the user did not ask for that field. */
  private readonly pathColumn: number;
  private readonly lineColumn: number;

  constructor(outputs: readonly string[], pathField: unknown, lineNumberField: unknown) {
    this.width = outputs.length;
    this.pathColumn = outputs.indexOf(pathField as string);
    this.lineColumn = outputs.indexOf(lineNumberField as string);
    this.hasLineNumber = this.lineColumn >= 0;
  }

  /**
   * Returns `rows` with the path and line number fields inserted. `rows` must have the other fields of `outputs`, in
   * order. `lineNumbers` has an entry for each row if there is a line number field.
   */
  addTo(rows: Rows, path: string, lineNumbers: readonly number[] = []): Rows {
    const { codec, bytes, count, flags } = rows;
    const { width, pathColumn, lineColumn } = this;
    const pathBytes = encodeRows([[pathColumn < 0 ? "" : path]], codec).bytes;
    const out = new Output(byteSize(rows) + count * (pathBytes.length + LINE_NUMBER_BYTES));
    const offsets = new Int32Array(count * width + 1);
    let value = 0;
    for (let row = 0; row < count; row++) {
      for (let column = 0; column < width; column++) {
        if (column === pathColumn) out.copy(pathBytes, 0, pathBytes.length);
        else if (column !== lineColumn) out.copy(bytes, rows.offsets[value], rows.offsets[++value]);
        else if (codec === "msgpack") writeInteger(out, lineNumbers[row]);
        else {
          writeJsonInteger(out, lineNumbers[row]);
          out.byte(COMMA);
        }
        offsets[row * width + column + 1] = out.at;
      }
    }
    return { codec, bytes: out.finish(), offsets, width, count, flags };
  }
}
