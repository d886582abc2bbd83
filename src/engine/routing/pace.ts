import type { Bolt } from "../../model/topology.ts";
import { BATCH_MS, BATCH_TUPLES, BATCHES_IN_FLIGHT, QUEUE_MS, SINK_BATCH_TUPLES } from "../limits.ts";

const MEMORY = 0.75;

/** A task's measured speed, and the sizes that follow from it. They start small, in case the task is slow. */
export class Pace {
  /** The user has set the size of its batches. */
  readonly fixed: boolean;
  msPerTuple = BATCH_MS;
  batchSize: number;
  queueSize: number;
  private readonly smallest: number;
  private recentOwnMs = 0;
  private recentMs = 0;
  private recentTuples = 0;

  constructor({ batch, source }: Bolt) {
    this.fixed = batch?.size !== undefined;
    this.smallest = batch?.size ?? (source.kind === "builtin" ? SINK_BATCH_TUPLES : 1);
    this.batchSize = this.smallest;
    this.queueSize = 2 * this.smallest;
  }

  get batchesInFlight(): number {
    return this.batchSize > 1 && !this.fixed ? BATCHES_IN_FLIGHT : 2;
  }

  /**
   * A task gets through its queue no faster than its readers get through what it emits. But while a checkpoint keeps new
   * input out, small batches would hold nothing back, and a sink that waits for it may not yet have shown that it is fast.
   */
  record(tuples: number, ownMs: number, readersMs: number, inCheckpoint: boolean): void {
    this.recentOwnMs = this.recentOwnMs * MEMORY + ownMs;
    this.recentMs = this.recentMs * MEMORY + Math.max(ownMs, readersMs);
    this.recentTuples = this.recentTuples * MEMORY + tuples;
    this.msPerTuple = Math.max(this.recentMs / this.recentTuples, BATCH_MS / BATCH_TUPLES);
    const sizingMs = inCheckpoint ? this.recentOwnMs / this.recentTuples : this.msPerTuple;
    const suited = Math.min(Math.ceil(BATCH_MS / sizingMs), this.batchSize * 2, BATCH_TUPLES);
    if (!this.fixed) this.batchSize = Math.max(suited, this.smallest);
    const queued = Math.min(Math.ceil(QUEUE_MS / this.msPerTuple), (this.batchSize * QUEUE_MS) / BATCH_MS);
    this.queueSize = this.smallest > 1 ? Math.max(queued, 2 * this.smallest) : queued;
  }
}
