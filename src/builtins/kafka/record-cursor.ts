import { crc32c } from "@platformatic/kafka";
import {
  AT,
  batchEnd,
  CODEC_MASK,
  CONTROL,
  int64At,
  LOG_APPEND_TIME,
  lastOffset,
  TRANSACTIONAL,
  VERSION,
} from "./batch-format.ts";
import { decompress } from "./compression.ts";
import { describe, fatal } from "./errors.ts";
import type { AbortedTransaction, FetchedPartition } from "./fetch-api.ts";
import { type PartitionKey, splitKey } from "./partition-list.ts";

const NOTHING = Buffer.alloc(0);

/**
 * Steps through the fetched records of one partition. Its public fields describe the current record, so that no object is
 * made for each record. A key or a value with a length of -1 is null.
 */
export class RecordCursor {
  readonly key: PartitionKey;
  readonly topic: string;
  readonly topicBytes: Buffer;
  readonly partition: number;
  /** Where the next fetch starts. */
  fetchOffset = 0;
  bufferedBytes = 0;
  hasRecord = false;

  bytes: Buffer = NOTHING;
  offset = -1;
  /** The current record's timestamp. While there is no current record, it is the timestamp of the last one. */
  timestamp = Number.NEGATIVE_INFINITY;
  keyStart = 0;
  keyLength = 0;
  valueStart = 0;
  valueLength = 0;

  private readonly chunks: { readonly batches: Buffer; readonly aborted: AbortedTransaction[] }[] = [];
  private readonly abortedProducers = new Set<bigint>();
  private batchAt = 0;
  private recordsLeft = 0;
  private baseOffset = 0;
  private baseTime = 0;
  private isTimeFixed = false;
  private at = 0;
  private headersAt = 0;

  constructor(key: PartitionKey, offset: number) {
    const { topic, partition } = splitKey(key);
    this.key = key;
    this.topic = topic;
    this.topicBytes = Buffer.from(topic);
    this.partition = partition;
    this.seek(offset);
  }

  /** The offset of the first record that has not been passed. Transaction markers and aborted records count as passed. */
  get nextOffset(): number {
    return this.hasRecord ? this.offset : this.fetchOffset;
  }

  /** Moves the cursor so that the next fetch starts at `offset`. Call it only while there is no current record. */
  seek(offset: number): void {
    this.fetchOffset = offset;
    this.offset = offset - 1;
  }

  /** Buffers the complete batches of a fetch. The broker may have cut off the last batch, which is then fetched again. */
  append({ records, aborted }: FetchedPartition): void {
    let end = 0;
    while (end + AT.attributes <= records.length && batchEnd(records, end) <= records.length) {
      if (records[end + AT.version] !== VERSION) throw this.unreadable("it is in a format from before Kafka 0.11");
      this.fetchOffset = lastOffset(records, end) + 1;
      end = batchEnd(records, end);
    }
    if (end === 0) return;
    this.chunks.push({
      batches: records.subarray(0, end),
      aborted: aborted.sort((one, other) => other.firstOffset - one.firstOffset),
    });
    this.bufferedBytes += end;
    if (!this.hasRecord) this.advance();
  }

  advance(): void {
    for (;;) {
      while (this.recordsLeft === 0) {
        this.hasRecord = this.chunks.length > 0;
        if (!this.hasRecord) return;
        this.openBatch();
      }
      this.recordsLeft--;
      const length = this.varint();
      const end = this.at + length;
      this.at++; // The record's attributes are unused.
      const timeDelta = this.varint();
      const offset = this.baseOffset + this.varint();
      this.keyLength = this.varint();
      this.keyStart = this.skip(this.keyLength);
      this.valueLength = this.varint();
      this.valueStart = this.skip(this.valueLength);
      this.headersAt = this.at;
      if (!(this.at < end && end <= this.bytes.length)) throw this.unreadable("a record is damaged");
      this.at = end;
      // A fetch returns whole batches, so its first records may lie before the offset that was asked for.
      if (offset <= this.offset) continue;
      this.offset = offset;
      this.timestamp = this.isTimeFixed ? this.baseTime : this.baseTime + timeDelta;
      return;
    }
  }

  get hasHeaders(): boolean {
    return this.bytes[this.headersAt] !== 0;
  }

  headers(): [name: string, value: Buffer | null][] {
    const next = this.at;
    this.at = this.headersAt;
    const headers = Array.from({ length: this.varint() }, (): [string, Buffer | null] => [
      String(this.slice()),
      this.slice(),
    ]);
    this.at = next;
    return headers;
  }

  private openBatch(): void {
    const [{ batches, aborted }] = this.chunks;
    const batch = batches.subarray(this.batchAt, batchEnd(batches, this.batchAt));
    if (this.batchAt === 0) this.abortedProducers.clear();
    this.batchAt += batch.length;
    this.bufferedBytes -= batch.length;
    if (this.batchAt === batches.length) {
      this.chunks.shift();
      this.batchAt = 0;
    }
    if (crc32c(batch.subarray(AT.attributes)) !== batch.readUInt32BE(AT.checksum)) {
      throw this.unreadable("its checksum is wrong");
    }
    const attributes = batch.readInt16BE(AT.attributes);
    if (attributes & (TRANSACTIONAL | CONTROL) && this.isAbortedOrMarker(batch, attributes, aborted)) return;
    this.baseOffset = int64At(batch, AT.baseOffset);
    this.isTimeFixed = (attributes & LOG_APPEND_TIME) !== 0;
    this.baseTime = int64At(batch, this.isTimeFixed ? AT.maxTimestamp : AT.firstTimestamp);
    this.recordsLeft = batch.readInt32BE(AT.count);
    this.at = 0;
    try {
      if (this.recordsLeft > 0) this.bytes = decompress(attributes & CODEC_MASK, batch.subarray(AT.records));
    } catch (error) {
      throw this.unreadable(describe(error));
    }
  }

  /** Whether a batch belongs to an aborted transaction, or is the marker that ends a transaction. */
  private isAbortedOrMarker(batch: Buffer, attributes: number, aborted: AbortedTransaction[]): boolean {
    while ((aborted.at(-1)?.firstOffset ?? Number.POSITIVE_INFINITY) <= lastOffset(batch, 0)) {
      this.abortedProducers.add((aborted.pop() as AbortedTransaction).producerId);
    }
    const producer = batch.readBigInt64BE(AT.producerId);
    if ((attributes & CONTROL) === 0) return this.abortedProducers.has(producer);
    this.abortedProducers.delete(producer);
    return true;
  }

  /** Reads a signed number in zigzag encoding, which has seven bits in each byte. */
  private varint(): number {
    const { bytes } = this;
    let byte = bytes[this.at++];
    if (byte < 0x80) return (byte >>> 1) ^ -(byte & 1);
    const isNegative = (byte & 1) === 1;
    let size = (byte & 0x7f) >>> 1;
    for (let scale = 0x40; byte >= 0x80; scale *= 0x80) {
      byte = bytes[this.at++];
      size += (byte & 0x7f) * scale;
    }
    return isNegative ? -size - 1 : size;
  }

  /** Moves past `length` bytes, and returns the index at which they start. A negative length skips nothing. */
  private skip(length: number): number {
    const start = this.at;
    if (length > 0) this.at += length;
    return start;
  }

  private slice(): Buffer | null {
    const length = this.varint();
    return length < 0 ? null : this.bytes.subarray(this.skip(length), this.at);
  }

  private unreadable(cause: string): Error {
    return fatal(
      `cannot read the batch after offset ${this.offset} of ${this.key}: ${cause}. ` +
        "To pass over it, move the group's offset with Kafka's own tools",
    );
  }
}
