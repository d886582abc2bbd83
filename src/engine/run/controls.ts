import { counted } from "../../base/number-text.ts";
import type { Steps } from "../../base/steps.ts";
import { suggest } from "../../base/suggest.ts";
import { UserError } from "../../base/user-error.ts";
import type { Checkpoints } from "../commit/checkpoints.ts";
import type { TraceRequest } from "../tracking/tracer.ts";
import type { Crew } from "./crew.ts";
import { reloadBolt, reloadSpout } from "./reload.ts";
import type { RunContext, Tap } from "./run-context.ts";
import { scaleBolt } from "./scale.ts";
import { type ComponentSnapshot, componentSnapshots, type HeldTuple, heldTuples } from "./snapshot.ts";

const MOST_CHANGES_WAITING = 100;

/** Called once, when a change is over. */
export type Done = (error?: UserError) => void;

/** What can be seen of, and done to, a topology while it runs. Changes are made one at a time, in order. */
export class Controls {
  /** The user has paused the spouts. */
  paused = false;
  /** A change needs the spouts to give nothing for a moment. */
  holdingSpouts = false;
  private readonly run: RunContext;
  private readonly crew: Crew;
  private readonly checkpoints: Checkpoints;
  private readonly changes: { readonly steps: Steps; readonly done: Done }[] = [];
  private closed = false;

  constructor(run: RunContext, crew: Crew, checkpoints: Checkpoints) {
    this.run = run;
    this.crew = crew;
    this.checkpoints = checkpoints;
  }

  get busy(): boolean {
    return this.changes.length > 0;
  }

  snapshot(): ComponentSnapshot[] {
    return componentSnapshots(this.crew, this.run.clock.now());
  }

  held(): HeldTuple[] {
    return heldTuples(this.crew, this.run.trees, this.run.clock.now());
  }

  /** Shows `tap` every run of tuples as it is sent; it must be quick. Returns a function that removes it. */
  tap(tap: Tap): () => void {
    this.run.taps.add(tap);
    return () => this.run.taps.delete(tap);
  }

  trace(request: TraceRequest): () => void {
    return this.run.tracer.follow(request);
  }

  setPaused(paused: boolean): void {
    this.paused = paused;
    this.run.alarm.poke();
  }

  /** Replaces a component's processes with new ones, which load its code afresh. */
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
    this.run.alarm.poke();
  }

  /** The run is ending. */
  close(): void {
    this.closed = true;
    for (const { done } of this.changes.splice(0)) done(new UserError("the run ended first", 1));
  }

  private change(name: string, done: Done, begin: () => Steps): void {
    const component = this.crew.all.find((worker) => worker.component.name === name)?.component;
    if (!component)
      done(new UserError(`the topology has no component ${name}; ${suggest(name, this.crew.counts.keys())}`));
    else if (component.source.kind === "builtin")
      done(new UserError(`${name} is a built-in, which cannot be changed while it runs`));
    else if (this.closed) done(new UserError("the run is ending", 1));
    else if (this.changes.length >= MOST_CHANGES_WAITING)
      done(new UserError(`${MOST_CHANGES_WAITING} changes are waiting already`, 1));
    else this.changes.push({ steps: begin(), done });
    this.run.alarm.poke();
  }

  private *reloading(name: string): Steps {
    const bolts = this.crew.bolts.filter(({ bolt }) => bolt.name === name);
    const spouts = this.crew.spouts.filter(({ spout }) => spout.name === name);
    if (
      bolts.some(({ finishing }) => finishing !== "not yet") ||
      (spouts.length > 0 && spouts.every(({ exhausted }) => exhausted))
    ) {
      throw new UserError(`${name} has already finished its work`, 1);
    }
    if (bolts.length > 0) yield* reloadBolt(bolts, this.run, this.checkpoints);
    else
      yield* reloadSpout(
        spouts.filter(({ exhausted }) => !exhausted),
        this.run,
      );
    this.run.log("info", name, "reloaded");
  }

  private *scaling(name: string, tasks: number): Steps {
    if (!this.crew.bolts.some(({ bolt }) => bolt.name === name)) {
      throw new UserError(
        `${name} is a spout, and its tasks have divided their source among them; only bolts can be scaled`,
      );
    }
    yield* scaleBolt(this.crew, this.run.round, name, tasks, (on) => {
      this.holdingSpouts = on;
    });
    this.run.log("info", name, `now has ${counted(tasks, "task")}`);
  }
}
