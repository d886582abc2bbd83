// The Fetch request. The library's own is not used, because it needs version 12, which Redpanda lacks, and because it
// turns every record into objects. This one leaves the batches as bytes, for `RecordCursor`.
import { createAPI, type Reader, Writer } from "@platformatic/kafka";
import { classicApi, NONE, READ_COMMITTED, readList, throwIfError, type Versions } from "./api-versions.ts";

const FETCH_KEY = 1;
const MIN_BYTES = 1;
const NO_SESSION = 0;

export interface WantedPartition {
  readonly topic: string;
  readonly topicId: string;
  readonly partition: number;
  readonly fetchOffset: number;
}

export interface FetchRequest {
  readonly waitMs: number;
  readonly totalBytes: number;
  readonly partitionBytes: number;
  /**
   * The partitions to fetch. Their order matters: the broker returns a whole batch for the first partition that has
   * records, even if that batch is over the byte limits.
   */
  readonly wanted: readonly WantedPartition[];
}

export interface AbortedTransaction {
  readonly producerId: bigint;
  readonly firstOffset: number;
}

export interface FetchedPartition {
  /** The topic's id if the response `usesTopicIds`, and otherwise its name. */
  readonly topic: string;
  readonly partition: number;
  readonly errorCode: number;
  /** The offset after the last record that may be read. Records of open transactions lie beyond it. */
  readonly endOffset: number;
  readonly aborted: AbortedTransaction[];
  readonly records: Buffer;
}

export interface FetchResponse {
  readonly usesTopicIds: boolean;
  readonly partitions: readonly FetchedPartition[];
}

/** The Fetch request in version 11, which identifies topics by name. */
export const FETCH_BY_NAME: Versions<[FetchRequest], FetchResponse> = [
  classicApi(
    FETCH_KEY,
    11,
    (request: FetchRequest) => write(request, false),
    (reader) => read(reader, false),
  ),
];

/**
 * The Fetch request in version 13, or else in version 11. Version 13 is preferred because it identifies topics by id,
 * so the broker refuses it if a topic was deleted and made again.
 */
export const FETCH: Versions<[FetchRequest], FetchResponse> = [
  createAPI(
    FETCH_KEY,
    13,
    (request: FetchRequest) => write(request, true),
    (_id, _key, _version, reader) => read(reader, true),
  ),
  ...FETCH_BY_NAME,
];

/**
 * Encodes a Fetch request in version 11 or 13. Version 13 has topic ids and the "flexible" encoding: short lengths, and
 * tagged fields at the end of each structure.
 */
function write({ waitMs, totalBytes, partitionBytes, wanted }: FetchRequest, isV13: boolean): Writer {
  const writer = Writer.create().appendInt32(NONE).appendInt32(waitMs).appendInt32(MIN_BYTES).appendInt32(totalBytes);
  const writeArray = <Item>(items: readonly Item[], writeItem: (item: Item) => void) =>
    writer.appendArray([...items], (_, item) => writeItem(item), isV13, isV13);
  writer.appendInt8(READ_COMMITTED).appendInt32(NO_SESSION).appendInt32(NONE);
  // The topic is repeated for each partition. That keeps the order of `wanted`, even across topics.
  writeArray(wanted, ({ topic, topicId, partition, fetchOffset }) => {
    if (isV13) writer.appendUUID(topicId);
    else writer.appendString(topic, false);
    writeArray([partition], () => {
      writer.appendInt32(partition).appendInt32(NONE).appendInt64(BigInt(fetchOffset));
      if (isV13) writer.appendInt32(NONE); // The epoch of the last fetched record.
      writer.appendInt64(BigInt(NONE)).appendInt32(partitionBytes);
    });
  });
  writeArray([], () => {}); // The topics to remove from the fetch session.
  writer.appendString("", isV13); // The client's rack.
  return isV13 ? writer.appendTaggedFields() : writer;
}

function read(reader: Reader, isV13: boolean): FetchResponse {
  const readArray = isV13 ? readFlexibleList : readList;
  reader.skip(4); // The throttle time, which the broker enforces itself.
  throwIfError(reader.readInt16());
  reader.skip(4); // The session's id.
  const topics = readArray(reader, () => {
    const topic = isV13 ? reader.readUUID() : reader.readString(false);
    return readArray(reader, (): FetchedPartition => {
      const partition = reader.readInt32();
      const errorCode = reader.readInt16();
      reader.skip(8); // The high watermark, which may lie inside an open transaction.
      const endOffset = Number(reader.readInt64());
      reader.skip(8); // The partition's first offset.
      const aborted = readArray(reader, () => ({
        producerId: reader.readInt64(),
        firstOffset: Number(reader.readInt64()),
      }));
      reader.skip(4); // The preferred replica.
      return { topic, partition, errorCode, endOffset, aborted, records: reader.readBytes(isV13) };
    });
  });
  return { usesTopicIds: isV13, partitions: topics.flat() };
}

/**
 * Reads an array in Kafka's "flexible" encoding. It skips each item's tagged fields itself, because the library reads
 * on from the wrong byte if there are any.
 */
function readFlexibleList<Item>(reader: Reader, readItem: () => Item): Item[] {
  const readItemAndTags = () => {
    const item = readItem();
    for (let fields = reader.readUnsignedVarInt(); fields > 0; fields--) {
      reader.readUnsignedVarInt(); // The tag.
      reader.skip(reader.readUnsignedVarInt());
    }
    return item;
  };
  return reader.readArray(readItemAndTags, true, false);
}
