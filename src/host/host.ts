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
  /** This long after tuples began to flow, the run stops its spouts, finishes the tuples in flight, and ends. */
  readonly forMs?: number;
  /** When no spout has emitted for this long, the run stops its spouts, finishes the tuples in flight, and ends. */
  readonly untilIdleMs?: number;
  /** When this signal is aborted, the run stops its spouts, finishes the tuples in flight, and ends. */
  readonly signal?: AbortSignal;
  /** Where the run keeps its files. The default is `.polybolt/NAME` in the topology's folder. */
  readonly stateDir?: string;
  /** Start over, setting any checkpoint aside. */
  readonly fresh?: boolean;
  /** Receives the run's log entries. By default they go to stderr. */
  readonly log?: Log;
}

export interface HostOptions extends RunOptions {
  /** If set, the run starts no spouts, and only replays the dead letters with these ids. An empty list means all. */
  readonly replayOnly?: readonly number[];
  /** Wraps the function that starts tasks, so that the caller can observe or change their requests and events. */
  readonly wrapTasks?: (start: StartTask) => StartTask;
  /** The name of the component whose processes get the terminal and a debugger. If it is set, nothing times out. */
  readonly debug?: string;
  /** If true, the adapters are asked to report how much time they spend in the user's code and in the codec. */
  readonly profile?: boolean;
  /** Called once, as the tasks start. If it throws or rejects, the run fails. */
  readonly onStart?: (monitor: RunMonitor) => void | Promise<void>;
}

export interface Host {
  /** Resolves when the run is over and all its child processes have ended. */
  readonly finished: Promise<Summary>;
  /** With the option `replayOnly`, resolves to the result of the replay. It never resolves if the run ends first. */
  readonly replayed: Promise<ReplayResult> | undefined;
  /** Returns the run's monitor. The monitor's code is loaded at the first call. */
  monitor(): Promise<RunMonitor>;
  stop(): void;
  abort(): void;
}

/** Runs a topology to its end. A run that fails resolves too: the summary has its `status` and `error`. */
export async function runTopology(topology: Topology, options: RunOptions = {}): Promise<Summary> {
  return (await startHost(topology, options)).finished;
}

/** Starts a run. It creates the engine, and gives it real processes, a clock, storage and the control socket. */
export async function startHost(topology: Topology, options: HostOptions): Promise<Host> {
  const resources = new Resources();
  try {
    return await assembleHost(topology, options, resources);
  } catch (error) {
    await resources.release();
    throw error;
  }
}

/** The things that a run has opened. They are closed in reverse order, when the run ends or when it cannot start. */
class Resources {
  private readonly closers: (() => void | Promise<void>)[] = [];

  add(close: () => void | Promise<void>): void {
    this.closers.push(close);
  }

  /** Closes all resources, the newest first. If closing one of them fails, the others are still closed. */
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
