import type { Conf, Context } from "./context.ts";
import type { ComponentHooks } from "./hooks.ts";
import { type EmitOptions, LOG_LEVELS, type LogLevel } from "./options.ts";
import type { Outbox, Route } from "./outbox.ts";
import { Outputs } from "./outputs.ts";
import { StateStore } from "./state/state-store.ts";
import { traceback } from "./traceback.ts";
import { snapshot, Unsendable } from "./values/snapshot.ts";

/** Holds the settings that the handshake agreed on, and the functions that a driver uses to reach the host. */
export interface Connection {
  readonly conf: Conf;
  readonly context: Context;
  /** This is true if the host saves the component's state in checkpoints. */
  readonly stateIsSaved: boolean;
  /** This is true if the protocol feature `event-time` is in force. */
  readonly hasEventTimeFeature: boolean;
  /** The IANA name of the zone in which a time with no zone is read. The default is UTC. */
  readonly timezone: string | undefined;
  readonly sendsMetrics: boolean;
  readonly concurrency: number;
  /** Returns the time of the wall clock, in seconds. */
  readonly now: () => number;
  readonly write: (bytes: Uint8Array) => void;
  /** Resolves to the host's reply to the emit that has just asked for task ids. */
  readonly taskIds: () => Promise<number[]>;
}

/**
 * A driver runs a component's hooks. This base class has the parts that spouts and bolts share under both protocols.
 */
export abstract class Driver {
  readonly connection: Connection;
  readonly context: Context;
  readonly store: StateStore;
  /** This is called when the component first uses state, but only if the host saves state. */
  onFirstUseOfState: (() => void) | undefined;
  protected usesState = false;
  protected readonly outbox: Outbox;
  protected readonly outputs: Outputs;
  readonly #component: ComponentHooks;
  #flushScheduled = false;

  constructor(component: ComponentHooks, connection: Connection, outbox: Outbox) {
    this.connection = connection;
    this.context = connection.context;
    this.store = new StateStore(component, component.stateClasses ?? [], connection.stateIsSaved);
    this.outbox = outbox;
    this.outputs = new Outputs(connection.context, outbox.dialect);
    this.#component = component;
  }

  /** Runs a hook, and returns its traceback if it throws. */
  abstract runHook(hook: () => unknown): Promise<string | undefined>;

  async prepare(): Promise<string | undefined> {
    if (Object.hasOwn(this.#component, "state")) {
      return `"${this.context.componentid}" has a field named state, which hides the saved one. Rename or remove it.`;
    }
    this.store.callerMayKeep = true;
    const error = await this.runHook(() => this.#component.prepare?.(this.connection.conf, this.context));
    this.store.callerMayKeep = false;
    return error;
  }

  /**
   * Marks the component as stateful, or throws if it may not use state. Call it before any use of the store. `feature`
   * is the word, such as "timers", that the error message uses for what the component tried to use.
   */
  useState(feature: string): void {
    if (this.usesState) return;
    if (this.connection.concurrency > 1) {
      const advice = "Remove concurrency, or move the slow calls to a bolt of their own.";
      throw new Error(`"${this.context.componentid}" cannot use ${feature} together with concurrency. ${advice}`);
    }
    if (!this.connection.stateIsSaved && this.connection.conf["polybolt.state"] === false) {
      const advice = "Keep the data in a database, or set polybolt.state to true in the config if it may be lost.";
      throw new Error(`This host cannot save \`state\`. ${advice}`);
    }
    this.usesState = true;
    if (this.connection.stateIsSaved) this.onFirstUseOfState?.();
  }

  /** Returns the keys of a batch `sync` answer that spouts and bolts have in common. */
  syncKeys(error: string | undefined): object {
    return {
      ...(error !== undefined && { error }),
      ...(this.usesState && !this.connection.stateIsSaved && { stateful: true }),
    };
  }

  log(message: string, level: LogLevel): void {
    const number = LOG_LEVELS.indexOf(level);
    if (number < 0) throw new RangeError(`Unknown log level "${level}". Use one of: ${LOG_LEVELS.join(", ")}.`);
    this.outbox.send({ command: "log", msg: String(message).toWellFormed(), level: number });
  }

  reportError(error: unknown): void {
    this.outbox.send({ command: "error", msg: typeof error === "string" ? error.toWellFormed() : traceback(error) });
  }

  metric(name: string, value: unknown): void {
    try {
      const params = snapshot(value, this.outbox.dialect, 0);
      if (this.connection.sendsMetrics) this.outbox.send({ command: "metrics", name, params });
    } catch (error) {
      throw error instanceof Unsendable ? new TypeError(`The metric "${name}" cannot hold ${error.message}.`) : error;
    }
  }

  /** Resolves to the tasks that received the tuple that was just emitted. */
  taskIds(options: EmitOptions | undefined): Promise<number[]> {
    this.outbox.flush();
    return options?.directTask === undefined ? this.connection.taskIds() : Promise.resolve([options.directTask]);
  }

  protected route(values: readonly unknown[], options: EmitOptions | undefined, needTaskIds: boolean): Route {
    const route = this.outputs.route(values, options);
    return needTaskIds && route.task === undefined ? { ...route, needTaskIds } : route;
  }

  /**
   * Sends the outbox on the next turn of the event loop. Use it for output that may be made between requests. Such
   * output would otherwise wait until the answer to the next request.
   */
  flushSoon(): void {
    if (this.#flushScheduled) return;
    this.#flushScheduled = true;
    setImmediate(() => {
      this.#flushScheduled = false;
      this.outbox.flush();
    });
  }
}
