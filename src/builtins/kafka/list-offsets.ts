import { createAPI, listOffsetsV5 } from "@platformatic/kafka";
import { NONE, READ_COMMITTED } from "./api-versions.ts";
import type { Cluster } from "./cluster.ts";
import { byTopic, groupBy, keyOf, type PartitionKey } from "./partition-list.ts";

const TIMESTAMPS = { latest: -1n, earliest: -2n } as const;

/**
 * The ListOffsets request in version 4. The library starts at version 5, which Redpanda lacks. Both have the same
 * fields, so the library's code for version 5 is used.
 */
export const LIST_OFFSETS = [
  createAPI<Parameters<typeof listOffsetsV5.createRequest>, listOffsetsV5.ListOffsetsResponse>(
    listOffsetsV5.api.key,
    4,
    listOffsetsV5.createRequest,
    listOffsetsV5.parseResponse,
    false,
    false,
  ),
];

/** Returns the offset at the start or at the end of each of these partitions. */
export async function listOffsets(
  cluster: Cluster,
  which: keyof typeof TIMESTAMPS,
  keys: readonly PartitionKey[],
): Promise<Map<PartitionKey, number>> {
  const offsets = new Map<PartitionKey, number>();
  for (const [address, keysOfLeader] of groupBy(keys, (key) => cluster.leaderOf(key))) {
    if (!address) throw new Error(`${keysOfLeader[0]} has no leader`);
    const wanted = byTopic(keysOfLeader, (partitionIndex) => ({
      partitionIndex,
      currentLeaderEpoch: NONE,
      timestamp: TIMESTAMPS[which],
    }));
    const { topics } = await cluster.call({ address, purpose: "control" }, LIST_OFFSETS, NONE, READ_COMMITTED, wanted);
    for (const { name, partitions } of topics) {
      for (const { partitionIndex, offset } of partitions) offsets.set(keyOf(name, partitionIndex), Number(offset));
    }
  }
  return offsets;
}
