import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { causeOf } from "../base/cause-of.ts";
import { UserError } from "../base/user-error.ts";
import type { Builtin } from "../builtins/builtin.ts";
import { findBuiltin } from "../builtins/index.ts";
import type { Task, TaskEvents } from "../model/task.ts";
import type { StartTask, TaskIdentity } from "../model/task-start.ts";
import type { Topology } from "../model/topology.ts";
import { startProgramTask } from "../subprocess/process/program-task.ts";
import { Reaper } from "../subprocess/process/reaper.ts";
import type { WireObserver } from "../subprocess/wire/observer.ts";
import { hideSecrets } from "../topology/secrets.ts";
import { withSecretsHidden } from "./hide-secrets.ts";
import type { Recorder } from "./monitor/recorder.ts";

export interface StarterOptions {
  readonly topology: Topology;
  readonly stateDir: string;
  readonly continuing: boolean;
  readonly fresh: boolean;
  isStopping(): boolean;
  readonly recorder: Recorder;
  readonly profile: boolean | undefined;
  /** The component to debug. */
  readonly debug: string | undefined;
  observerFor(identity: TaskIdentity): WireObserver | undefined;
}

/**
 * Returns `start`, which starts a task: a built-in inside the host, or a program as a child process. One `Reaper`
 * watches all the child processes. `stop` makes it kill those that are still running.
 */
export function taskStarter(options: StarterOptions): { start: StartTask; stop(): Promise<void> } {
  const { topology, stateDir, continuing, recorder, profile } = options;
  const { log } = recorder;
  const pidDir = makePidDir();
  const reaper = new Reaper(pidDir);
  const startTask: StartTask = (identity, events) => {
    const { component, label, index } = identity;
    const { source } = component;
    if (source.kind === "program") {
      const observer = options.observerFor(identity);
      const debug = component.name === options.debug;
      const onMetric = (name: string, value: number) => recorder.metric(component.name, name, value);
      const settings = { ...identity, topology, pidDir, reaper, log, observer, profile, debug, onMetric };
      const task = startProgramTask(settings, events);
      recorder.started(component.name, task);
      return task;
    }
    const builtin = findBuiltin(component.role, source.name) as Builtin;
    const hide = (text: string) => hideSecrets(text, topology.secrets);
    return builtin.start(
      {
        component,
        options: source.options,
        label,
        index,
        stored: new Map(identity.stored()),
        stateDir,
        continuing,
        topologyName: topology.name,
        fresh: options.fresh,
        isStopping: options.isStopping,
        usesState: identity.usesState,
        rewindsFiles: identity.rewindsFiles,
        log: (level, source, message) => log(level, source, hide(message)),
        onProgress: (done, total) => recorder.inputProgress(component.name, index, { done, total }),
      },
      withSecretsHidden(events, hide),
    );
  };
  return {
    start(identity, events) {
      try {
        return startTask(identity, events);
      } catch (error) {
        return failedTask(events, `could not be started: ${causeOf(error)}`);
      }
    },
    stop: () => reaper.stop(),
  };
}

function makePidDir(): string {
  try {
    return mkdtempSync(join(tmpdir(), "polybolt-pids-"));
  } catch (error) {
    throw new UserError(`cannot make a folder in ${tmpdir()}: ${causeOf(error)}. Set TMPDIR to a folder of yours.`, 1);
  }
}

/** A task that only reports why it could not start, so that the run fails and closes in the usual way. */
function failedTask(events: TaskEvents, description: string): Task {
  setImmediate(() => events.ended({ kind: "fatal", description, details: "" }));
  const ignore = () => {};
  return { send: ignore, throttle: ignore, interrupt: ignore, kill: ignore, close: ignore };
}
