// Kafka's record batch, version 2. The library's reader and writer make several objects for each record, which is too
// slow: see "The client" in docs/kafka.md.

/** The byte offset of each field in a batch's header. */
export const AT = {
  baseOffset: 0,
  length: 8,
  leaderEpoch: 12,
  version: 16,
  checksum: 17,
  attributes: 21,
  lastOffsetDelta: 23,
  firstTimestamp: 27,
  maxTimestamp: 35,
  producerId: 43,
  producerEpoch: 51,
  firstSequence: 53,
  count: 57,
  records: 61,
} as const;

export const VERSION = 2;

/** The bits of a batch's `attributes` field. */
export const CODEC_MASK = 0x07;
export const LOG_APPEND_TIME = 0x08;
export const TRANSACTIONAL = 0x10;
export const CONTROL = 0x20;

/**
 * Reads a 64-bit integer as a JavaScript number. That is exact for offsets and timestamps, which are far below 2^53.
 */
export function int64At(bytes: Buffer, at: number): number {
  return bytes.readInt32BE(at) * 2 ** 32 + bytes.readUInt32BE(at + 4);
}

export function batchEnd(bytes: Buffer, start: number): number {
  return start + AT.leaderEpoch + bytes.readInt32BE(start + AT.length);
}

export function lastOffset(bytes: Buffer, start: number): number {
  return int64At(bytes, start + AT.baseOffset) + bytes.readInt32BE(start + AT.lastOffsetDelta);
}
