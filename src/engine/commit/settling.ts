import type { Crew } from "../run/crew.ts";
import type { BoltWorker } from "../tasks/bolt-worker.ts";

/** While the spouts give nothing, asks each bolt that will get nothing more to settle what it holds, upstream first. */
export function flushHolders(crew: Crew): void {
  for (const worker of crew.bolts) {
    if (worker.holding && worker.traits?.hasFlush && !crew.atOrAbove(worker.bolt.name, (other) => other.busy))
      worker.flush();
  }
}

/** The tasks of the next bolt whose `finish` is still to run. */
export function nextToFinish(crew: Crew, onlyIfItGotInput: boolean): BoltWorker[] {
  const gotInput = ({ bolt }: BoltWorker) => crew.bolts.some((other) => other.bolt === bolt && other.tried);
  const first = crew.bolts.find((worker) => awaitsFinish(worker) && (!onlyIfItGotInput || gotInput(worker)));
  return crew.bolts.filter((worker) => worker.bolt === first?.bolt && awaitsFinish(worker));
}

/** Whether no tuple is queued, being worked on, or held by a bolt that can be expected to settle it. */
export function isSettled(crew: Crew): boolean {
  if (crew.all.some((worker) => worker.busy)) return false;
  return crew.bolts.every((worker) => {
    if (!worker.holding) return true;
    // It may be keeping them for a `finish`, its own or one upstream.
    const mayKeep = !worker.expectedToAck || crew.atOrAbove(worker.bolt.name, awaitsFinish);
    return mayKeep && worker.hadItsGrace;
  });
}

/** `finish` also fires the wall-clock timers, in a bolt that has no such hook of its own. */
function awaitsFinish({ traits, schedule, finishing }: BoltWorker): boolean {
  return (traits?.hasFinish === true || schedule.hasTimers) && finishing === "not yet";
}
