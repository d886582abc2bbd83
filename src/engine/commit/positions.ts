import { Deque } from "../../base/deque.ts";
import type { Changes } from "../../model/run-store.ts";
import { overlay, type SavedState } from "./saved-state.ts";

/** Turns this close together share a mark, which keeps the list short. */
const MARK_MS = 100;

/** Some turns of a spout: its state after them, and how many of their roots have no outcome yet. */
export interface Mark {
  open: number;
  readonly changes: Changes;
  readonly madeAt: number;
}

/** A spout task's changes of state, which may be saved only once the roots before them are safe. */
export class Positions {
  private readonly saved: SavedState;
  private readonly slot: string;
  private readonly marks = new Deque<Mark>();

  constructor(saved: SavedState, slot: string) {
    this.saved = saved;
    this.slot = slot;
  }

  canSave(all: boolean): boolean {
    return this.marks.length > 0 && (all || this.marks.at(0)?.open === 0);
  }

  mark(changes: Changes, now: number): Mark {
    const last = this.marks.at(this.marks.length - 1);
    if (last && now - last.madeAt < MARK_MS) {
      overlay(last.changes, changes);
      return last;
    }
    const mark = { open: 0, changes, madeAt: now };
    this.marks.push(mark);
    return mark;
  }

  /** Saves the latest state below which every root has ended; or all of it, when a checkpoint carries the others. */
  save(all: boolean): void {
    while (this.canSave(all)) {
      this.saved.save(this.slot, (this.marks.shift() as Mark).changes);
    }
  }

  /** The host keeps every root that it has taken, so a new process carries on from the very latest state. */
  latest(later: readonly Changes[]): Iterable<readonly [string, string]> {
    const unsaved = Array.from({ length: this.marks.length }, (_, index) => (this.marks.at(index) as Mark).changes);
    return this.saved.entries(this.slot, [...unsaved, ...later]);
  }
}
