import { findBuiltin } from "../builtins/index.ts";
import type { BoltCapabilities, SpoutCapabilities } from "../model/capabilities.ts";
import type { Component } from "../model/topology.ts";

/**
 * Returns what the host may assume about a spout, such as whether its input ends. `resumes` is the spout's setting of
 * that name, with which the user promises that the spout never repeats a tuple.
 */
export function spoutCapabilities(source: Component["source"], resumes: boolean): SpoutCapabilities {
  const declared = source.kind === "builtin" ? findBuiltin("spout", source.name)?.input?.(source.options) : undefined;
  const isSorted = source.kind === "builtin" && source.options.sorted === true;
  return { hasProcesses: source.kind === "program", input: declared ?? (resumes ? "live" : "unknown"), isSorted };
}

export function boltCapabilities(source: Component["source"]): BoltCapabilities {
  if (source.kind === "program") return { hasProcesses: true, isSink: false, prints: false };
  const builtin = findBuiltin("bolt", source.name);
  const isSink = Array.isArray(builtin?.fields) && builtin.fields.length === 0;
  return { hasProcesses: false, isSink, prints: builtin?.prints?.(source.options) ?? false };
}
