import { neverRepeats, readsFiniteFiles } from "../model/capabilities.ts";
import { Graph } from "../model/graph.ts";
import { forgetfulBolts, type Progress } from "../model/run-store.ts";
import type { Bolt, Component, Spout, Topology } from "../model/topology.ts";
import { type RootRecord, whyNoPlace } from "./root-records.ts";

/** The settings of each component that decide which of its tasks holds which part of its state. */
export type Shape = readonly {
  readonly name: string;
  readonly role: Component["role"];
  readonly tasks: number;
  readonly routing: string;
}[];

export type Plan =
  | { readonly action: "resume" }
  | { readonly action: "start-over"; readonly reason: string }
  | { readonly action: "refuse"; readonly reason: string };

export function shapeOf({ spouts, bolts }: Topology, scaled: Progress["tasks"] = {}): Shape {
  return [...spouts, ...bolts].map((component) => {
    const { name, role, parallelism } = component;
    const tasks = Object.hasOwn(scaled, name) ? scaled[name] : parallelism;
    return { name, role, tasks, routing: component.role === "bolt" && tasks > 1 ? routingOf(component) : "" };
  });
}

/**
 * Decides whether a run resumes from a checkpoint, starts over, or refuses to start. The choice must never lead to a
 * partial result, and must never destroy state.
 */
export function planFor(topology: Topology, progress: Progress, shape = shapeOf(topology)): Plan {
  const stuck = topology.spouts.filter((spout) => startsOver(spout, progress));
  if (stuck.length === topology.spouts.length)
    return { action: "start-over", reason: "no spout keeps its position in state" };
  if (progress.completed && !topology.incremental)
    return { action: "start-over", reason: "the last run completed, and the topology is not incremental" };
  if (readsFiniteFiles(topology.spouts) && !topology.incremental) {
    const added = topology.bolts.find((bolt) => !shape.some(({ name }) => name === bolt.name));
    if (added) {
      return { action: "start-over", reason: `${added.name} is new, and would miss the first part of the input` };
    }
    const [forgetful] = forgetfulBolts(progress);
    if (forgetful) return { action: "start-over", reason: `${forgetful} defines finish but keeps nothing in state` };
    if (topology.bolts.some((bolt) => bolt.capabilities.prints && progress.worked.includes(bolt.name))) {
      return { action: "start-over", reason: "the earlier run had already printed part of its answer" };
    }
  }
  const names = stuck
    .map(({ name }) => name)
    .filter((name) => !progress.silent?.includes(name))
    .join(", ");
  if (names === "" || !progress.transactional) return { action: "resume" };
  return {
    action: "refuse",
    reason: `${names} would start over while the other spouts carry on, and state would count its tuples twice. Keep its position in state, or set "resumes: true" on it if it never repeats itself`,
  };
}

/**
 * Returns the names of the components that will emit their roots again in this run: each spout that starts over, and
 * each bolt whose upstream spouts all start over.
 */
export function repeatedSources(topology: Topology, resumed: Progress | undefined): Set<string> {
  const graph = new Graph(topology);
  const carryingOn = topology.spouts.filter((spout) => !startsOver(spout, resumed));
  const names = [...topology.spouts, ...topology.bolts].map(({ name }) => name);
  return new Set(
    names.filter((name) => !carryingOn.some((spout) => spout.name === name || graph.feeds(spout.name, name))),
  );
}

/** Returns the reason why the current topology cannot resume from a checkpoint, or undefined if it can. */
export function whyNoFit(
  topology: Topology,
  stored: { progress: Progress; shape: Shape; carried: readonly RootRecord[] },
): string | undefined {
  const now = shapeOf(topology);
  for (const before of stored.shape.filter(({ name }) => stored.progress.stateful.includes(name))) {
    const { name } = before;
    const after = now.find((component) => component.name === name && component.role === before.role);
    if (!after) return `it holds state of the ${before.role} ${name}, which the topology no longer has`;
    if (after.tasks !== before.tasks)
      return `the state of ${name} is divided for parallelism ${before.tasks}, not ${after.tasks}. Set "parallelism: ${before.tasks}"`;
    if (after.routing !== before.routing) {
      return `the state of ${name} is divided by ${before.routing}, not by ${after.routing}. Set that back`;
    }
  }
  const homeless = stored.carried.map((root) => whyNoPlace(root, topology)).find(Boolean);
  return homeless && `it holds roots that are still to be retried, but ${homeless}`;
}

function routingOf({ inputs }: Bolt): string {
  const groupings = inputs.map(({ grouping }) =>
    "fields" in grouping ? `${grouping.type} [${grouping.fields.join(", ")}]` : grouping.type,
  );
  return [...new Set(groupings)].sort().join(" and ");
}

function startsOver(spout: Spout, resumed: Progress | undefined): boolean {
  return !neverRepeats(spout.capabilities) && !resumed?.stateful.includes(spout.name);
}
