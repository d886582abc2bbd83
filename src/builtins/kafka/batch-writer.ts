import { type CompressionAlgorithmValue, compressionsAlgorithms, crc32c } from "@platformatic/kafka";
import { Output } from "../../values/bytes.ts";
import { AT, VERSION } from "./batch-format.ts";
import type { OutgoingRecord } from "./record-maker.ts";
import type { Sequence } from "./sequences.ts";

/** Returns how many bytes a record's key, value and headers take, including their length fields. */
export function contentSize({ key, value, headers }: OutgoingRecord): number {
  let size = fieldSize(key) + fieldSize(value) + varintSize(headers.length);
  for (const [name, content] of headers) size += fieldSize(name) + fieldSize(content);
  return size;
}

/** Encodes one batch. All its records get the current time as their timestamp. */
export function writeBatch(
  records: readonly OutgoingRecord[],
  compression: CompressionAlgorithmValue,
  { producerId, producerEpoch, firstSequence }: Sequence,
): Buffer {
  const { bitmask, compressSync } = compressionsAlgorithms[compression];
  const now = BigInt(Date.now());
  const batch = Buffer.concat([Buffer.alloc(AT.records), compressSync(writeRecords(records))]);
  batch.writeInt32BE(batch.length - AT.leaderEpoch, AT.length);
  batch.writeInt32BE(-1, AT.leaderEpoch);
  batch[AT.version] = VERSION;
  batch.writeInt16BE(bitmask, AT.attributes);
  batch.writeInt32BE(records.length - 1, AT.lastOffsetDelta);
  batch.writeBigInt64BE(now, AT.firstTimestamp);
  batch.writeBigInt64BE(now, AT.maxTimestamp);
  batch.writeBigInt64BE(producerId, AT.producerId);
  batch.writeInt16BE(producerEpoch, AT.producerEpoch);
  batch.writeInt32BE(firstSequence, AT.firstSequence);
  batch.writeInt32BE(records.length, AT.count);
  batch.writeUInt32BE(crc32c(batch.subarray(AT.attributes)), AT.checksum);
  return batch;
}

function writeRecords(records: readonly OutgoingRecord[]): Buffer {
  const out = new Output(records.length * 64);
  for (let index = 0; index < records.length; index++) {
    const record = records[index];
    writeVarint(out, 2 + varintSize(index) + contentSize(record));
    out.byte(0); // The record's attributes, which Kafka does not use.
    out.byte(0); // The difference between the record's timestamp and the batch's.
    writeVarint(out, index);
    writeField(out, record.key);
    writeField(out, record.value);
    writeVarint(out, record.headers.length);
    for (const [name, content] of record.headers) {
      writeField(out, name);
      writeField(out, content);
    }
  }
  return out.finish();
}

function writeField(out: Output, field: Buffer | null): void {
  writeVarint(out, field ? field.length : -1);
  if (field) out.copy(field, 0, field.length);
}

function fieldSize(field: Buffer | null): number {
  return field ? varintSize(field.length) + field.length : 1;
}

function writeVarint(out: Output, number: number): void {
  let rest = (number << 1) ^ (number >> 31);
  for (; rest >= 0x80; rest >>>= 7) out.byte((rest & 0x7f) | 0x80);
  out.byte(rest);
}

function varintSize(count: number): number {
  return Math.ceil((33 - Math.clz32(count)) / 7);
}
