import { UserError } from "../base/user-error.ts";
import type { Engine } from "../engine/run/engine.ts";
import type { Replay } from "../engine/run/letter-replay.ts";
import type { Topology } from "../model/topology.ts";
import type { DeadLetters, StoredLetter } from "../storage/dead-letters.ts";
import { storedRootsOf, whyNoPlace } from "../storage/root-records.ts";

export interface ReplayResult {
  /** The number of dead letters that were sent again and then either succeeded or failed. */
  readonly replayed: number;
  /** The number of replayed letters that failed again. They are stored as dead letters under new ids. */
  readonly failedAgain: number;
  /** The number of tuples from the replay that a bolt rejected as late, because their window had closed. */
  readonly late: number;
  /** The number of dead letters that could not be replayed and stay in the store, for each reason. */
  readonly skipped: Record<string, number>;
}

/**
 * Replays the dead letters with these ids in a running engine. Each letter becomes a new root, and is removed from the
 * store only when that root has ended.
 */
export function replayLetters(
  engine: Engine,
  topology: Topology,
  letters: DeadLetters,
  ids: readonly number[],
  hasState = true,
): Promise<ReplayResult> {
  const skipped: ReplayResult["skipped"] = {};
  const selected = letters.select(ids);
  function* fitting(): Replay["letters"] {
    for (const letter of selected) {
      const misfit = whyNotReplayable(letter, hasState) ?? whyNoPlace(letter, topology);
      if (misfit) skipped[misfit] = (skipped[misfit] ?? 0) + 1;
      else yield { ...storedRootsOf(letter), id: letter.id };
    }
  }
  return new Promise((resolve, reject) => {
    const accepted = engine.replay({
      letters: fitting(),
      done: (replayed, failedAgain, late) => resolve({ replayed, failedAgain, late, skipped }),
    });
    if (!accepted) reject(new UserError("the run is ending, or is replaying already. Try again when that is over.", 1));
  });
}

function whyNotReplayable({ reason, needsState }: StoredLetter, hasState: boolean): string | undefined {
  if (reason === "refused") return "they were never valid tuples; mend their source, then drop them";
  if (needsState && !hasState)
    return "the state that they belong to is gone, since their run is over; mend the cause, run it again, and drop them";
  return undefined;
}
