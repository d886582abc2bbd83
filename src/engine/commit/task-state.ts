import type { Changes } from "../../model/run-store.ts";
import type { Entries, Request } from "../../model/task.ts";
import { addEntries, type SavedState } from "./saved-state.ts";

/** Tracks how the state in one bolt task differs from its saved state. */
export class TaskState {
  /** The task has sent the notice that it uses state. */
  isUsed = false;
  /** The task has run a hook since it was last asked for its changes. */
  isDirty = false;
  private readonly saved: SavedState;
  private readonly slot: string;
  /**
   * The changes that the task has reported, and that the task itself regards as saved. The host saves them only when
   * every task has reported its changes.
   */
  private reported: Changes = new Map();
  private wasAsked = false;

  constructor(saved: SavedState, slot: string) {
    this.saved = saved;
    this.slot = slot;
  }

  get isUnsaved(): boolean {
    return this.isUsed && (this.isDirty || this.wasAsked);
  }

  markUsed(): void {
    this.isUsed = true;
  }

  markDirty(): void {
    this.isDirty = true;
  }

  /** Returns the request for the task's changes. */
  ask(): Request {
    this.isDirty = false;
    this.wasAsked = true;
    return { command: "checkpoint" };
  }

  report(entries: Entries): void {
    addEntries(this.reported, entries);
  }

  save(): void {
    this.saved.save(...this.takeReported());
  }

  /** Deletes the saved entries, instead of saving the reported ones. */
  erase(): void {
    this.forget();
    this.saved.save(...this.deletions());
  }

  /** Returns the changes that would delete all saved entries of the task. */
  deletions(): [slot: string, changes: Changes] {
    return [this.slot, new Map([...this.saved.entries(this.slot)].map(([key]) => [key, null]))];
  }

  takeReported(): [slot: string, changes: Changes] {
    const { reported } = this;
    this.wasAsked = false;
    this.reported = new Map();
    return [this.slot, reported];
  }

  /** Returns the request that takes the task back to its saved state. */
  rollBack(): Request {
    const entries = [...this.reported.keys()].flatMap((key) => [key, this.saved.entry(this.slot, key)]);
    this.forget();
    return { command: "restore", entries };
  }

  /** Forgets the task's unsaved changes. Call it when the task was rolled back or its process has died. */
  forget(): void {
    this.isDirty = this.wasAsked = false;
    this.reported = new Map();
  }
}
