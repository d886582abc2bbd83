import { counted } from "../../base/number-text.ts";
import type { Steps } from "../../base/steps.ts";
import { suggest } from "../../base/suggest.ts";
import { UserError } from "../../base/user-error.ts";
import type { Tap } from "../commit/dispatcher.ts";
import type { RunContext } from "../tasks/run-context.ts";
import type { TraceRequest } from "../tracking/tracer.ts";
import { reloadBolt, reloadSpout } from "./reload.ts";
import { scaleBolt } from "./scale.ts";
import { type ComponentSnapshot, componentSnapshots, type HeldTuple, heldTuples } from "./snapshot.ts";
import type { TaskGraph } from "./task-graph.ts";

const MOST_CHANGES_WAITING = 100;

/** Called once, when a change is over. */
export type Done = (error?: UserError) => void;

/** Lets a user look at a running topology and change it. Changes are made one at a time, in order. */
export class Controls {
  /** The user has paused the spouts. */
  paused = false;
  /** A change needs the spouts to give nothing for a moment. */
  isHoldingSpouts = false;
  private readonly run: RunContext;
  private readonly tasks: TaskGraph;
  private readonly changes: { readonly steps: Steps; readonly done: Done }[] = [];
  private isClosed = false;

  constructor(run: RunContext, tasks: TaskGraph) {
    this.run = run;
    this.tasks = tasks;
  }

  get isBusy(): boolean {
    return this.changes.length > 0;
  }

  snapshot(): ComponentSnapshot[] {
    return componentSnapshots(this.tasks, this.run);
  }

  held(): HeldTuple[] {
    return heldTuples(this.tasks, this.run);
  }

  /** Starts showing all emitted tuples to `tap`. Returns a function that stops that. */
  tap(tap: Tap): () => void {
    return this.run.dispatcher.addTap(tap);
  }

  trace(request: TraceRequest): () => void {
    return this.run.parts.tracer.follow(request);
  }

  setPaused(paused: boolean): void {
    this.paused = paused;
    this.run.scheduler.requestStep();
  }

  /** Replaces a component's processes with new ones, which load its code again. */
  reload(name: string, done: Done): void {
    this.change(name, done, () => this.reloading(name));
  }

  scale(name: string, tasks: number, done: Done): void {
    this.change(name, done, () => this.scaling(name, tasks));
  }

  step(): void {
    const [change] = this.changes;
    if (!change) return;
    let failure: UserError | undefined;
    try {
      if (!change.steps.next().done) return;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      failure = error;
    }
    this.changes.shift();
    change.done(failure);
    this.run.scheduler.requestStep();
  }

  /** The run is ending, so no further change is made. */
  close(): void {
    this.isClosed = true;
    for (const { done } of this.changes.splice(0)) done(new UserError("the run ended first", 1));
  }

  private change(name: string, done: Done, begin: () => Steps): void {
    const component = this.tasks.all.find((worker) => worker.component.name === name)?.component;
    if (!component)
      done(new UserError(`the topology has no component ${name}; ${suggest(name, this.run.parts.counts.keys())}`));
    else if (!component.capabilities.hasProcesses)
      done(new UserError(`${name} is a built-in, which cannot be changed while it runs`));
    else if (this.isClosed) done(new UserError("the run is ending", 1));
    else if (this.changes.length >= MOST_CHANGES_WAITING)
      done(new UserError(`${MOST_CHANGES_WAITING} changes are waiting already`, 1));
    else this.changes.push({ steps: begin(), done });
    this.run.scheduler.requestStep();
  }

  private *reloading(name: string): Steps {
    const bolts = this.tasks.tasksOf(name).filter(({ hasBegunFinish }) => !hasBegunFinish);
    const spouts = this.tasks.spouts.filter(({ spout, isExhausted }) => spout.name === name && !isExhausted);
    if (bolts.length < this.tasks.tasksOf(name).length || bolts.length + spouts.length === 0) {
      throw new UserError(`${name} has already finished its work`, 1);
    }
    yield* bolts.length > 0 ? reloadBolt(bolts, this.run) : reloadSpout(spouts, this.run);
    this.run.log("info", name, "reloaded");
  }

  private *scaling(name: string, tasks: number): Steps {
    if (this.tasks.tasksOf(name).length === 0) {
      throw new UserError(
        `${name} is a spout, and its tasks have divided their source among them; only bolts can be scaled`,
      );
    }
    yield* scaleBolt(this.tasks, this.run, name, tasks, (on) => {
      this.isHoldingSpouts = on;
    });
    this.run.log("info", name, `now has ${counted(tasks, "task")}`);
  }
}
