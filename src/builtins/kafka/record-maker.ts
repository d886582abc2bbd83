import type { TuplesRequest } from "../../model/task.ts";
import { Output } from "../../values/bytes.ts";
import { decodeValue } from "../../values/decode.ts";
import { displayRows } from "../../values/display.ts";
import { encodeRows } from "../../values/encode.ts";
import { hashKeys, taskForHash } from "../../values/hash.ts";
import type { Rows } from "../../values/rows.ts";
import type { Value } from "../../values/value.ts";
import type { Options } from "../builtin.ts";
import { jsonLines } from "../files/json-lines.ts";
import { fatal } from "./errors.ts";
import { KEY_HASHES } from "./partitioners.ts";

const LINE_FEED = 0x0a;

export interface OutgoingRecord {
  /** The id of the tuple that the record was made from. */
  readonly id: number;
  readonly partition: number;
  readonly key: Buffer | null;
  readonly value: Buffer | null;
  readonly headers: readonly (readonly [Buffer, Buffer | null])[];
}

const NO_HEADERS: OutgoingRecord["headers"] = [];

/** Turns a sink's tuples into records, and chooses each record's partition. */
export class RecordMaker {
  private readonly options: Options;
  private readonly refuse: (id: number, reason: string) => void;
  /** Counts the requests. It chooses the one partition for all records without a key in a request, round robin. */
  private requestCount = 0;

  constructor(options: Options, refuse: (id: number, reason: string) => void) {
    this.options = options;
    this.refuse = refuse;
  }

  make(request: TuplesRequest, partitionCount: number): OutgoingRecord[] {
    const keyColumns = this.columns(request, "key");
    const [valueColumn] = this.columns(request, "value");
    const [headersColumn] = this.columns(request, "headers");
    const usesHashes = keyColumns.length > 0 && this.options.partitioner === "fields";
    const hashKey = KEY_HASHES[this.options.partitioner as string];
    const keylessPartition = this.requestCount++ % partitionCount;
    const records: OutgoingRecord[] = [];
    let id = request.id;
    for (const rows of request.parts) {
      const keys = keysOf(rows, keyColumns);
      const hashes = usesHashes ? hashKeys(rows, keyColumns) : undefined;
      const values = valueColumn === undefined ? objectsOf(rows, request.origin.fields) : columnOf(rows, valueColumn);
      for (let row = 0; row < rows.count; row++, id++) {
        const key = keys?.[row] ?? null;
        const headers = headersColumn === undefined ? NO_HEADERS : headersOf(rows, row * rows.width + headersColumn);
        let partition = keylessPartition;
        if (hashes) partition = taskForHash(hashes[row], partitionCount);
        else if (key) partition = hashKey(key) % partitionCount;
        if (headers) records.push({ id, partition, key, value: values[row], headers });
        else this.refuse(id, `the field "${this.options.headers}" must hold a map of headers, or null`);
      }
    }
    return records;
  }

  private columns({ origin }: TuplesRequest, option: string): number[] {
    return [(this.options[option] ?? []) as string | string[]].flat().map((field) => {
      if (origin.fields.includes(field)) return origin.fields.indexOf(field);
      const fields = origin.fields.join(", ");
      throw fatal(
        `has "${field}" as its ${option}, but stream ${origin.stream} of ${origin.component} has only ${fields}`,
      );
    });
  }
}

function objectsOf(rows: Rows, fields: readonly string[]): Buffer[] {
  const lines = jsonLines([rows], fields);
  const objects: Buffer[] = [];
  for (let start = 0; start < lines.length; ) {
    const end = lines.indexOf(LINE_FEED, start);
    objects.push(lines.subarray(start, end));
    start = end + 1;
  }
  return objects;
}

function columnOf(rows: Rows, column: number): (Buffer | null)[] {
  let shown: Rows | undefined;
  return Array.from({ length: rows.count }, (_, row) => {
    const index = row * rows.width + column;
    const plain = plainBytes(decodeValue(rows, index));
    if (plain !== undefined) return plain;
    shown ??= displayRows(rows);
    return shown.bytes.subarray(shown.offsets[index], shown.offsets[index + 1] - 1);
  });
}

/** Returns each row's Kafka key, or undefined if there are no key fields. A key of several fields is a JSON list. */
function keysOf(rows: Rows, columns: readonly number[]): (Buffer | null)[] | undefined {
  if (columns.length < 2) return columns.length === 0 ? undefined : columnOf(rows, columns[0]);
  const { bytes, offsets, width, count } = displayRows(rows);
  return Array.from({ length: count }, (_, row) => {
    const out = new Output(32);
    out.ascii("[");
    for (const column of columns) out.copy(bytes, offsets[row * width + column], offsets[row * width + column + 1]);
    out.at--;
    out.ascii("]");
    return out.finish();
  });
}

function headersOf(rows: Rows, index: number): OutgoingRecord["headers"] | undefined {
  const headers = decodeValue(rows, index);
  if (!(headers instanceof Map)) return headers === null ? NO_HEADERS : undefined;
  return Array.from(headers, ([name, value]) => [Buffer.from(name), columnOf(encodeRows([[value]], "msgpack"), 0)[0]]);
}

/**
 * Returns the bytes of a text or bytes value, and null for null. Returns undefined for any other value, which the
 * caller must write as JSON.
 */
function plainBytes(value: Value): Buffer | null | undefined {
  if (typeof value === "string") return Buffer.from(value);
  if (value instanceof Uint8Array) return Buffer.from(value);
  return value === null ? null : undefined;
}
