import type { Conf, Context } from "./context.ts";
import type { Driver } from "./driver.ts";
import { DRIVER } from "./hooks.ts";
import type { LogLevel } from "./options.ts";
import type { StateClass } from "./state/stored-text.ts";
import type { Emittable } from "./values/value.ts";

/** The base class of spouts and bolts. Any hook may return a promise, which is awaited before the next hook runs. */
export abstract class Component<OwnDriver extends Driver = Driver> {
  [DRIVER]: OwnDriver | undefined;
  /** List your own classes here if you keep their instances in `state` or in windows. */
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
    const driver = driverOf(this);
    driver.useState("state");
    return driver.store.map;
  }

  /**
   * Tells whether the host saves `state`. It is false on Storm, where state is only in memory and there are no timers.
   */
  get stateIsSaved(): boolean {
    return driverOf(this).connection.stateIsSaved;
  }

  get conf(): Conf {
    return driverOf(this).connection.conf;
  }

  get context(): Context {
    return driverOf(this).context;
  }

  log(message: string, level: LogLevel = "info"): void {
    driverOf(this).log(message, level);
  }

  /** Shows an error in the host's report. It fails no tuple. */
  reportError(error: unknown): void {
    driverOf(this).reportError(error);
  }

  /** Reports a metric. On Storm, the metric must be registered on the Java side. */
  metric(name: string, value: Emittable): void {
    driverOf(this).metric(name, value);
  }
}

export function driverOf<OwnDriver extends Driver>(component: Component<OwnDriver>): OwnDriver {
  const driver = component[DRIVER];
  if (driver !== undefined) return driver;
  throw new Error(`${component.constructor.name} has not started yet. Call run(), and move set-up code to prepare().`);
}
