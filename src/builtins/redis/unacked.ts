import type { IdRanges } from "../../model/task.ts";

interface Batch {
  /** The tuple id of the batch's first entry. */
  readonly first: number;
  /** The id of each entry. It is replaced by undefined when the entry's root has ended. */
  readonly entryIds: (string | undefined)[];
  open: number;
}

/** Tracks each emitted entry until it has been acked to Redis. */
export class Unacked {
  /** Entries that are ready for XACK. */
  readonly ended: string[] = [];
  private batches: Batch[] = [];
  private nextId = 1;
  /** The entries whose roots have not ended. This set is built only when Redis hands out an entry for a second time. */
  private openIds: Set<string | undefined> | undefined;

  /** Adds a batch of entries, and returns the tuple id of the first one. */
  add(entryIds: string[]): number {
    const first = this.nextId;
    this.batches.push({ first, entryIds, open: entryIds.length });
    this.nextId += entryIds.length;
    this.openIds = undefined;
    return first;
  }

  isOpen(entryId: string): boolean {
    this.openIds ??= new Set(this.batches.flatMap(({ entryIds }) => entryIds));
    return this.openIds.has(entryId);
  }

  end(ids: IdRanges): void {
    for (let at = 0; at < ids.length; at += 2) {
      const stop = ids[at] + ids[at + 1];
      for (let id = ids[at]; id < stop; ) {
        const batch = this.batchOf(id);
        const { first, entryIds } = batch;
        for (; id < stop && id - first < entryIds.length; id++, batch.open--) {
          this.ended.push(entryIds[id - first] as string);
          entryIds[id - first] = undefined;
        }
      }
    }
    this.batches = this.batches.filter(({ open }) => open > 0);
    this.openIds = undefined;
  }

  private batchOf(id: number): Batch {
    let low = 0;
    let high = this.batches.length - 1;
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.batches[middle].first <= id) low = middle;
      else high = middle - 1;
    }
    return this.batches[low];
  }
}
