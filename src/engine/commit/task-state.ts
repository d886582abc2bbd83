import type { Changes } from "../../model/run-store.ts";
import type { Entries, Request } from "../../model/task.ts";
import { addEntries, type SavedState } from "./saved-state.ts";

/** How the state in one bolt task stands to what is saved. */
export class TaskState {
  used = false;
  /** The task has run a hook since it was last asked for its changes. */
  dirty = false;
  private readonly saved: SavedState;
  private readonly slot: string;
  /** Changes that the task takes to be saved, though they are not until every task has reported its own. */
  private reported: Changes = new Map();
  private asked = false;

  constructor(saved: SavedState, slot: string) {
    this.saved = saved;
    this.slot = slot;
  }

  get unsaved(): boolean {
    return this.used && (this.dirty || this.asked);
  }

  /** The request for the task's changes. */
  ask(): Request {
    this.dirty = false;
    this.asked = true;
    return { command: "checkpoint" };
  }

  report(entries: Entries): void {
    addEntries(this.reported, entries);
  }

  save(): void {
    this.saved.save(...this.takeReported());
  }

  takeReported(): [slot: string, changes: Changes] {
    const { reported } = this;
    this.asked = false;
    this.reported = new Map();
    return [this.slot, reported];
  }

  /** The request that returns the task to what is saved. */
  rollBack(): Request {
    const entries = [...this.reported.keys()].flatMap((key) => [key, this.saved.entry(this.slot, key)]);
    this.forget();
    return { command: "restore", entries };
  }

  forget(): void {
    this.dirty = this.asked = false;
    this.reported = new Map();
  }
}
