import { addToRanges } from "../batch/id-ranges.ts";
import type { Input, RejectionReason } from "../tuple.ts";

/**
 * Gathers the tuples that a request rejects because of their event time, so that one `fail` message can list all tuples
 * with the same reason.
 */
export class Rejections {
  #inputs: Input[] = [];
  #times: number[] = [];

  add(input: Input, reason: RejectionReason, time: number): void {
    input.outcome = reason;
    this.#inputs.push(input);
    this.#times.push(time);
  }

  /** Returns the `fail` messages, and forgets the tuples. */
  take(): object[] {
    if (this.#inputs.length === 0) return [];
    const messages = [this.#message("late"), this.#message("future")];
    this.#inputs = [];
    this.#times = [];
    return messages.filter(({ ids }) => ids.length > 0);
  }

  /**
   * Builds the `fail` message for the tuples that were rejected for `reason`. It leaves out a tuple whose `process`
   * threw after the rejection, because that tuple is reported as an ordinary failure.
   */
  #message(reason: RejectionReason): { command: "fail"; ids: number[]; reason: RejectionReason; times: number[] } {
    const ids: number[] = [];
    const times: number[] = [];
    this.#inputs.forEach(({ id, outcome }, index) => {
      if (outcome !== reason) return;
      addToRanges(ids, id as number, 1);
      times.push(this.#times[index]);
    });
    return { command: "fail", ids, reason, times };
  }
}
