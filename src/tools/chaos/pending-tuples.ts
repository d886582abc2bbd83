/**
 * A node of a tuple tree: one delivery of a tuple, or the emits that share the same anchors. It is complete when
 * `open`, the number of things that it waits for, reaches zero.
 */
export interface TreeNode {
  open: number;
  onComplete(): void;
}

/** The tuples of one stream with the same values that one reader has yet to process. */
export interface PendingTuples {
  readonly pendingByValues: Map<string, PendingTuples>;
  readonly values: string;
  /** How many of the unprocessed tuples with these values are roots. Each root must be processed separately. */
  roots: number;
  /**
   * The tree nodes that wait for a tuple with these values that is not a root. When one such tuple is processed, all of
   * them stop waiting for it, because a replay emits the same tuple again.
   */
  parents: TreeNode[];
}

/** Gives the entry for these values, and adds an empty one if there is none. */
export function pendingIn(pendingByValues: Map<string, PendingTuples>, values: string): PendingTuples {
  let pending = pendingByValues.get(values);
  if (!pending) {
    pending = { pendingByValues, values, roots: 0, parents: [] };
    pendingByValues.set(values, pending);
  }
  return pending;
}

/**
 * Tree nodes that have become complete, and whose `onComplete` has not been called yet. They are handled in a loop,
 * since recursion over a long path through a cycle would overflow the stack.
 */
const completed: TreeNode[] = [];
let releasing = false;

/** Lowers by one the number of things that a node waits for. If none is left, it calls the node's `onComplete`. */
export function release(node: TreeNode): void {
  if (--node.open === 0) completed.push(node);
  if (releasing) return;
  releasing = true;
  while (completed.length > 0) completed.pop()?.onComplete();
  releasing = false;
}

/**
 * Records that one of the tuples in `pending` has ended properly: it was processed with all its descendants, handed
 * back to its spout, or kept as a dead letter.
 */
export function settleOne(pending: PendingTuples): void {
  const { pendingByValues, values, parents } = pending;
  pending.parents = [];
  pending.roots = Math.max(0, pending.roots - 1);
  if (pending.roots === 0 && pendingByValues.get(values) === pending) pendingByValues.delete(values);
  for (const node of parents) release(node);
}
