import { Heap } from "../../base/heap.ts";

/** What `PendingRoots` needs to know about a `Roots` object, which holds roots that were emitted together. */
export interface PendingRun {
  readonly firstPendingSerial: number;
  readonly history: { readonly keepsOrder: boolean; readonly isRetry: boolean };
}

/**
 * The roots of one task that have neither passed the gate nor ended. Each `Run` holds roots that were emitted together.
 */
export class PendingRoots<Run extends PendingRun> {
  /** In the order in which they were added. For first tries, that is also the order of their serials. */
  private readonly runs = new Set<Run>();
  /**
   * The runs that keep their order, lowest serial first. An entry's serial is that of its run's first pending root when
   * the entry was pushed. `nextInOrder` updates entries that are out of date.
   */
  private order: Heap<{ readonly serial: number; readonly run: Run }> | undefined;

  get isEmpty(): boolean {
    return this.runs.size === 0;
  }

  /** Whether these roots must pass the gate in the order of their serials. */
  get isOrdered(): boolean {
    return this.order !== undefined;
  }

  add(run: Run): void {
    this.runs.add(run);
    if (run.history.keepsOrder) this.order?.push({ serial: run.firstPendingSerial, run });
  }

  remove(run: Run): void {
    this.runs.delete(run);
  }

  all(): Run[] {
    return [...this.runs];
  }

  /** Starts to keep the runs sorted by serial number, which `nextInOrder` needs. */
  keepOrder(): void {
    if (this.order) return;
    this.order = new Heap((one, other) => one.serial < other.serial);
    for (const run of this.all()) this.add(run);
  }

  /** The run that has the earliest pending root, among the runs that keep their order. */
  nextInOrder(): Run | undefined {
    const { order } = this;
    for (let entry = order?.peek(); order && entry; entry = order.peek()) {
      const { serial, run } = entry;
      const isPending = this.runs.has(run);
      if (isPending && serial === run.firstPendingSerial) return run;
      order.pop();
      if (isPending) order.push({ serial: run.firstPendingSerial, run });
    }
    return undefined;
  }

  hasAnyBelow(serial: number): boolean {
    for (const run of this.runs) if (run.firstPendingSerial < serial) return true;
    return false;
  }

  /** Whether a root with a lower serial is still on its first try. */
  hasFirstTryBelow(serial: number): boolean {
    for (const run of this.runs) if (!run.history.isRetry) return run.firstPendingSerial < serial;
    return false;
  }
}
