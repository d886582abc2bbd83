import { duration } from "../../base/number-text.ts";
import type { Steps } from "../../base/steps.ts";
import { UserError } from "../../base/user-error.ts";
import type { BoltWorker } from "../tasks/bolt-worker.ts";
import type { RunContext } from "../tasks/run-context.ts";
import type { SpoutWorker } from "../tasks/spout-worker.ts";
import type { StandbyProcess } from "../tasks/standby-process.ts";
import type { Worker } from "../tasks/worker.ts";

/** How long a spout's old process is kept, so that it can hear the outcomes of its own tuples. */
const OUTCOME_WAIT_MS = 5000;

/**
 * Replaces the processes of a bolt's tasks with new ones. Without state, the old processes go on working while the new
 * ones load. With state, the loading and the swap happen just after a checkpoint, while the state cannot change.
 */
export function* reloadBolt(workers: readonly BoltWorker[], run: RunContext): Steps {
  const isStateful = () => workers.some(({ state }) => state.isUsed);
  if (!isStateful()) {
    const standbys = yield* load(workers, run);
    for (const worker of workers) worker.setSuspended(true);
    while (!workers.every((worker) => worker.letGo())) yield;
    for (const worker of workers) worker.setSuspended(false);
    if (!isStateful()) return swap(workers, standbys);
    dismiss(workers, standbys);
  }
  yield* run.checkpoints.whileSaved(function* () {
    const standbys = yield* load(workers, run);
    while (workers.some((worker) => worker.isBusy)) yield;
    swap(workers, standbys);
  });
}

export function* reloadSpout(workers: readonly SpoutWorker[], run: RunContext): Steps {
  const deadline = run.clock.now() + OUTCOME_WAIT_MS;
  try {
    for (const worker of workers) worker.setSuspended(true);
    while (workers.some((worker) => worker.source.open > 0) && !run.scheduler.reachedOrWake(deadline)) yield;
    while (workers.some((worker) => worker.isBusy)) yield;
    for (const worker of workers) worker.setFrozen(true);
    swap(workers, yield* load(workers, run));
  } finally {
    for (const worker of workers) {
      worker.setSuspended(false);
      worker.setFrozen(false);
    }
  }
}

function* load(workers: readonly Worker[], run: RunContext): Steps<StandbyProcess[]> {
  const { name, startupMs } = workers[0].component;
  const deadline = run.clock.now() + startupMs;
  const standbys = workers.map((worker) => worker.startStandby());
  for (;;) {
    const ending = standbys.find((standby) => standby.ending)?.ending;
    if (!ending && standbys.every(({ isReady }) => isReady)) return standbys;
    if (ending || run.scheduler.reachedOrWake(deadline)) {
      dismiss(workers, standbys);
      const cause = ending ? `${ending.description}\n${ending.details}` : `was not ready within ${duration(startupMs)}`;
      throw new UserError(`${name} keeps its old code, because the new ${cause}`, 1);
    }
    yield;
  }
}

function swap(workers: readonly Worker[], standbys: readonly StandbyProcess[]): void {
  for (const [index, worker] of workers.entries()) worker.replaceWith(standbys[index]);
}

function dismiss(workers: readonly Worker[], standbys: readonly StandbyProcess[]): void {
  for (const [index, { task, port, isReady, ending }] of standbys.entries()) {
    if (!ending) workers[index].dismiss(task, port, isReady);
  }
}
