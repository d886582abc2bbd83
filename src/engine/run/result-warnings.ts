import { forgetfulBolts } from "../../model/run-store.ts";
import type { BoltWorker } from "../tasks/bolt-worker.ts";
import type { RunContext } from "../tasks/run-context.ts";
import type { TaskGraph } from "./task-graph.ts";

export interface Circumstances {
  /** The input has ended, or the spouts have fallen idle, which is how classic spouts end. */
  readonly hasReachedEnd: boolean;
  readonly isReplayOnly: boolean;
}

/** Reports the reasons for doubting a run's result that show only at its end. */
export function reportResultWarnings(
  run: RunContext,
  tasks: TaskGraph,
  { hasReachedEnd, isReplayOnly }: Circumstances,
): void {
  const { faults, parts } = run;
  const names = (test: (worker: BoltWorker) => boolean) =>
    new Set(tasks.bolts.filter(test).map(({ bolt }) => bolt.name));
  const finished = names(({ hasBegunFinish }) => hasBegunFinish);
  const stateful = names(({ state }) => state.isUsed);
  const resumedFrom = parts.store.resumed?.progress;

  const hasResult = hasReachedEnd || parts.part.hasState || finished.size > 0;
  for (const { label } of tasks.spouts.filter((spout) => hasResult && spout.hasStartedOver)) {
    faults.lost(`${label} was restarted and started over, so its tuples may have been repeated or skipped`);
  }
  for (const name of resumedFrom
    ? forgetfulBolts(resumedFrom).filter((bolt) => finished.has(bolt) && !stateful.has(bolt))
    : []) {
    faults.lost(
      `${name} keeps its totals outside state, so its finish knew nothing of the input before this run resumed`,
    );
  }
  for (const name of names(({ bolt, hasHadInput }) => isReplayOnly && hasHadInput && finished.has(bolt.name))) {
    faults.lost(
      `the finish of ${name} knew only the replayed dead letters, so its results are parts, to be added to the earlier ones`,
    );
  }
  for (const name of names((worker) => worker.keepsTotalsOutsideState && mayHaveHadRootTwice(run, worker))) {
    faults.lost(
      `${name} keeps its totals outside state, and got retried roots again, so it may have counted them twice`,
    );
  }
  const isUnanchored = (worker: BoltWorker) =>
    !worker.keepsTotalsOutsideState && parts.part.isUntraceable(worker.bolt.name) && parts.part.feeds(worker.bolt.name);
  for (const name of names((worker) => isUnanchored(worker) && mayHaveHadRootTwice(run, worker))) {
    faults.lost(
      `${name} does not anchor its emits to their input, and got retried roots again, so some of its emits may count twice; anchor them`,
    );
  }
  for (const name of names(({ hasTimers, hasBegunFinish }) => hasBegunFinish && hasTimers)) {
    const headline =
      "set timers again after they had fired at the end of the input, and those do not fire; do any last work in finish";
    faults.once("info", name, headline);
  }
}

/**
 * Whether a bolt outside the protected part may have processed a root twice, in a run with state. A retry does not
 * count if this bolt raised on the root or failed it, or if the root failed upstream, because the first try then had no
 * effect here.
 */
function mayHaveHadRootTwice({ parts, failures }: RunContext, { bolt: { name }, breaker }: BoltWorker): boolean {
  const { graph, part } = parts;
  if (!part.hasState || !part.isOutside(name) || breaker.acks === 0) return false;
  return failures.listReruns().some(({ source, bolt, reason }) => {
    const hadNoEffect = bolt === name ? reason === "exception" || reason === "fail" : graph.feeds(bolt, name);
    return graph.feeds(source, name) && !hadNoEffect;
  });
}
