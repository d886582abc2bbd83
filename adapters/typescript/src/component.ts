import type { Conf, Context } from "./link.ts";
import type { Runner } from "./runner.ts";
import type { StateClass } from "./state/stored-text.ts";
import type { Emittable } from "./values/value.ts";

export const LOG_LEVELS = ["trace", "debug", "info", "warn", "error"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

/** What `emit` takes: the values in the order of the fields, or by field name. */
export type Row = readonly Emittable[] | { readonly [field: string]: Emittable };

export interface EmitOptions {
  /** One of the component's `outputs`. The default is `default`. */
  readonly stream?: string;
  /** The task that receives the tuple, on a stream with the `direct` grouping. */
  readonly directTask?: number;
}

/** A symbol, so that no name of the user's can clash with it. */
export const RUNNER = Symbol("runner");

/** What spouts and bolts share. Any hook may return a promise, which is awaited before the next hook runs. */
export abstract class Component<Running extends Runner = Runner> {
  [RUNNER]: Running | undefined;
  /** The classes of your own whose instances are kept in `state` or in windows. */
  declare stateClasses?: readonly StateClass[];

  /** Runs once, before any other hook. */
  prepare?(conf: Conf, context: Context): unknown;
  /** Runs once, when the host has closed the pipe. Nobody receives what it emits. */
  close?(): unknown;

  /** Serves the host until it closes the pipe, then ends the process. */
  abstract run(): void;

  /** This task's own data, which the host saves and rolls back. Keys are text, numbers, dates or arrays of them. */
  // biome-ignore lint/suspicious/noExplicitAny: the keys and values are the user's, who can narrow them in a subclass.
  get state(): Map<any, any> {
    const runner = runnerOf(this);
    runner.useState("state");
    return runner.store.map;
  }

  /** False on Storm, where `state` is only in memory and there are no timers. */
  get stateIsSaved(): boolean {
    return runnerOf(this).session.stateIsSaved;
  }

  get conf(): Conf {
    return runnerOf(this).session.conf;
  }

  get context(): Context {
    return runnerOf(this).context;
  }

  log(message: string, level: LogLevel = "info"): void {
    runnerOf(this).log(message, level);
  }

  /** Shows an error in the host's report. It fails no tuple. */
  reportError(error: unknown): void {
    runnerOf(this).reportError(error);
  }

  /** On Storm the metric must be registered on the Java side. */
  metric(name: string, value: Emittable): void {
    runnerOf(this).metric(name, value);
  }
}

export function runnerOf<Running extends Runner>(component: Component<Running>): Running {
  const runner = component[RUNNER];
  if (runner !== undefined) return runner;
  throw new Error(`${component.constructor.name} has not started yet. Call run(), and move set-up code to prepare().`);
}
