import { initProducerIdV3 } from "@platformatic/kafka";
import { NONE } from "./api-versions.ts";
import type { Cluster } from "./cluster.ts";

export const INIT_PRODUCER_ID = [initProducerIdV3.api];

/** After 2^31 - 1, Kafka's sequence numbers start again at 0. */
const SEQUENCE_LIMIT = 2 ** 31;

interface ProducerIdentity {
  readonly producerId: bigint;
  readonly producerEpoch: number;
}

/** The fields of a batch by which a broker recognises one that it has already stored. */
export interface Sequence extends ProducerIdentity {
  readonly firstSequence: number;
}

/** Keeps the producer id and each partition's next sequence number, with which a broker detects a repeated batch. */
export class Sequences {
  private readonly cluster: Cluster;
  private readonly byPartition = new Map<number, Sequence>();
  private identity: ProducerIdentity | undefined;

  constructor(cluster: Cluster) {
    this.cluster = cluster;
  }

  /** Gets a producer id if there is none. Call this before `next`, also after a `reset`. */
  async prepare(): Promise<void> {
    const transactionalId = null;
    this.identity ??= await this.cluster.callAny(INIT_PRODUCER_ID, transactionalId, NONE, BigInt(NONE), NONE);
  }

  next(partition: number): Sequence {
    return this.byPartition.get(partition) ?? { ...(this.identity as ProducerIdentity), firstSequence: 0 };
  }

  /** Records that the broker has stored a batch of `count` records. */
  advance(partition: number, stored: Sequence, count: number): void {
    this.byPartition.set(partition, { ...stored, firstSequence: (stored.firstSequence + count) % SEQUENCE_LIMIT });
  }

  /**
   * Starts a partition's sequence numbers again at 0, with a new producer id. The other partitions keep their id,
   * because the broker must still recognise their batches if those are sent again.
   */
  reset(partition: number): void {
    this.byPartition.delete(partition);
    this.identity = undefined;
  }
}
