import type { Failure } from "../../model/dead-letter.ts";
import { eachId } from "../../model/id-ranges.ts";
import { Outcomes } from "../tracking/outcomes.ts";

/**
 * The progress of one replay of dead letters. Each letter leaves the store in the same transaction that stores its effects,
 * so a killed host can neither repeat nor lose it.
 */
export class ReplayedLetters {
  /** Collects the outcomes of the replayed letters, by letter id. */
  readonly outcomes = new Outcomes();
  /** How many have left the store. */
  removed = 0;
  /** How many of the letters that have left the store have become dead letters again. */
  failedAgain = 0;
  /** How many tuples of the letters were rejected because their window had closed. */
  late = 0;

  /** The ids of the letters that have been fully processed since the last call. */
  takeProcessed(): number[] {
    return [...eachId(this.outcomes.takeAcks().ids)];
  }

  recordRejected(reason: Failure["reason"], tuples: number): void {
    this.failedAgain = Math.min(this.removed, this.failedAgain + tuples);
    if (reason === "late") this.late += tuples;
  }

  recordRemoval(removed: number, failedAgain: number): void {
    this.removed += removed;
    this.failedAgain += failedAgain;
  }
}
