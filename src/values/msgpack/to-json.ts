import type { Output } from "../bytes.ts";
import { CLOSE_LIST, CLOSE_MAP, COLON, COMMA, OPEN_LIST, OPEN_MAP } from "../json/tokens.ts";
import { writeJsonInteger, writeJsonText } from "../json/write.ts";
import { floatText } from "../value.ts";
import {
  BOOLEAN,
  FLOAT,
  floatAt,
  HEAD_SIZE,
  INTEGER,
  integerAt,
  KIND,
  LIST,
  LONG,
  lengthAt,
  longAt,
  PAIRS,
  TEXT,
  TRUE_BYTE,
} from "./tokens.ts";

/**
 * Converts the msgpack value at `at` to JSON, and returns the position after it. The value must be valid, must have
 * neither the `MAYBE_INVALID` nor the `IRREGULAR` flag, and must hold nothing that JSON cannot express.
 */
export function msgpackToJson(bytes: Buffer, at: number, out: Output): number {
  const content = at + HEAD_SIZE[bytes[at]];
  switch (KIND[bytes[at]]) {
    case TEXT: {
      const end = content + lengthAt(bytes, at);
      writeJsonText(out, bytes, content, end);
      return end;
    }
    case LIST:
      return list(bytes, content, lengthAt(bytes, at), out);
    case PAIRS:
      return pairs(bytes, content, lengthAt(bytes, at), out);
    case INTEGER:
      writeJsonInteger(out, integerAt(bytes, at));
      return content;
    case LONG: {
      const near = integerAt(bytes, at);
      out.ascii(String(Number.isSafeInteger(near) ? near : longAt(bytes, at)));
      return content;
    }
    case FLOAT:
      out.ascii(floatText(floatAt(bytes, at)));
      return content;
    case BOOLEAN:
      out.ascii(bytes[at] === TRUE_BYTE ? "true" : "false");
      return content;
    default:
      out.ascii("null");
      return content;
  }
}

function list(bytes: Buffer, start: number, length: number, out: Output): number {
  let at = start;
  out.byte(OPEN_LIST);
  for (let i = 0; i < length; i++) {
    if (i > 0) out.byte(COMMA);
    at = msgpackToJson(bytes, at, out);
  }
  out.byte(CLOSE_LIST);
  return at;
}

function pairs(bytes: Buffer, start: number, length: number, out: Output): number {
  let at = start;
  out.byte(OPEN_MAP);
  for (let i = 0; i < length; i++) {
    if (i > 0) out.byte(COMMA);
    at = msgpackToJson(bytes, at, out);
    out.byte(COLON);
    at = msgpackToJson(bytes, at, out);
  }
  out.byte(CLOSE_MAP);
  return at;
}
