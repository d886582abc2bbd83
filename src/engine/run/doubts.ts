import type { Progress } from "../../model/run-store.ts";
import { forgetfulBolts } from "../commit/progress.ts";
import type { BoltWorker } from "../tasks/bolt-worker.ts";
import type { Crew } from "./crew.ts";
import type { RunContext } from "./run-context.ts";

export interface Circumstances {
  readonly completed: boolean;
  /** It was stopped because its spouts had no more to give, which is how classic spouts complete. */
  readonly fellIdle: boolean;
  readonly replayOnly: boolean;
  readonly resumedFrom: Progress | undefined;
}

/** Reports what, in the end, makes a run's result doubtful though no single fault did. */
export function reportDoubts({ report, round }: RunContext, crew: Crew, circumstances: Circumstances): void {
  const { completed, fellIdle, replayOnly, resumedFrom } = circumstances;
  const names = (test: (worker: BoltWorker) => boolean) =>
    new Set(crew.bolts.filter(test).map(({ bolt }) => bolt.name));
  const finished = names(({ finishing }) => finishing !== "not yet");

  const hasResult = completed || fellIdle || round.active || finished.size > 0;
  for (const { label } of crew.spouts.filter((spout) => hasResult && spout.startedOver)) {
    report.lost(`${label} was restarted and started over, so its tuples may have been repeated or skipped`);
  }
  for (const name of resumedFrom ? forgetfulBolts(resumedFrom).filter((bolt) => finished.has(bolt)) : []) {
    report.lost(
      `${name} keeps its totals outside state, so its finish knew nothing of the input before this run resumed`,
    );
  }
  for (const name of names(({ bolt, tried }) => replayOnly && tried && finished.has(bolt.name))) {
    report.lost(
      `the finish of ${name} knew only the replayed dead letters, so its results are parts, to be added to the earlier ones`,
    );
  }
  for (const name of names(({ schedule, finishing }) => finishing !== "not yet" && schedule.hasTimers)) {
    report.once(
      "info",
      name,
      "set timers again after they had fired at the end of the input, and those do not fire; do any last work in finish",
    );
  }
}
