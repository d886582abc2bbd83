import { eachId } from "../../model/id-ranges.ts";
import { Outcomes } from "../tracking/roots.ts";

/**
 * The dead letters of one replay. Each leaves the store in the very transaction that keeps what came of it, so that a kill
 * can neither repeat nor lose it.
 */
export class ReplayedLetters {
  readonly outcomes = new Outcomes();
  /** How many have left the store, and how many of those are dead letters again. */
  removed = 0;
  failedAgain = 0;

  get awaitCommit(): boolean {
    return this.outcomes.waiting;
  }

  /** The ids of those that have been fully processed since the last call. */
  takeProcessed(): number[] {
    return [...eachId(this.outcomes.acked.splice(0))];
  }
}
