import { UserError } from "../base/user-error.ts";
import type { Engine } from "../engine/run/engine.ts";
import type { Replay } from "../engine/run/letter-replay.ts";
import type { Topology } from "../model/topology.ts";
import type { DeadLetters, StoredLetter } from "../storage/dead-letters.ts";
import { storedRootsOf, whyNoPlace } from "../storage/root-records.ts";

export interface ReplayResult {
  /** Letters that were sent again and reached an end. */
  readonly replayed: number;
  /** Those of them that are dead letters again, under new ids. */
  readonly failedAgain: number;
  /** How many of their tuples could not count, because their window had closed. */
  readonly late: number;
  /** How many were left as they are, by cause. */
  readonly skipped: Record<string, number>;
}

/** Sends dead letters through a running engine. Each leaves the store only when its new root has ended. */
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
