import type { Steps } from "../../base/steps.ts";
import { UserError } from "../../base/user-error.ts";
import { MAX_PARALLELISM } from "../../model/limits.ts";
import type { Round } from "../commit/round.ts";
import type { BoltWorker } from "../tasks/bolt-worker.ts";
import type { Crew } from "./crew.ts";

/** Changes a bolt's number of tasks. `holdSpouts` keeps new tuples away while keys move to other tasks. */
export function* scaleBolt(
  crew: Crew,
  round: Round,
  name: string,
  tasks: number,
  holdSpouts: (on: boolean) => void,
): Steps {
  const before = crew.bolts.filter(({ bolt }) => bolt.name === name);
  refuseUnsafe(before, tasks);
  const added = Array.from({ length: Math.max(0, tasks - before.length) }, () => crew.addTask(name));
  let leaving = added;
  try {
    while (added.some((worker) => worker.phase !== "ready" && !worker.startError)) yield;
    const startError = added.find((worker) => worker.startError)?.startError;
    if (startError) throw new UserError(`${name} keeps its ${before.length} tasks, because ${startError}`, 1);
    holdSpouts(true);
    // Each key's earlier tuples are processed before its later ones go elsewhere.
    while (crew.atOrAbove(name, (worker) => worker.fed) || before.some(({ inbox }) => round.withholdsFrom(inbox)))
      yield;
    refuseUnsafe(before, tasks);
    crew.rewire(name, [...before, ...added].slice(0, tasks));
    leaving = before.slice(tasks);
  } catch (error) {
    yield* retire(crew, leaving);
    throw error;
  } finally {
    holdSpouts(false);
  }
  yield* retire(crew, leaving);
}

function* retire(crew: Crew, workers: readonly BoltWorker[]): Steps {
  while (!workers.every((worker) => worker.phase === "closed" || (worker.inbox.count === 0 && worker.letGo()))) yield;
  for (const worker of workers) {
    worker.releaseHeld();
    worker.close();
  }
  while (workers.some((worker) => worker.phase !== "closed")) yield;
  crew.removeTasks(workers);
}

function refuseUnsafe(workers: readonly BoltWorker[], tasks: number): void {
  const { name, inputs } = workers[0].bolt;
  const refuse = (cause: string) => new UserError(`${name} cannot be scaled while it runs: ${cause}`);
  if (!Number.isInteger(tasks) || tasks < 1 || tasks > MAX_PARALLELISM)
    throw refuse(`give from 1 to ${MAX_PARALLELISM} tasks`);
  if (workers.some((worker) => worker.usesState)) throw refuse("it uses state, which belongs to its present tasks");
  if (workers.some(({ traits }) => traits?.durable) && !workers.some(({ tried }) => tried))
    throw refuse(
      'it has had no tuple yet, so it may still turn out to use state. Try again later, or set "parallelism"',
    );
  if (workers.some(({ traits }) => traits?.hasFinish))
    throw refuse("it defines finish, so its present tasks hold parts of its result");
  if (inputs.some(({ grouping }) => grouping.type === "direct"))
    throw refuse("its senders choose among its present tasks by id");
}
