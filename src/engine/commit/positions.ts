import { Deque } from "../../base/deque.ts";
import type { Changes } from "../../model/run-store.ts";
import type { RootSource } from "../tracking/root-source.ts";
import { overlay, type SavedState } from "./saved-state.ts";

/**
 * Changes of a spout's state that come within this time are merged into one `Mark`, which keeps the list of marks
 * short.
 */
const MARK_MS = 20;

/** The changes of a spout's state that go with the roots from `firstSerial` up to `endSerial`. */
interface Mark {
  readonly changes: Changes;
  readonly firstSerial: number;
  endSerial: number;
  readonly madeAt: number;
  /** A checkpoint has begun since it was made, so it takes no further changes. */
  isSealed: boolean;
}

/**
 * The positions that a spout task has reported and that are not saved yet. A position says that all roots before it are
 * emitted, so a checkpoint that saves it must carry those of them that are still pending.
 */
export class Positions {
  /** The saved position covers the roots with lower serials than this. */
  savedEnd = 0;
  private readonly saved: SavedState;
  private readonly slot: string;
  private readonly source: RootSource;
  /** Changes that a checkpoint did not save, because the next run is to read this spout's input again. */
  private passedOver: Changes = new Map();
  private readonly marks = new Deque<Mark>();

  constructor(saved: SavedState, slot: string, source: RootSource) {
    this.saved = saved;
    this.slot = slot;
    this.source = source;
  }

  /** Whether the checkpoint has a position of this task. */
  isSaved(): boolean {
    return !this.saved.entries(this.slot).next().done;
  }

  add(changes: Changes, firstSerial: number, endSerial: number, now: number): void {
    const last = this.marks.at(this.marks.length - 1);
    if (last && !last.isSealed && now - last.madeAt < MARK_MS) {
      overlay(last.changes, changes);
      last.endSerial = endSerial;
    } else this.marks.push({ changes, firstSerial, endSerial, madeAt: now, isSealed: false });
  }

  /**
   * Stops the existing marks from taking further changes. Call it when a checkpoint begins. The checkpoint saves a
   * later mark only if it has to include that mark's roots.
   */
  seal(): void {
    for (let at = this.marks.length - 1; at >= 0 && !this.marks.at(at)?.isSealed; at--) {
      (this.marks.at(at) as Mark).isSealed = true;
    }
  }

  /**
   * Finds the earliest position that covers all roots with serial numbers below `coveredEnd`. Returns the serial number
   * of the first root after that position.
   */
  positionAfter(coveredEnd: number): number {
    let end = this.savedEnd;
    for (let at = 0, mark = this.marks.at(0); mark && mark.firstSerial < coveredEnd; mark = this.marks.at(++at)) {
      end = mark.endSerial;
    }
    return end;
  }

  canSave(coveredEnd: number): boolean {
    const first = this.marks.at(0);
    return first !== undefined && (first.firstSerial < coveredEnd || !this.source.pending.hasAnyBelow(first.endSerial));
  }

  /** Saves the position that covers the roots below `coveredEnd`, or a later one if no further root has to be carried for it. */
  save(coveredEnd: number, isReadAgain: boolean): void {
    for (let mark = this.marks.at(0); mark && this.canSave(coveredEnd); mark = this.marks.at(0)) {
      if (!mark.isSealed && mark.firstSerial >= coveredEnd) return;
      this.marks.shift();
      this.savedEnd = mark.endSerial;
      overlay(this.passedOver, mark.changes);
      if (isReadAgain) continue;
      this.saved.save(this.slot, this.passedOver);
      this.passedOver = new Map();
    }
  }

  /**
   * Returns the state for a new process of the spout: the saved state with all unsaved changes, and then `later`,
   * applied. No root is lost that way, because the host keeps every root that it has taken.
   */
  latest(later: readonly Changes[]): Iterable<readonly [string, string]> {
    return this.saved.entries(this.slot, [
      this.passedOver,
      ...this.marks.toArray().map(({ changes }) => changes),
      ...later,
    ]);
  }
}
