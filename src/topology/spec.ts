import type { Program } from "../model/topology.ts";

/**
 * A topology as the user wrote it, in a file or with `TopologyBuilder`, before it is checked and defaults are applied.
 */
export interface TopologySpec extends TopologySettings {
  name?: string;
  spouts?: Record<string, ComponentSpec>;
  bolts?: Record<string, ComponentSpec>;
}

export type Duration = `${number}${"ms" | "s" | "m" | "h" | "d"}`;

interface CommonSettings {
  config?: Readonly<Record<string, unknown>>;
  liveness?: Duration;
  startup?: Duration;
}

interface WireSettings {
  protocol?: Program["protocol"];
  codec?: Program["codec"];
}

interface SpoutSettings {
  max_pending?: number;
  attempts?: number;
}

interface BoltSettings {
  tick?: Duration;
  timeout?: Duration;
  idle_input?: Duration;
  idle_advance?: boolean;
  max_future?: Duration | "none";
  timezone?: string;
}

/** The settings at the top level of a topology, which apply to all of its components. */
export type TopologySettings = CommonSettings & WireSettings & SpoutSettings & BoltSettings & TopKeys;

interface TopKeys {
  checkpoint?: Duration;
  incremental?: boolean;
}

interface SpoutKeys {
  resumes?: boolean;
  after?: readonly string[];
}

interface BoltKeys {
  after_commit?: boolean;
  batch?: { size?: number; wait?: Duration };
  concurrency?: number;
}

interface ProgramKeys extends WireSettings {
  run: string | readonly string[];
  env?: Readonly<Record<string, string>>;
  cwd?: string;
  serializer?: Program["serializer"];
}

interface BuiltinKeys {
  use: string;
  with?: Readonly<Record<string, unknown>>;
}

interface ComponentKeys extends CommonSettings {
  parallelism?: number;
  outputs?: readonly string[] | Readonly<Record<string, readonly string[]>>;
}

type Without<Keys> = { [Key in keyof Keys]?: never };
type ProgramOrBuiltin = (ProgramKeys & Without<BuiltinKeys>) | (BuiltinKeys & Without<ProgramKeys>);

export type SpoutSpec = ComponentKeys & ProgramOrBuiltin & SpoutSettings & SpoutKeys;
export type BoltSpec = ComponentKeys & ProgramOrBuiltin & BoltSettings & BoltKeys & { inputs?: readonly InputSpec[] };

export type InputSpec = { from: string; stream?: string } & (
  | { grouping?: "shuffle" | "local-or-shuffle" | "none" | "all" | "global" | "direct"; fields?: never; module?: never }
  | { grouping: "fields"; fields: readonly string[]; module?: never }
  | { grouping: "partial-key"; fields?: readonly string[]; module?: never }
  | { grouping: "custom"; module: string; fields?: never }
);

/** A spout or bolt whose keys have the right types, but may be missing or may not go together. */
export type ComponentSpec = Partial<
  ComponentKeys & ProgramKeys & BuiltinKeys & SpoutKeys & BoltKeys & TopologySettings
> & {
  inputs?: readonly LooseInputSpec[];
};

export type LooseInputSpec = { [Key in keyof InputSpec]?: InputSpec[Key] };
