import type { Bolt, Topology } from "./topology.ts";

/** The shape of a topology: who feeds whom, which edges close a cycle, and the order in which bolts finish. */
export class Graph {
  /**
   * The bolts, sorted so that each comes after all that feed it. The bolts of a cycle are in the order of the topology
   * file.
   */
  readonly order: readonly Bolt[];
  private readonly ancestors = new Map<string, Set<string>>();
  private readonly closing = new Map<string, Set<string>>();

  constructor(topology: Topology) {
    const bolts = new Map(topology.bolts.map((bolt) => [bolt.name, bolt]));
    for (const bolt of topology.bolts) {
      const found = new Set(bolt.inputs.map((input) => input.from));
      for (const name of found) for (const input of bolts.get(name)?.inputs ?? []) found.add(input.from);
      this.ancestors.set(bolt.name, found);
    }
    this.order = this.finishOrder(topology.bolts);
    this.findClosingEdges(topology);
  }

  /** Whether tuples can get from one component to the other. */
  feeds(from: string, to: string): boolean {
    return this.ancestors.get(to)?.has(from) ?? false;
  }

  /**
   * Whether the bolt may get only tuples that no rollback can undo. That is so for a sink, an `after_commit` bolt, and
   * any bolt that one of those feeds.
   */
  isAfterCommit(bolt: Bolt): boolean {
    return this.order.some(
      (other) =>
        (other === bolt || this.feeds(other.name, bolt.name)) && (other.afterCommit || other.capabilities.isSink),
    );
  }

  closesCycle(from: string, to: string): boolean {
    return this.closing.get(from)?.has(to) ?? false;
  }

  private finishOrder(bolts: readonly Bolt[]): Bolt[] {
    const left = new Set(bolts);
    const waitsFor = (bolt: Bolt, other: Bolt) =>
      this.feeds(other.name, bolt.name) && !this.feeds(bolt.name, other.name);
    const order: Bolt[] = [];
    while (left.size > 0) {
      const next = [...left].find((bolt) => ![...left].some((other) => waitsFor(bolt, other))) as Bolt;
      left.delete(next);
      order.push(next);
    }
    return order;
  }

  private findClosingEdges({ spouts, bolts }: Topology): void {
    const path = new Set<string>();
    const visit = (name: string) => {
      if (this.closing.has(name)) return;
      const closing = new Set<string>();
      this.closing.set(name, closing);
      path.add(name);
      for (const bolt of bolts) {
        if (!bolt.inputs.some((input) => input.from === name)) continue;
        if (path.has(bolt.name)) closing.add(bolt.name);
        else visit(bolt.name);
      }
      path.delete(name);
    };
    for (const { name } of [...spouts, ...bolts]) visit(name);
  }
}
