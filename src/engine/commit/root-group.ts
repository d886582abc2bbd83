import type { Roots } from "../tracking/roots.ts";
import type { TreeOwner } from "../tracking/trees.ts";
import { type KeptTuples, tuplesOfRoots } from "./kept-tuples.ts";

/**
 * Roots that passed the gate together, with the tuples that they had there. A rollback sends those tuples again, so the
 * bolts outside do not see the roots twice. Inside, each root has a new tree; tied roots have one tree together.
 */
export class RootGroup implements TreeOwner {
  /** A single `Roots` object, or, for a tie, all its members in order of emission. */
  readonly members: readonly Roots[];
  readonly tuples: readonly KeptTuples[];
  /** For tied roots: the bolts that tied them. */
  readonly tiedBy: readonly string[] | undefined;
  readonly groupLimit: number;
  /** The number of its trees. */
  readonly size: number;
  /** Whether the group passed the gate while no bolt used state. If so, nothing rolls it back. */
  isFinal = false;
  private completed: Uint8Array | undefined;

  constructor(
    members: readonly Roots[],
    tuples: readonly KeptTuples[],
    tiedBy?: readonly string[],
    groupLimit?: number,
  ) {
    this.members = members;
    this.tuples = tuples;
    this.tiedBy = tiedBy;
    this.groupLimit = groupLimit ?? (tiedBy ? 0 : members[0].groupLimit);
    this.size = tiedBy ? 1 : members[0].count;
  }

  get serial(): number {
    return this.members[0].init.serial;
  }

  get rootCount(): number {
    return this.members.reduce((sum, { count }) => sum + count, 0);
  }

  rootAt(index: number): ReturnType<TreeOwner["rootAt"]> {
    return this.members[0].rootAt(index);
  }

  /** The node of each of these tuples, given the nodes of the group's trees. */
  nodesFor({ rows, base, offsets }: KeptTuples, treeNodes: Int32Array): Int32Array {
    const nodes = new Int32Array(rows.count);
    const shift = base - this.serial;
    if (this.tiedBy) return nodes.fill(treeNodes[0]);
    if (!offsets) return nodes.fill(treeNodes[shift]);
    for (let row = 0; row < nodes.length; row++) nodes[row] = treeNodes[shift + offsets[row]];
    return nodes;
  }

  markFinal(): void {
    this.isFinal = true;
  }

  /**
   * Records that the trees from `start` up to `end` are complete. Returns true if this is the first call since the
   * group was made or `takeCompleted` was called.
   */
  markCompleted(start: number, end: number): boolean {
    const isFirst = this.completed === undefined;
    this.completed ??= new Uint8Array(this.size);
    this.completed.fill(1, start, end);
    return isFirst;
  }

  /** Returns the spans of trees that `markCompleted` has recorded, and forgets them. */
  takeCompleted(): [start: number, end: number][] {
    const { completed } = this;
    const spans: [number, number][] = [];
    for (let start = completed?.indexOf(1) ?? -1; completed && start >= 0; ) {
      const gap = completed.indexOf(0, start);
      spans.push([start, gap < 0 ? completed.length : gap]);
      start = gap < 0 ? -1 : completed.indexOf(1, gap);
    }
    this.completed = undefined;
    return spans;
  }

  /**
   * Marks the roots of the trees from `start` up to `end` as successful. Call it only when no rollback can undo their
   * work.
   */
  succeed(start: number, end: number): void {
    if (this.tiedBy) for (const roots of this.members) roots.succeed(0, roots.count);
    else this.members[0].succeed(start, end);
  }

  /** Moves the roots of trees `start` up to `end` into a group of their own. */
  slice(start: number, end: number, groupLimit = this.groupLimit): RootGroup {
    if (end - start === this.size) return new RootGroup(this.members, this.tuples, this.tiedBy, groupLimit);
    const tuples = tuplesOfRoots(this.tuples, this.serial + start, this.serial + end);
    return new RootGroup([this.members[0].takeOut(start, end)], tuples, undefined, groupLimit);
  }
}
