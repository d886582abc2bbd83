import { createAPI, produceV7, produceV8, Writer } from "@platformatic/kafka";
import { keepingErrors, type Versions } from "./api-versions.ts";
import { REQUEST_TIMEOUT_MS } from "./broker-connection.ts";

const ALL_REPLICAS = -1;
/** How long the broker may wait for its replicas. It ends well before the sink stops waiting for the broker. */
const REPLICATION_TIMEOUT_MS = REQUEST_TIMEOUT_MS / 2;

export interface PartitionBatch {
  readonly partition: number;
  readonly bytes: Buffer;
}

/**
 * The Produce request in version 8, or else in version 7. Both are encoded alike. Version 8 is preferred because its
 * response says why a record was refused.
 */
export const PRODUCE: Versions<[topic: string, batches: readonly PartitionBatch[]], produceV8.ProduceResponse> = [
  produceV8,
  produceV7,
].map(({ api, parseResponse }) => createAPI(api.key, api.version, write, keepingErrors(parseResponse), false, false));

function write(topic: string, batches: readonly PartitionBatch[]): Writer {
  const transactionalId = null;
  const topicCount = 1;
  const writer = Writer.create().appendString(transactionalId, false).appendInt16(ALL_REPLICAS);
  writer.appendInt32(REPLICATION_TIMEOUT_MS).appendInt32(topicCount).appendString(topic, false);
  writer.appendInt32(batches.length);
  for (const { partition, bytes } of batches) writer.appendInt32(partition).appendBytes(bytes, false);
  return writer;
}
