export type { Log, LogLevel } from "../base/log.ts";
export { UserError } from "../base/user-error.ts";
export type { ComponentSummary, Summary } from "../model/summary.ts";
export type { CustomGrouping, Topology } from "../model/topology.ts";
export type {
  BoltSpec,
  BuilderOptions,
  Duration,
  InputSpec,
  SpoutSpec,
  TopologySettings,
} from "../topology/builder.ts";
export { TopologyBuilder } from "../topology/builder.ts";
export { type LoadOptions, loadTopology } from "../topology/load.ts";
export { Float } from "../values/float.ts";
export { type RunOptions, runTopology } from "./host.ts";
