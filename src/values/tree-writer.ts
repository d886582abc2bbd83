import type { Output } from "./bytes.ts";
import { BYTES, floatFlags, integerFlags, keyFlags, MAP, NON_FINITE } from "./flags.ts";
import { CLOSE_LIST, CLOSE_MAP, COLON, COMMA, OPEN_LIST, OPEN_MAP } from "./json/tokens.ts";
import { writeJsonText } from "./json/write.ts";
import {
  BINARY_HEADS,
  fitsMsgpack,
  LIST_HEADS,
  MAP_HEADS,
  TEXT_HEADS,
  writeBigInteger,
  writeFloat,
  writeHead,
  writeLiteral,
} from "./msgpack/write.ts";
import type { Codec } from "./rows.ts";
import { floatText, MARKER, type Value } from "./value.ts";

/** For each codec, the flags of the values that it cannot express. These values must be escaped. */
export const LACKS: Readonly<Record<Codec, number>> = { json: BYTES | NON_FINITE, msgpack: 0 };

/**
 * Writes one value in the form that `Rows` uses, so in JSON a comma follows it. A value that has one of the flags in
 * `escaped` is written as an escape.
 */
export function writeValue(out: Output, value: Value, codec: Codec, escaped: number): void {
  if (codec === "msgpack") {
    writeMsgpack(out, value, escaped);
  } else {
    writeJson(out, value, escaped);
    out.byte(COMMA);
  }
}

function writeJson(out: Output, value: Value, escaped: number): void {
  const form = wireForm(value, escaped);
  if (typeof form === "string") {
    const text = Buffer.from(form);
    writeJsonText(out, text, 0, text.length);
  } else if (Array.isArray(form)) {
    out.byte(OPEN_LIST);
    for (const [index, item] of form.entries()) {
      if (index > 0) out.byte(COMMA);
      writeJson(out, item, escaped);
    }
    out.byte(CLOSE_LIST);
  } else if (form instanceof Map) {
    out.byte(OPEN_MAP);
    let written = 0;
    for (const [key, item] of form) {
      if (written++ > 0) out.byte(COMMA);
      writeJson(out, key, escaped);
      out.byte(COLON);
      writeJson(out, item, escaped);
    }
    out.byte(CLOSE_MAP);
  } else {
    out.ascii(typeof form === "number" ? floatText(form) : String(form));
  }
}

function writeMsgpack(out: Output, value: Value, escaped: number): void {
  const form =
    typeof value === "bigint" && !fitsMsgpack(value) ? escapeOf("int", String(value)) : wireForm(value, escaped);
  if (form === null || typeof form === "boolean") {
    writeLiteral(out, form);
  } else if (typeof form === "bigint") {
    writeBigInteger(out, form);
  } else if (typeof form === "number") {
    writeFloat(out, form);
  } else if (Array.isArray(form)) {
    writeHead(out, LIST_HEADS, form.length);
    for (const item of form) writeMsgpack(out, item, escaped);
  } else if (form instanceof Map) {
    writeHead(out, MAP_HEADS, form.size);
    for (const [key, item] of form) {
      writeMsgpack(out, key, escaped);
      writeMsgpack(out, item, escaped);
    }
  } else {
    const content = typeof form === "string" ? Buffer.from(form) : asBuffer(form);
    writeHead(out, typeof form === "string" ? TEXT_HEADS : BINARY_HEADS, content.length);
    out.copy(content, 0, content.length);
  }
}

/**
 * Returns the escape for a value that needs one, and otherwise the value itself. The items of a list or map are not
 * examined here, because the caller passes each of them in later.
 */
function wireForm(value: Value, escaped: number): Value {
  if (typeof value === "number" && floatFlags(value) & escaped) return escapeOf("float", floatText(value));
  if (typeof value === "bigint" && integerFlags(value) & escaped) return escapeOf("int", String(value));
  if (value instanceof Uint8Array && escaped & BYTES) return escapeOf("bytes", asBuffer(value).toString("base64"));
  if (value instanceof Map && (value.has(MARKER) || (escaped & MAP && needsMapEscape(value)))) {
    return escapeOf("map", [...value].flat());
  }
  return value;
}

function escapeOf(kind: string, content: Value): Value {
  return new Map([[MARKER, [kind, content]]]);
}

function needsMapEscape(map: Map<string, Value>): boolean {
  for (const key of map.keys()) {
    const bytes = Buffer.from(key);
    if (keyFlags(bytes, 0, bytes.length) === MAP) return true;
  }
  return map.size === 0;
}

function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}
