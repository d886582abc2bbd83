import { crc32 } from "node:zlib";

const MURMUR_SEED = 0x9747b28c;
const MURMUR_MULTIPLIER = 0x5bd1e995;

/** The partitioners that hash a key's bytes. A record's partition is the hash modulo the number of partitions. */
export const KEY_HASHES: Readonly<Record<string, (key: Buffer) => number>> = {
  /** The default of Kafka's Java producer. */
  murmur2: (key) => murmur2(key) & 0x7fffffff,
  /** The default of librdkafka, and so of Confluent's clients for Python, Go and .NET. */
  crc32: (key) => crc32(key),
};

/** Kafka's murmur2 hash of a key. The library's own computes with BigInts, which is too slow to run for each tuple. */
export function murmur2(key: Buffer): number {
  const tailLength = key.length % 4;
  const tailAt = key.length - tailLength;
  let hash = MURMUR_SEED ^ key.length;
  for (let at = 0; at < tailAt; at += 4) {
    const word = Math.imul(key.readInt32LE(at), MURMUR_MULTIPLIER);
    hash = Math.imul(hash, MURMUR_MULTIPLIER) ^ Math.imul(word ^ (word >>> 24), MURMUR_MULTIPLIER);
  }
  if (tailLength > 0) hash = Math.imul(hash ^ key.readUIntLE(tailAt, tailLength), MURMUR_MULTIPLIER);
  hash = Math.imul(hash ^ (hash >>> 13), MURMUR_MULTIPLIER);
  return hash ^ (hash >>> 15);
}
