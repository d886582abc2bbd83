import type { Log } from "../base/log.ts";
import type { InputKind } from "../model/capabilities.ts";
import type { Task, TaskEvents } from "../model/task.ts";
import type { Component } from "../model/topology.ts";

/** The values of `with`, checked and with their defaults. */
export type Options = Readonly<Record<string, unknown>>;

/** A connector that runs inside the host. Its options are declared here once, for checks, defaults and docs. */
export interface Builtin {
  readonly name: string;
  readonly role: "spout" | "bolt";
  readonly description: string;
  /** What it promises about loss and repeats, in Markdown for docs/builtins.md. */
  readonly guarantee: string;
  readonly options: Readonly<Record<string, BuiltinOption>>;
  /**
   * The fields of the built-in's `default` stream, unless `outputs` renames them. A sink has none. If this is a
   * function, it gets the options as they were written and the names in `outputs`. It returns undefined if it needs
   * `outputs` and the user gave none.
   */
  readonly fields:
    | readonly string[]
    | ((written: Options, named: readonly string[] | undefined) => readonly string[] | undefined);
  readonly maxParallelism: number;
  /**
   * Finds the problems that the option declarations cannot express, such as a missing input file. It gets absolute
   * paths.
   */
  check?(options: Options, use?: UseOfBuiltin): readonly OptionProblem[];
  /** The kind of a spout's input. Without it, the kind is `unknown`. */
  input?(options: Options): InputKind | undefined;
  /** Whether a sink writes to the host's standard output. */
  prints?(options: Options): boolean;
  /** Whether a spout would read this file, although no option names it. */
  reads?(options: Options, file: string): boolean;
  start(context: BuiltinContext, events: TaskEvents): Task;
}

export interface BuiltinOption {
  /**
   * A `path` is resolved against the topology's folder, a `duration` becomes milliseconds, a `list` holds texts and may be
   * written with commas, and a `map` holds texts.
   */
  readonly type: "string" | "path" | "boolean" | "integer" | "duration" | "list" | "map";
  /** A secret option is hidden in messages. The environment variables that it reads are not passed to any program. */
  readonly secret?: boolean;
  readonly description: string;
  /** The only values that a `string` may have. */
  readonly choices?: readonly string[];
  readonly required?: boolean;
  readonly default?: string | boolean | number;
}

/** What `check` may need to know about the topology, besides the options. */
export interface UseOfBuiltin {
  /** The fields of the `default` stream, if `outputs` names them. */
  readonly outputs: readonly string[] | undefined;
  /** The topology has `incremental: true`. */
  readonly isIncremental: boolean;
}

export interface OptionProblem {
  readonly option: string;
  readonly message: string;
}

export interface BuiltinContext {
  readonly component: Component;
  readonly options: Options;
  /** The task's name in logs. */
  readonly label: string;
  /** The folder in which this topology keeps files between runs. It already exists. */
  readonly stateDir: string;
  /**
   * True if this run adds to the results of an earlier run. That is so when it resumes a checkpoint, replays dead
   * letters, or has a source that never repeats its data.
   */
  readonly continuing: boolean;
  /** The task's position among the tasks of its component, counted from 0. */
  readonly index: number;
  /** The state that the task had reported up to the checkpoint from which this run starts. */
  readonly stored: ReadonlyMap<string, string>;
  readonly log: Log;
  readonly topologyName: string;
  /** True if the user asked to start over, with `--fresh`. */
  readonly fresh: boolean;
  /** The run was told to stop, so a sink that is waiting for its service should soon fail what it has. */
  isStopping(): boolean;
  /** Whether a bolt has used state, in this run or the one that it resumes. Acks then come only after a checkpoint. */
  usesState(): boolean;
  /** See `TaskStart.rewindsFiles`. Acks then come only after a checkpoint, as they do with state. */
  rewindsFiles(): boolean;
  /** A spout whose input has a known size calls this as it reads. */
  readonly onProgress?: (doneBytes: number, totalBytes: number) => void;
}
