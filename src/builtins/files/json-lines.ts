import { Output } from "../../values/bytes.ts";
import { displayRows } from "../../values/display.ts";
import { CLOSE_MAP, COLON, COMMA, OPEN_MAP } from "../../values/json/tokens.ts";
import { writeJsonText } from "../../values/json/write.ts";
import { byteSize, type Rows } from "../../values/rows.ts";

const LF = 0x0a;

/** Writes each tuple as a JSON object on its own line, with `fields` as the keys. */
export function jsonLines(parts: readonly Rows[], fields: readonly string[]): Buffer {
  const keys = fields.map(keyText);
  const framing = keys.reduce((size, key) => size + key.length, "{}\n".length);
  const shown = parts.map(displayRows);
  const out = new Output(shown.reduce((size, rows) => size + byteSize(rows) + rows.count * framing, 0));
  for (const { bytes, offsets, width, count } of shown) {
    for (let row = 0; row < count; row++) {
      out.byte(OPEN_MAP);
      for (let column = 0; column < width; column++) {
        const index = row * width + column;
        out.copy(keys[column], 0, keys[column].length);
        out.copy(bytes, offsets[index], offsets[index + 1] - 1);
      }
      out.byte(CLOSE_MAP);
      out.byte(LF);
    }
  }
  return out.finish();
}

function keyText(field: string, column: number): Buffer {
  const name = Buffer.from(field);
  const out = new Output(name.length + 4);
  if (column > 0) out.byte(COMMA);
  writeJsonText(out, name, 0, name.length);
  out.byte(COLON);
  return out.finish();
}
