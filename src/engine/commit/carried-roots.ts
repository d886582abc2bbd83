import type { StoredRoots } from "../../model/dead-letter.ts";
import { sliceRows } from "../../values/rows.ts";
import type { RootSource } from "../tracking/root-source.ts";
import type { Roots } from "../tracking/roots.ts";
import { storedForm } from "../tracking/stored-form.ts";

/** Selects the roots of one task that have not passed the gate and whose serial numbers are below `end`. */
export interface CarriedRange {
  readonly source: RootSource;
  /** The task's place among its component's tasks. */
  readonly index: number;
  readonly end: number;
}

interface CarriedRun {
  readonly pending: number;
  /** The index, in its `Roots` object, of the first root that was beyond the `CarriedRange`. */
  readonly end: number;
  readonly stored: readonly StoredRoots[];
}

/**
 * The roots that the last checkpoint stores because they had not passed the gate, although the spouts' positions are
 * beyond them.
 */
export class CarriedRoots {
  private runs = new Map<Roots, CarriedRun>();
  /** The checkpoint holds roots that this run has read from it and has not stored itself. */
  private hasInherited: boolean;

  constructor(hasInherited: boolean) {
    this.hasInherited = hasInherited;
  }

  /**
   * Whether the checkpoint's carried roots need an update: some have passed the gate or ended, so a resumed run would
   * repeat them, or they were stored by an earlier run.
   */
  get areOutdated(): boolean {
    if (this.hasInherited) return true;
    for (const [roots, { pending }] of this.runs) if (roots.pending !== pending) return true;
    return false;
  }

  /**
   * Replaces the carried roots with those in `ranges`. Returns their stored form, and whether anything changed.
   * Unchanged roots give the same objects as before, so that the store need not write them again.
   */
  update(ranges: readonly CarriedRange[]): { readonly carried: StoredRoots[]; readonly hasChanged: boolean } {
    let hasChanged = this.areOutdated;
    const runs = new Map<Roots, CarriedRun>();
    for (const range of ranges) {
      for (const roots of range.source.pending.all()) {
        if (roots.firstPendingSerial >= range.end) continue;
        const end = Math.min(roots.count, range.end - roots.init.serial);
        const before = this.runs.get(roots);
        const isSame = before?.pending === roots.pending && before.end === end;
        runs.set(
          roots,
          isSame ? before : { pending: roots.pending, end, stored: storedSpans(roots, end, range.index) },
        );
        hasChanged ||= !isSame;
      }
    }
    this.runs = runs;
    this.hasInherited = false;
    return { carried: [...runs.values()].flatMap(({ stored }) => stored), hasChanged };
  }
}

function storedSpans(roots: Roots, before: number, task: number): StoredRoots[] {
  const whole = storedForm(roots);
  return roots.pendingSpans(0, before).map(([start, end]) => ({
    ...whole,
    rows: sliceRows(whole.rows, start, end),
    order: roots.history.keepsOrder ? { task, serial: roots.init.serial + start } : undefined,
  }));
}
