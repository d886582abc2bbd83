import type { Steps } from "../../base/steps.ts";
import { UserError } from "../../base/user-error.ts";
import { MAX_PARALLELISM } from "../../model/limits.ts";
import type { BoltWorker } from "../tasks/bolt-worker.ts";
import type { RunContext } from "../tasks/run-context.ts";
import type { TaskGraph } from "./task-graph.ts";

/** Changes a bolt's number of tasks. `holdSpouts` keeps new tuples away while keys move to other tasks. */
export function* scaleBolt(
  graph: TaskGraph,
  run: RunContext,
  name: string,
  tasks: number,
  holdSpouts: (on: boolean) => void,
): Steps {
  const before = graph.tasksOf(name);
  refuseUnsafe(before, tasks);
  const added = Array.from({ length: Math.max(0, tasks - before.length) }, () => graph.addTask(name));
  let leaving = added;
  try {
    while (added.some((worker) => worker.phase !== "ready" && !worker.startError)) yield;
    const startError = added.find((worker) => worker.startError)?.startError;
    if (startError) throw new UserError(`${name} keeps its ${before.length} tasks, because ${startError}`, 1);
    holdSpouts(true);
    // All tuples that the old grouping has assigned are processed first, so that each key's tuples keep their order.
    while (run.settling.isFed(name) || run.parts.epoch.withholdsFrom(name) || run.parts.gate.isClosed) yield;
    refuseUnsafe(before, tasks);
    graph.setTasks(name, [...before, ...added].slice(0, tasks));
    leaving = before.slice(tasks);
  } catch (error) {
    yield* retire(graph, leaving);
    throw error;
  } finally {
    holdSpouts(false);
  }
  yield* retire(graph, leaving);
}

function* retire(graph: TaskGraph, workers: readonly BoltWorker[]): Steps {
  while (!workers.every((worker) => worker.phase === "closed" || (worker.inbox.count === 0 && worker.letGo()))) yield;
  for (const worker of workers) {
    worker.releaseHeld();
    worker.close();
  }
  while (workers.some((worker) => worker.phase !== "closed")) yield;
  graph.removeTasks(workers);
}

function refuseUnsafe(workers: readonly BoltWorker[], tasks: number): void {
  const { name, inputs } = workers[0].bolt;
  const refuse = (cause: string) => new UserError(`${name} cannot be scaled while it runs: ${cause}`);
  if (!Number.isInteger(tasks) || tasks < 1 || tasks > MAX_PARALLELISM)
    throw refuse(`give from 1 to ${MAX_PARALLELISM} tasks`);
  if (workers.some((worker) => worker.usesState)) throw refuse("it uses state, which belongs to its present tasks");
  if (workers.some(({ traits }) => traits?.durable) && !workers.some(({ hasHadInput }) => hasHadInput))
    throw refuse(
      'it has had no tuple yet, so it may still turn out to use state. Try again later, or set "parallelism"',
    );
  if (workers.some(({ traits }) => traits?.hasFinish))
    throw refuse("it defines finish, so its present tasks hold parts of its result");
  if (inputs.some(({ grouping }) => grouping.type === "direct"))
    throw refuse("its senders choose among its present tasks by id");
}
