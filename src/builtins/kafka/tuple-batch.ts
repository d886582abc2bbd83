import { isUtf8 } from "node:buffer";
import { BATCH_BYTES } from "../../model/limits.ts";
import { Output } from "../../values/bytes.ts";
import { encodeRows } from "../../values/encode.ts";
import { BYTES } from "../../values/flags.ts";
import {
  BINARY_HEADS,
  MAP_HEADS,
  TEXT_HEADS,
  writeHead,
  writeInteger,
  writeLiteral,
} from "../../values/msgpack/write.ts";
import { byteSize, type Rows, sliceRows } from "../../values/rows.ts";
import { rowsFor } from "../../values/transcode.ts";
import { isText } from "../../values/utf8.ts";
import type { BuiltinContext } from "../builtin.ts";
import { JsonlFormat } from "../files/jsonl-format.ts";
import { fatal } from "./errors.ts";
import { type FormatName, formatOf, PART_NAMES, type Part, partOf } from "./layout.ts";
import type { RecordCursor } from "./record-cursor.ts";

const BOM = [0xef, 0xbb, 0xbf];
const SPARE_BYTES = 1024;
const NOT_TEXT = "is not valid UTF-8; set format: bytes if its values are not text";

export interface Tuples {
  readonly rows: Rows;
  readonly refusal?: string;
}

/** What goes into each field of a spout's tuples. */
export class Layout {
  readonly format: FormatName;
  /** For each field, the part of the record that fills it. It is undefined for a field that is a key of the JSON object. */
  readonly sources: readonly (Part | undefined)[];
  readonly parts: readonly Part[];
  readonly json: JsonlFormat | undefined;
  readonly allowsMissing: boolean;
  /** The start of the message for a record that does not fit the format. */
  readonly place: string;

  constructor({ component, options }: BuiltinContext) {
    const fields = component.outputs.get("default") ?? [];
    this.format = formatOf(options, fields);
    this.sources = fields.map((field) => partOf(field, this.format));
    this.parts = this.sources.filter((part) => part !== undefined);
    this.allowsMissing = options.allow_missing === true;
    this.place = `${component.name}, stream default, field ${fields.join(", ")}`;
    const keys = fields.filter((_, column) => !this.sources[column]);
    if (keys.length > 0 && this.format !== "json") {
      throw fatal(`has no "${keys[0]}" to emit. With format: ${this.format}, "outputs" picks from ${PART_NAMES}`);
    }
    this.json = keys.length > 0 ? new JsonlFormat(keys, this.allowsMissing) : undefined;
  }
}

/** Turns records into tuples. It copies their bytes, and does not decode them into JavaScript values. */
export class TupleBatch {
  count = 0;
  /** The tuples' size in bytes. */
  size = 0;
  private readonly layout: Layout;
  private readonly limit: number;
  private readonly done: Tuples[] = [];
  private segment: Segment;

  /**
   * `limit` is the most tuples in the batch. The buffer starts at `likelySize` bytes, so that it seldom has to grow.
   */
  constructor(layout: Layout, limit: number, likelySize: number) {
    this.layout = layout;
    this.limit = limit;
    this.segment = layout.json ? new Segment(0, likelySize) : new Segment(likelySize, 0);
  }

  get isFull(): boolean {
    return this.count >= this.limit || this.size >= BATCH_BYTES;
  }

  add(record: RecordCursor): void {
    const { bytes, valueStart, valueLength } = record;
    const { json, parts } = this.layout;
    const { segment } = this;
    const before = segment.parts.at + segment.texts.at;
    const fault = this.faultOf(record);
    this.count++;
    if (fault) {
      this.endSegment();
      const value = valueLength < 0 ? null : bytes.subarray(valueStart, valueStart + valueLength);
      this.refuse(value, record, record.offset, fault);
      this.size += valueLength;
      return;
    }
    for (const part of parts) this.write(part, record);
    if (json) segment.addText(record);
    segment.count++;
    this.size += segment.parts.at + segment.texts.at - before;
  }

  /** Returns the tuples in the order of their records. */
  finish(): readonly Tuples[] {
    this.endSegment();
    return this.done;
  }

  private faultOf({ bytes, valueStart, valueLength }: RecordCursor): string | undefined {
    const { format, json, allowsMissing } = this.layout;
    if (valueLength < 0) {
      return json && !allowsMissing ? "has a null value; set allow_missing: true to get nulls instead" : undefined;
    }
    const end = valueStart + valueLength;
    if (format !== "bytes" && !isText(bytes, valueStart, end)) return NOT_TEXT;
    if (!json) return undefined;
    for (let at = afterBom(bytes, valueStart, end); at < end; at++) if (bytes[at] > 0x20) return undefined;
    return "is blank, and so no JSON object";
  }

  private write(part: Part, record: RecordCursor): void {
    const { segment } = this;
    const { bytes, keyStart, keyLength } = record;
    const mayBeText = this.layout.format !== "bytes";
    if (part === "value") segment.writeBytes(bytes, record.valueStart, record.valueLength, mayBeText);
    else if (part === "key") {
      segment.writeBytes(bytes, keyStart, keyLength, mayBeText && isText(bytes, keyStart, keyStart + keyLength));
    } else if (part === "topic") segment.writeBytes(record.topicBytes, 0, record.topicBytes.length, true);
    else if (part === "headers") segment.writeHeaders(record, mayBeText);
    else writeInteger(segment.parts, record[part]);
    segment.partOffsets.push(segment.parts.at);
  }

  private endSegment(): void {
    const { segment } = this;
    if (segment.count === 0) return;
    this.segment = new Segment(0, 0);
    const { json, parts, sources } = this.layout;
    const { count, flags, bounds } = segment;
    const offsets = Int32Array.from(segment.partOffsets);
    const partRows: Rows = {
      codec: "msgpack",
      bytes: segment.parts.finish(),
      offsets,
      width: parts.length,
      count,
      flags,
    };
    if (!json) {
      this.done.push({ rows: partRows });
      return;
    }
    const text = segment.texts.finish();
    let next = 0;
    json.convert(
      { text, bounds },
      {
        good: (rows) => {
          const beside = sliceRows(partRows, next, next + rows.count);
          this.done.push({ rows: parts.length === 0 ? rows : interleave(sources, rows, beside) });
          next += rows.count;
        },
        bad: (index, reason) => {
          const value = text.subarray(bounds[index * 2], bounds[index * 2 + 1]);
          this.refuse(value, segment.cursors[index], segment.offsets[index], reason);
          next = index + 1;
        },
      },
    );
  }

  private refuse(value: Buffer | null, { key }: RecordCursor, offset: number, reason: string): void {
    this.done.push({
      rows: encodeRows([[textIfValid(value)]], "msgpack"),
      refusal: `${this.layout.place}: offset ${offset} of ${key} ${reason}`,
    });
  }
}

/**
 * Collects consecutive Kafka records in which no fault has been found so far. It holds their wanted parts, such as key
 * and offset, as msgpack. If the values are JSON, it also holds each value's text, with its partition and offset for
 * error messages.
 */
class Segment {
  count = 0;
  flags = 0;
  readonly parts: Output;
  readonly partOffsets = [0];
  readonly texts: Output;
  readonly bounds: number[] = [];
  readonly cursors: RecordCursor[] = [];
  readonly offsets: number[] = [];

  constructor(partBytes: number, textBytes: number) {
    this.parts = new Output(partBytes + SPARE_BYTES);
    this.texts = new Output(textBytes + SPARE_BYTES);
  }

  addText(record: RecordCursor): void {
    const { texts } = this;
    const { bytes, valueStart, valueLength } = record;
    const start = texts.at;
    const end = valueStart + valueLength;
    if (valueLength < 0) texts.ascii("{}");
    else texts.copy(bytes, afterBom(bytes, valueStart, end), end);
    this.bounds.push(start, texts.at);
    this.cursors.push(record);
    this.offsets.push(record.offset);
  }

  writeBytes(bytes: Buffer, start: number, length: number, asText: boolean): void {
    if (length < 0) {
      writeLiteral(this.parts, null);
      return;
    }
    if (!asText) this.flags |= BYTES;
    writeHead(this.parts, asText ? TEXT_HEADS : BINARY_HEADS, length);
    this.parts.copy(bytes, start, start + length);
  }

  writeHeaders(record: RecordCursor, mayBeText: boolean): void {
    if (!record.hasHeaders) {
      writeHead(this.parts, MAP_HEADS, 0);
      return;
    }
    const headers = new Map(record.headers().map(([name, value]) => [name, mayBeText ? textIfValid(value) : value]));
    const { bytes, flags } = encodeRows([[headers]], "msgpack");
    this.parts.copy(bytes, 0, bytes.length);
    this.flags |= flags;
  }
}

function afterBom(bytes: Buffer, start: number, end: number): number {
  const hasBom =
    bytes[start] === BOM[0] && end - start >= 3 && bytes[start + 1] === BOM[1] && bytes[start + 2] === BOM[2];
  return hasBom ? start + BOM.length : start;
}

function textIfValid(value: Buffer | null): string | Buffer | null {
  return value && isUtf8(value) ? value.toString() : value;
}

/** Combines the columns from the JSON objects with the columns from the records' parts, in the order of the fields. */
function interleave(sources: Layout["sources"], keyRows: Rows, packedParts: Rows): Rows {
  const partRows = rowsFor(packedParts, { codec: "json", protocol: "batch", escape: [] });
  const { count } = keyRows;
  const width = sources.length;
  const out = new Output(byteSize(keyRows) + byteSize(partRows));
  const offsets = new Int32Array(count * width + 1);
  for (let index = 0, nextKey = 0, nextPart = 0; index < count * width; index++) {
    const rows = sources[index % width] ? partRows : keyRows;
    const at = rows === partRows ? nextPart++ : nextKey++;
    out.copy(rows.bytes, rows.offsets[at], rows.offsets[at + 1]);
    offsets[index + 1] = out.at;
  }
  return { codec: "json", bytes: out.finish(), offsets, width, count, flags: keyRows.flags | partRows.flags };
}
