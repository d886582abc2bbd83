import type { IdRanges } from "../../model/task.ts";
import type { PartitionKey } from "./partition-list.ts";

/** Roots that were emitted together, and the position that each of their partitions had after them. */
interface PendingBatch<Position> {
  readonly firstId: number;
  readonly endId: number;
  readonly positions: Map<PartitionKey, Position>;
  unacked: number;
}

/** Follows the acks of a spout's roots, to find for each partition the position below which every root has ended. */
export class OffsetTracker<Position> {
  readonly committable = new Map<PartitionKey, Position>();
  /** A counter that goes up whenever `committable` changes. */
  revision = 0;
  private pending: PendingBatch<Position>[] = [];
  private nextId = 1;

  get hasUnackedRoots(): boolean {
    return this.pending.length > 0;
  }

  /**
   * Registers `count` new roots, which may be none, and returns the id of the first. `positions` can be committed once
   * these roots and all earlier ones have ended.
   */
  add(count: number, positions: ReadonlyMap<PartitionKey, Position>): number {
    const firstId = this.nextId;
    this.nextId += count;
    this.pending.push({ firstId, endId: this.nextId, positions: new Map(positions), unacked: count });
    if (count === 0) this.removeEnded();
    return firstId;
  }

  ack(ids: IdRanges): void {
    const { pending } = this;
    for (let at = 0; at < ids.length; at += 2) {
      const start = ids[at];
      const end = start + ids[at + 1];
      for (let index = this.indexOf(start); index < pending.length && pending[index].firstId < end; index++) {
        const batch = pending[index];
        batch.unacked -= Math.min(end, batch.endId) - Math.max(start, batch.firstId);
      }
    }
    this.removeEnded();
  }

  /**
   * Forgets all positions after a rebalance, and starts again from `positions`. They can be committed only after the
   * roots that are still in flight have ended.
   */
  restart(positions: ReadonlyMap<PartitionKey, Position>): void {
    this.committable.clear();
    for (const batch of this.pending) batch.positions.clear();
    this.add(0, positions);
  }

  /** Returns the index of the first pending batch that ends after `id`. */
  private indexOf(id: number): number {
    let low = 0;
    for (let high = this.pending.length; low < high; ) {
      const middle = (low + high) >>> 1;
      if (this.pending[middle].endId > id) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  /**
   * Removes the batches whose roots have all ended. The positions of each move to the nearest earlier batch that still
   * has unacked roots, or to `committable` if there is none. This way, one slow root does not make the list grow.
   */
  private removeEnded(): void {
    const stillPending: PendingBatch<Position>[] = [];
    for (const batch of this.pending) {
      if (batch.unacked > 0) stillPending.push(batch);
      else {
        const target = stillPending.at(-1)?.positions ?? this.committable;
        for (const [key, position] of batch.positions) target.set(key, position);
        if (target === this.committable) this.revision++;
      }
    }
    this.pending = stillPending;
  }
}
