import type { BoltCapabilities, SpoutCapabilities } from "./capabilities.ts";

/** A checked topology: defaults are applied, paths are absolute and every name refers to something. */
export interface Topology {
  readonly name: string;
  /** The folder that relative paths started from. */
  readonly dir: string;
  readonly checkpointMs: number;
  /** A completed run keeps its checkpoint, so that the next run reads only new input. */
  readonly incremental: boolean;
  readonly secrets: Secrets;
  /** The spouts, in the order in which they were declared. */
  readonly spouts: readonly Spout[];
  readonly bolts: readonly Bolt[];
}

export interface Secrets {
  /** Environment variables that no program inherits. */
  readonly variables: readonly string[];
  /** The secret values themselves, longest first. */
  readonly texts: readonly string[];
}

export type Component = Spout | Bolt;

interface ComponentBase {
  readonly name: string;
  readonly source: Program | BuiltinUse;
  readonly parallelism: number;
  /** Field names by stream. */
  readonly outputs: ReadonlyMap<string, readonly string[]>;
  /** The topology's `config` overlaid with the component's. Integers beyond 2^53 are bigints, and whole floats are `Float`s. */
  readonly config: Readonly<Record<string, unknown>>;
  readonly livenessMs: number;
  readonly startupMs: number;
}

export interface Spout extends ComponentBase {
  readonly role: "spout";
  readonly capabilities: SpoutCapabilities;
  /** The spouts that must have caught up, with their tuples processed, before this one starts. */
  readonly after: readonly string[];
  readonly maxPending: number | undefined;
  readonly attempts: number;
}

export interface Bolt extends ComponentBase {
  readonly role: "bolt";
  readonly capabilities: BoltCapabilities;
  readonly inputs: readonly Input[];
  readonly tickMs: number | undefined;
  readonly timeoutMs: number;
  /** If true, and the topology uses state, the bolt gets each input tuple only when no rollback can undo that tuple. */
  readonly afterCommit: boolean;
  /** How long an input may be silent before the watermark stops waiting for it. */
  readonly idleInputMs: number;
  /** When all inputs have been silent for `idleInputMs`, event time follows the clock. */
  readonly idleAdvance: boolean;
  /** How far an event time may be ahead of the clock. It may be `Infinity`. */
  readonly maxFutureMs: number;
  /** The IANA name of the zone in which times with no zone are read. */
  readonly timezone: string;
  readonly batch: { readonly size: number | undefined; readonly waitMs: number } | undefined;
  readonly concurrency: number;
  /** The topology's `attempts`, for the roots that this bolt starts from a tick or `finish`. */
  readonly attempts: number;
}

export interface Program {
  readonly kind: "program";
  /** The absolute path of a script, or an argv as the user wrote it. */
  readonly run: string | readonly string[];
  readonly cwd: string;
  /** The topology's folder, if the program is part of one. Its packages and relative paths are looked for there too. */
  readonly topologyDir?: string;
  readonly env: Readonly<Record<string, string>>;
  /** How the handshake and the classic protocol are encoded. */
  readonly serializer: "json" | "msgpack";
  /** With `classic` the host does not offer the batch protocol. */
  readonly protocol: "batch" | "classic";
  /**
   * The codec that the user chose for the batch protocol. With `json`, the host does not offer msgpack. With `msgpack`,
   * the host warns if the program does not support it.
   */
  readonly codec: "json" | "msgpack" | undefined;
}

export interface BuiltinUse {
  readonly kind: "builtin";
  /**
   * Set on a sink if every spout reads finite files. A run that starts over then gives the sink all its results again.
   */
  readonly hasFiniteInput?: boolean;
  readonly name: string;
  readonly options: Readonly<Record<string, unknown>>;
}

export interface Input {
  readonly from: string;
  readonly stream: string;
  readonly grouping: Grouping;
  /** False where the user left the grouping to its default. */
  readonly groupingNamed: boolean;
}

export type Grouping =
  | { readonly type: "shuffle" | "local-or-shuffle" | "none" | "all" | "global" | "direct" }
  | { readonly type: "fields" | "partial-key"; readonly fields: readonly string[] }
  | { readonly type: "custom"; readonly create: CustomGrouping };

/**
 * The default export of a `custom` grouping's module. It is called once per sending task. The function that it returns
 * is called for each tuple, and returns the ids, from `targets`, of any number of tasks that get the tuple.
 */
export type CustomGrouping = (context: {
  readonly component: string;
  readonly task: number;
  readonly stream: string;
  readonly fields: readonly string[];
  readonly targets: readonly number[];
}) => (values: unknown[]) => number | readonly number[];
