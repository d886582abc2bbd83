import type { Log } from "../base/log.ts";
import type { InputKind } from "../model/capabilities.ts";
import type { Task, TaskEvents } from "../model/task.ts";
import type { Component } from "../model/topology.ts";

/** A built-in's options from `with` in the topology file, after they were checked and the defaults were added. */
export type Options = Readonly<Record<string, unknown>>;

/** The declaration of a built-in. Its options are declared only here, and checks, defaults and docs all use them. */
export interface Builtin {
  readonly name: string;
  readonly role: "spout" | "bolt";
  readonly description: string;
  /** What the built-in promises about lost and repeated tuples, in Markdown for docs/builtins.md. */
  readonly guarantee: string;
  readonly options: Readonly<Record<string, BuiltinOption>>;
  /**
   * The fields of the built-in's `default` stream, unless `outputs` renames them. A sink has none. A function here
   * computes the fields from the options as the user wrote them and the names in `outputs`. It returns undefined if it
   * needs `outputs` and the user gave none.
   */
  readonly fields:
    | readonly string[]
    | ((written: Options, named: readonly string[] | undefined) => readonly string[] | undefined);
  readonly maxParallelism: number;
  /**
   * Returns the problems with the options that their declarations cannot express, such as a missing input file. The
   * paths in `options` are absolute.
   */
  check?(options: Options, use?: UseOfBuiltin): readonly OptionProblem[];
  /** Returns the kind of a spout's input. If a spout does not define this method, the kind is `unknown`. */
  input?(options: Options): InputKind | undefined;
  /** Whether a sink writes to the host's standard output. */
  prints?(options: Options): boolean;
  /** Whether a spout would read this file, although no option names it. */
  reads?(options: Options, file: string): boolean;
  start(context: BuiltinContext, events: TaskEvents): Task;
}

export interface BuiltinOption {
  /**
   * The type of the option's value. A `path` is resolved against the topology's folder, and a `duration` becomes
   * milliseconds. A `list` holds texts, and may be written as one text with commas. A `map` holds texts.
   */
  readonly type: "string" | "path" | "boolean" | "integer" | "duration" | "list" | "map";
  /**
   * If true, the option's value is hidden in messages, and the environment variables that the value refers to are not
   * passed to any program.
   */
  readonly secret?: boolean;
  readonly description: string;
  /** The only values that a `string` may have. */
  readonly choices?: readonly string[];
  readonly required?: boolean;
  readonly default?: string | boolean | number;
}

/** What a built-in's `check` method may need to know about the topology, besides the built-in's options. */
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
  /** Whether the run was told to stop. A sink that is waiting for its service should then soon fail its tuples. */
  isStopping(): boolean;
  /**
   * Whether any bolt has used state, in this run or in the run that it resumes. If so, a spout gets its acks only after
   * a checkpoint.
   */
  usesState(): boolean;
  /**
   * Whether a resumed run truncates the files of file sinks to their lengths at its checkpoint. If so, a spout gets its
   * acks only after a checkpoint.
   */
  rewindsFiles(): boolean;
  /** A spout whose input has a known size calls this as it reads. */
  readonly onProgress?: (doneBytes: number, totalBytes: number) => void;
}
