import { getOrCreate } from "../../base/maps.ts";
import type { Graph } from "../../model/graph.ts";
import type { Bolt } from "../../model/topology.ts";
import type { Edge } from "../routing/edge.ts";
import type { Route } from "../routing/output-stream.ts";

/**
 * Where a component stands.
 *
 * - `outside`: it runs as on Storm. It is never paused or rolled back. Spouts are always here.
 * - `inside`: it uses state, or a bolt that uses state feeds it. A rollback sends it its tuples again.
 * - `output`: it gets only tuples that no rollback can undo. File sinks are here. Once any bolt uses state, so are all
 *   other sinks, the `after_commit` bolts, and the bolts that those feed.
 */
export type Zone = "outside" | "inside" | "output";

/** A route from outside, divided at the gate. */
export interface DividedRoute {
  /** The edges to bolts that are outside. */
  readonly open: readonly Edge[];
  /** The part of the route that leads to protected bolts, or undefined if no edge does. */
  readonly gated: Route | undefined;
}

/** The bolts that are not `outside`. The protected part only grows: it does so when a bolt first uses state. */
export class ProtectedPart {
  /** Some bolt has used state, in this run or in one that it resumes. */
  hasState = false;
  private readonly graph: Graph;
  private readonly zones = new Map<string, Zone>();
  private divided = new Map<Route, DividedRoute>();
  private readonly untraceable = new Set<string>();

  constructor(graph: Graph) {
    this.graph = graph;
  }

  get isEmpty(): boolean {
    return this.zones.size === 0;
  }

  /** Whether the gate may get tuples whose cause the host cannot tell. See `markUntraceable`. */
  get hasUntraceableInput(): boolean {
    return [...this.untraceable].some((name) => this.isOutside(name) && this.feeds(name));
  }

  zoneOf(component: string): Zone {
    return this.zones.get(component) ?? "outside";
  }

  isOutside(component: string): boolean {
    return !this.zones.has(component);
  }

  isGated(sender: string, { reader }: Edge): boolean {
    return this.zones.has(reader.bolt.name) && !this.zones.has(sender);
  }

  /** Whether roots on this route are output, which goes straight to its bolts and which no rollback undoes. */
  isOutput({ stream, edges, isAssigned }: Route): boolean {
    return this.zoneOf(isAssigned ? edges[0].reader.bolt.name : stream.origin.component) === "output";
  }

  /** Whether tuples from this component can reach a protected bolt, or with `zone` a bolt in that zone. */
  feeds(component: string, zone?: Zone): boolean {
    for (const [bolt, its] of this.zones) if ((zone ?? its) === its && this.graph.feeds(component, bolt)) return true;
    return false;
  }

  isUntraceable(component: string): boolean {
    return this.untraceable.has(component);
  }

  /** Records that the component has emitted a tuple which is not in the trees of the tuples that caused it. */
  markUntraceable(component: string): void {
    this.untraceable.add(component);
  }

  divide(route: Route): DividedRoute {
    return getOrCreate(this.divided, route, () => {
      const open = route.edges.filter(({ reader }) => this.isOutside(reader.bolt.name));
      const edges = route.edges.filter((edge) => !open.includes(edge));
      return { open, gated: edges.length === 0 ? undefined : open.length === 0 ? route : { ...route, edges } };
    });
  }

  /** Puts a file sink into the `output` zone. Returns the bolts that this call has added to the protected part. */
  addFileSink(bolt: string): string[] {
    return this.add((other) => (other.name === bolt ? "output" : undefined));
  }

  /**
   * Protects these stateful bolts, the bolts that they feed, and all sinks and `after_commit` bolts with the bolts that
   * those feed. Returns the bolts that this call has added to the protected part.
   */
  addStatefulBolts(names: readonly string[]): string[] {
    this.hasState = true;
    return this.add((bolt) => {
      if (this.graph.isAfterCommit(bolt)) return "output";
      return names.some((name) => name === bolt.name || this.graph.feeds(name, bolt.name)) ? "inside" : undefined;
    });
  }

  private add(zoneFor: (bolt: Bolt) => Zone | undefined): string[] {
    const added: string[] = [];
    for (const bolt of this.graph.order) {
      const zone = this.isOutside(bolt.name) ? zoneFor(bolt) : undefined;
      if (!zone) continue;
      this.zones.set(bolt.name, zone);
      added.push(bolt.name);
    }
    this.divided = new Map();
    return added;
  }
}
