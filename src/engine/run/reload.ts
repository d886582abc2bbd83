import { duration } from "../../base/number-text.ts";
import type { Steps } from "../../base/steps.ts";
import { UserError } from "../../base/user-error.ts";
import type { Checkpoints } from "../commit/checkpoints.ts";
import type { BoltWorker } from "../tasks/bolt-worker.ts";
import type { SpoutWorker } from "../tasks/spout-worker.ts";
import type { Understudy } from "../tasks/understudy.ts";
import type { Worker } from "../tasks/worker.ts";
import type { RunContext } from "./run-context.ts";

/** How long a spout's old process is kept so that it can hear the outcomes of its own tuples. */
const OUTCOME_WAIT_MS = 5000;

/** The old processes work on while the new ones load, unless they have state, which must stand still to be handed over. */
export function* reloadBolt(workers: readonly BoltWorker[], run: RunContext, checkpoints: Checkpoints): Steps {
  const isStateful = () => workers.some(({ state }) => state.used);
  if (!isStateful()) {
    const understudies = yield* load(workers, run);
    for (const worker of workers) worker.suspended = true;
    while (!workers.every((worker) => worker.letGo())) yield;
    for (const worker of workers) worker.suspended = false;
    if (!isStateful()) return swap(workers, understudies);
    dismiss(workers, understudies);
  }
  yield* checkpoints.whileSaved(function* () {
    const understudies = yield* load(workers, run);
    while (workers.some((worker) => worker.busy)) yield;
    swap(workers, understudies);
  });
}

export function* reloadSpout(workers: readonly SpoutWorker[], run: RunContext): Steps {
  const deadline = run.clock.now() + OUTCOME_WAIT_MS;
  try {
    for (const worker of workers) worker.suspended = true;
    while (workers.some((worker) => worker.source.open > 0) && !run.alarm.reached(deadline)) yield;
    while (workers.some((worker) => worker.busy)) yield;
    for (const worker of workers) worker.frozen = true;
    swap(workers, yield* load(workers, run));
  } finally {
    for (const worker of workers) worker.suspended = worker.frozen = false;
  }
}

function* load(workers: readonly Worker[], run: RunContext): Steps<Understudy[]> {
  const { name, startupMs } = workers[0].component;
  const deadline = run.clock.now() + startupMs;
  const understudies = workers.map((worker) => worker.startUnderstudy());
  for (;;) {
    const ending = understudies.find((understudy) => understudy.ending)?.ending;
    if (!ending && understudies.every(({ ready }) => ready)) return understudies;
    if (ending || run.alarm.reached(deadline)) {
      dismiss(workers, understudies);
      const cause = ending ? `${ending.description}\n${ending.details}` : `was not ready within ${duration(startupMs)}`;
      throw new UserError(`${name} keeps its old code, because the new ${cause}`, 1);
    }
    yield;
  }
}

function swap(workers: readonly Worker[], understudies: readonly Understudy[]): void {
  for (const [index, worker] of workers.entries()) worker.replaceWith(understudies[index]);
}

function dismiss(workers: readonly Worker[], understudies: readonly Understudy[]): void {
  for (const [index, { task, port, ready, ending }] of understudies.entries()) {
    if (!ending) workers[index].dismiss(task, port, ready);
  }
}
