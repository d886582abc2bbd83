import type { Spout } from "../../model/topology.ts";
import type { RunContext } from "../tasks/run-context.ts";
import type { SpoutWorker } from "../tasks/spout-worker.ts";
import type { TaskGraph } from "./task-graph.ts";

/** Carries out `after`: a spout starts only when the spouts that it names have caught up, and their tuples are processed. */
export class StartOrder {
  private readonly tasks: TaskGraph;
  private readonly run: RunContext;
  /** The tasks that some spout is waiting for. */
  private readonly awaited: Set<SpoutWorker>;
  /** The awaited tasks that have caught up. They give no more roots until those that they have given are processed. */
  private readonly caughtUp = new Set<SpoutWorker>();

  constructor(tasks: TaskGraph, run: RunContext) {
    const names = tasks.spouts.flatMap(({ spout }) => spout.after);
    this.tasks = tasks;
    this.run = run;
    this.awaited = new Set(tasks.spouts.filter(({ spout }) => names.includes(spout.name)));
  }

  /** Whether a bolt that holds tuples would keep a spout from starting. */
  get isWaitingForBolts(): boolean {
    return this.caughtUp.size > 0;
  }

  mustWait({ after }: Spout): boolean {
    return after.length > 0 && [...this.awaited].some(({ spout }) => after.includes(spout.name));
  }

  isHeld(task: SpoutWorker): boolean {
    return this.caughtUp.has(task);
  }

  step(): void {
    for (const task of this.awaited) {
      if (!this.mustWait(task.spout) && task.hasCaughtUp()) this.caughtUp.add(task);
      if (!this.caughtUp.has(task) || task.source.open > 0 || this.hasUntrackedWork(task)) continue;
      this.caughtUp.delete(task);
      this.awaited.delete(task);
    }
  }

  /**
   * Whether untracked tuples that come from this spout may still be unprocessed. The host knows that they are processed
   * only when all bolts that they can reach are empty.
   */
  private hasUntrackedWork({ spout: { name } }: SpoutWorker): boolean {
    const { part, graph, gate } = this.run.parts;
    const reached = this.tasks.bolts.filter(({ bolt }) => graph.feeds(name, bolt.name));
    const isUntraceable = part.isUntraceable(name) || reached.some(({ bolt }) => part.isUntraceable(bolt.name));
    return isUntraceable && (gate.hasReadyRoots || reached.some(({ isFed }) => isFed));
  }
}
