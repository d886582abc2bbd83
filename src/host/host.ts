import type { Log } from "../base/log.ts";
import { Engine } from "../engine/run/engine.ts";
import { neverRepeats } from "../model/capabilities.ts";
import type { Summary } from "../model/summary.ts";
import type { StartTask } from "../model/task-start.ts";
import type { Topology } from "../model/topology.ts";
import { DiskStore } from "../storage/disk-store.ts";
import { createStateDir, stateDirOf } from "../storage/state-dir.ts";
import { Store } from "../storage/store.ts";
import { claimStateDir } from "./control/control-socket.ts";
import { textLog } from "./log/text-log.ts";
import { Recorder } from "./monitor/recorder.ts";
import type { RunMonitor } from "./monitor/run-monitor.ts";
import { realClock } from "./real-clock.ts";
import { type ReplayResult, replayLetters } from "./replay.ts";
import { taskStarter } from "./task-starter.ts";
import { type WatchOptions, wireWatcher } from "./wire-watch.ts";

export interface RunOptions extends WatchOptions {
  /** Stop the spouts and drain this long after the flow began. */
  readonly forMs?: number;
  /** Stop the spouts and drain when they have had nothing to give for this long. */
  readonly untilIdleMs?: number;
  /** Stops the spouts and drains. */
  readonly signal?: AbortSignal;
  /** Where the run keeps its files. The default is `.polybolt/NAME` in the topology's folder. */
  readonly stateDir?: string;
  /** Start over, setting any checkpoint aside. */
  readonly fresh?: boolean;
  /** Takes the log, which otherwise goes to stderr. */
  readonly log?: Log;
}

export interface HostOptions extends RunOptions {
  /** Start the bolts alone, on these dead letters, or on all if the list is empty. */
  readonly replayOnly?: readonly number[];
  /** Stands between the engine and its tasks. */
  readonly wrapTasks?: (start: StartTask) => StartTask;
  /** The component whose processes get the terminal and a debugger. Nothing times out. */
  readonly debug?: string;
  /** Ask the adapters where their time goes. */
  readonly profile?: boolean;
  /** Called once, as the tasks start. If it throws or rejects, the run fails. */
  readonly onStart?: (monitor: RunMonitor) => void | Promise<void>;
}

export interface Host {
  /** Resolves when the run is over and no child is left. */
  readonly finished: Promise<Summary>;
  /** With `replayOnly`, what became of the letters; it stays pending if the run ends first. */
  readonly replayed: Promise<ReplayResult> | undefined;
  /** Loads it, if nothing has yet. */
  monitor(): Promise<RunMonitor>;
  stop(): void;
  abort(): void;
}

/** Runs a topology to its end. A run that fails resolves too: the summary has its `status` and `error`. */
export async function runTopology(topology: Topology, options: RunOptions = {}): Promise<Summary> {
  return (await startHost(topology, options)).finished;
}

/** Gives the engine its real world: processes, time, storage and the control socket. */
export async function startHost(topology: Topology, options: HostOptions): Promise<Host> {
  const resources = new Resources();
  try {
    return await assembleHost(topology, options, resources);
  } catch (error) {
    await resources.release();
    throw error;
  }
}

/** What a run has opened. It is closed in reverse order, when the run ends or when it cannot start. */
class Resources {
  private readonly closers: (() => void | Promise<void>)[] = [];

  add(close: () => void | Promise<void>): void {
    this.closers.push(close);
  }

  /** A failure to close one resource does not keep the others open. */
  async release(): Promise<void> {
    const close = this.closers.pop();
    if (!close) return;
    try {
      await close();
    } finally {
      await this.release();
    }
  }
}

async function assembleHost(topology: Topology, options: HostOptions, resources: Resources): Promise<Host> {
  const { forMs, untilIdleMs, signal, replayOnly, debug, profile, wrapTasks = (start) => start } = options;
  const recorder = new Recorder(options.log ?? textLog());
  const { log } = recorder;
  const stateDir = stateDirOf(topology, options.stateDir);
  createStateDir(stateDir);
  const store = new DiskStore(topology, stateDir);
  const observerFor = await wireWatcher(options, log, (message) => engine.fail(message));
  const logTuples = await tupleLogger(topology, log);
  const started = deferred<Host>();
  const control = await claimStateDir(stateDir, topology.name, async (client) => {
    const monitor = await (await started.promise).monitor();
    (await import("./control/control-commands.ts")).serveCommands(client, monitor);
  });
  resources.add(() => control.close());
  resources.add(() => store.close());
  await store.start({ fresh: options.fresh ?? false, replayOnly: replayOnly !== undefined, log });
  const lettersToReplay = replayOnly && (await store.deadLetters());
  const continuing =
    replayOnly !== undefined ||
    store.resumed !== undefined ||
    topology.spouts.some(({ capabilities }) => neverRepeats(capabilities));
  const tasks = taskStarter({
    topology,
    stateDir,
    continuing,
    fresh: options.fresh ?? false,
    isStopping: () => engine.stopRequested,
    recorder,
    profile,
    debug,
    observerFor,
  });
  resources.add(() => tasks.stop());

  const { promise: ended, resolve: onEnd } = deferred<Summary>();
  const startTask = logTuples(wrapTasks(tasks.start));
  const startedAt = performance.now();
  const withoutSpouts = replayOnly !== undefined;
  const engine = new Engine({
    topology,
    clock: realClock,
    log,
    startTask,
    store,
    forMs,
    untilIdleMs,
    withoutSpouts,
    debugging: debug !== undefined,
    onEnd,
  });
  resources.add(() => engine.abort());
  const stop = () => engine.stop();
  if (signal?.aborted) stop();
  signal?.addEventListener("abort", stop);
  resources.add(() => signal?.removeEventListener("abort", stop));
  const observed = {
    topology,
    engine,
    recorder,
    startedAt,
    ended,
    isDraining: () => engine.isDraining,
    deadLetters: () => store.deadLetters(),
    hasStore: () => Store.exists(stateDir),
  };
  let monitor: Promise<RunMonitor> | undefined;
  const host: Host = {
    monitor() {
      monitor ??= import("./monitor/run-monitor.ts").then(({ RunMonitor }) => new RunMonitor(observed));
      return monitor;
    },
    replayed:
      replayOnly &&
      lettersToReplay &&
      replayLetters(engine, topology, lettersToReplay, replayOnly, store.resumed !== undefined),
    finished: ended
      .then((summary) => {
        if (summary.status === "completed" && !withoutSpouts) store.retireCheckpoint(log);
        return summary;
      })
      .finally(() => resources.release()),
    stop,
    abort: () => engine.abort(),
  };
  started.resolve(host);
  if (options.onStart) {
    await host
      .monitor()
      .then(options.onStart)
      .catch((error: Error) => engine.fail(error.message));
  }
  return host;
}

async function tupleLogger({ spouts, bolts }: Topology, log: Log): Promise<(start: StartTask) => StartTask> {
  const names = [...spouts, ...bolts].filter(({ config }) => config["topology.debug"] === true).map(({ name }) => name);
  if (names.length === 0) return (start) => start;
  const { loggingTuples } = await import("./log/tuple-log.ts");
  return (start) => loggingTuples(start, new Set(names), log);
}

function deferred<Value>(): { promise: Promise<Value>; resolve(value: Value): void } {
  let resolve!: (value: Value) => void;
  const promise = new Promise<Value>((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}
