// Finds the one bad root among many that failed together, by sending them again in ever smaller groups.
import type { Trees } from "../tracking/trees.ts";

/** Into how many groups suspected roots are divided: few if the failure is cheap to repeat, many if it costs a restart. */
export const FEW_GROUPS = 4;
export const MANY_GROUPS = 256;

/**
 * How many roots to send in one epoch after a rollback. The number doubles after each saved epoch. After a rollback it
 * shrinks, so that about half of the epochs would have no failure at the failure rate just seen.
 */
export class EpochSize {
  roots = Infinity;

  grow(): void {
    this.roots *= 2;
  }

  shrink(sent: number, failures: number): void {
    this.roots = Math.ceil(sent / Math.max(2, 2 * failures));
  }
}

export interface BatchFilter {
  /** The batch is a group of suspected roots, so the task must have no other tuples while it works on it. */
  readonly isSuspect: boolean;
  admits(node: number): boolean;
}

/** Keeps suspected roots apart in the bolts where they failed together. Other bolts get them in ordinary batches. */
export class Isolation {
  private readonly trees: Trees;
  private readonly bolts = new Set<string>();

  constructor(trees: Trees) {
    this.trees = trees;
  }

  /**
   * Suspects `roots` roots that failed together in these bolts, and returns the group limit for their next try. The limit
   * divides them into `groups` groups, and is at most half of their last limit.
   */
  narrow(bolts: Iterable<string>, roots: number, groups: number, lastLimit: number): number {
    for (const bolt of bolts) this.bolts.add(bolt);
    return Math.max(1, Math.min(Math.ceil(roots / groups), Math.floor((lastLimit || Infinity) / 2)));
  }

  isActiveIn(bolt: string): boolean {
    return this.trees.hasGroupLimits && this.bolts.has(bolt);
  }

  /** Which tuples may be in a batch that starts with this node: only unsuspected ones, or one group of suspected roots. */
  filterFrom(firstNode: number): BatchFilter {
    const { trees } = this;
    if (trees.groupLimit(firstNode) === 0) return { isSuspect: false, admits: (node) => trees.groupLimit(node) === 0 };
    const members = new Set<number>();
    let limit = Infinity;
    const admits = (node: number) => {
      if (members.has(node)) return true;
      const stricter = Math.min(limit, trees.groupLimit(node));
      if (members.size >= stricter) return false;
      limit = stricter;
      members.add(node);
      return true;
    };
    return { isSuspect: true, admits };
  }
}
