// Decides how many tuples go into a bolt task's batches and queue, how many batches may be in flight, how long a batch
// may wait to fill, and how many tuples a spout is asked for. tasks/bolt-worker.ts supplies the measured time of each
// batch and the status of the senders, and tasks/spout-worker.ts supplies the room in the readers' queues.
// docs/faults.md states the figures for users.
import { MIB } from "../../base/sizes.ts";
import { BATCH_BYTES } from "../../model/limits.ts";
import type { Bolt } from "../../model/topology.ts";

/** A batch holds about this much of its task's work, and at most this many tuples. */
const BATCH_MS = 20;
export const BATCH_TUPLES = 16_384;
/**
 * The smallest batch size for a sink, unless the user sets a size. A sink spends most of its time on the round trip to
 * its file or server, so smaller batches would only slow it.
 */
const SINK_BATCH_TUPLES = 1024;
const BATCHES_IN_FLIGHT = 4;
/** How many batches may be in flight when a change of sender keeps cutting them short. */
const SHORT_BATCHES_IN_FLIGHT = 256;
/** How long a parallel bolt's batch may wait to fill while all its senders have a backlog. */
const GATHER_MS = 80;

/** A queue is full at this much of its task's work, or at this many bytes. Its senders then get no more input. */
const QUEUE_MS = 100;
export const QUEUE_BYTES = 8 * MIB;
/** Past this many bytes in a queue, the host also stops reading what the senders emit. */
export const QUEUE_THROTTLE_BYTES = 32 * MIB;

/** The weight of earlier batches in the measured speed. */
const DECAY = 0.75;

/** What `BatchSizer.fillMs` needs to know about the tasks that send to the bolt. */
export interface Senders {
  /** No more tuples will arrive for now, because the input has ended or a checkpoint holds it back. */
  haveNoMore(): boolean;
  /** Whether each sender has a whole batch queued behind the batches that it is working on. */
  areBackedUp(): boolean;
}

/** Measures a task's speed, and derives its batch and queue sizes. They start small, because the task may be slow. */
export class BatchSizer {
  /** The user has set `batch.size`. */
  readonly isFixed: boolean;
  readonly batchBytes: number;
  msPerTuple = BATCH_MS;
  batchSize: number;
  queueSize: number;
  private readonly smallest: number;
  private readonly waitMs: number;
  private recentOwnMs = 0;
  private recentMs = 0;
  private recentTuples = 0;

  constructor({ batch, capabilities }: Bolt) {
    this.isFixed = batch?.size !== undefined;
    this.batchBytes = this.isFixed ? QUEUE_BYTES : BATCH_BYTES;
    this.waitMs = batch?.waitMs ?? 0;
    this.smallest = batch?.size ?? (capabilities.isSink ? SINK_BATCH_TUPLES : 1);
    this.batchSize = this.smallest;
    this.queueSize = 2 * this.smallest;
  }

  /**
   * Whether the task may be sent another batch. A batch has one sender, so tuples that must alternate between senders make
   * tiny batches. More of those may be in flight, or the task would spend its time waiting for the host.
   */
  allowsAnother(batches: number, tuples: number, lastWasCutShort: boolean): boolean {
    if (this.batchSize === 1 || this.isFixed) return batches < 2;
    if (batches < BATCHES_IN_FLIGHT) return true;
    return lastWasCutShort && batches < SHORT_BATCHES_IN_FLIGHT && tuples < BATCHES_IN_FLIGHT * this.batchSize;
  }

  /**
   * Returns how long a batch that is not full may wait for more tuples. Without `batch.wait`, it waits only if the bolt
   * has several tasks and no `process_many`, and all its senders have a backlog. Each task then gets only a small part
   * of each sender's batch, and waiting lets those parts add up.
   */
  fillMs(senders: Senders, tasks: number, hasProcessMany: boolean): number {
    if (this.waitMs > 0) return senders.haveNoMore() ? 0 : this.waitMs;
    return tasks > 1 && !hasProcessMany && senders.areBackedUp() ? GATHER_MS : 0;
  }

  /**
   * Records a finished batch, and updates the batch and queue sizes. `ownMs` is the time that the task took.
   * `readersMs` is the time that its readers need for what it emitted. The larger one counts, because the task cannot
   * go faster than its readers. During a checkpoint no new input comes, so the batch size depends on `ownMs` alone.
   */
  record(tuples: number, ownMs: number, readersMs: number, inCheckpoint: boolean): void {
    this.recentOwnMs = this.recentOwnMs * DECAY + ownMs;
    this.recentMs = this.recentMs * DECAY + Math.max(ownMs, readersMs);
    this.recentTuples = this.recentTuples * DECAY + tuples;
    this.msPerTuple = Math.max(this.recentMs / this.recentTuples, BATCH_MS / BATCH_TUPLES);
    const sizingMs = inCheckpoint ? this.recentOwnMs / this.recentTuples : this.msPerTuple;
    const suited = Math.min(Math.ceil(BATCH_MS / sizingMs), this.batchSize * 2, BATCH_TUPLES);
    if (!this.isFixed) this.batchSize = Math.max(suited, this.smallest);
    const queued = Math.min(Math.ceil(QUEUE_MS / this.msPerTuple), (this.batchSize * QUEUE_MS) / BATCH_MS);
    this.queueSize = this.smallest > 1 ? Math.max(queued, 2 * this.smallest) : queued;
  }
}

/**
 * How many tuples to ask a spout for, given the room in its readers' queues and the number that it was already asked for.
 * A spout that is giving full batches gets a second request ahead of time, so that it never waits for the host.
 */
export function spoutBatchSize(room: number, asked: number, isGiving: boolean): number {
  const free = room - asked;
  const mayAsk = asked === 0 || (isGiving && free >= BATCH_TUPLES && asked <= BATCH_TUPLES);
  return mayAsk ? Math.max(0, Math.min(free, BATCH_TUPLES)) : 0;
}
