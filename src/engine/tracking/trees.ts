import type { Origin } from "../../model/task.ts";
import type { Rows } from "../../values/rows.ts";

/** The node of tuples that belong to no tree. */
export const UNTRACKED = 0;
/** The node of tuples whose tree has failed and has been forgotten. */
export const ORPHANED = 1;

const FIRST_CAPACITY = 1024;

/** Owns some trees, which it numbers from 0. Usually it is a run of roots, with one tree for each root. */
export interface TreeOwner {
  /**
   * While the host searches for the root that caused a failure: the most roots that a task may get together, if one of
   * them is this owner's. 0 means no limit.
   */
  readonly groupLimit: number;
  /** The values of a tree's root, for display. */
  rootAt(index: number): { readonly origin: Origin; readonly rows: Rows; readonly row: number } | undefined;
}

/** The trees of one owner from `start` up to `end`. */
export interface Span<Owner = TreeOwner> {
  readonly owner: Owner;
  readonly start: number;
  end: number;
}

/** The node of tuples that have several anchors. It counts as one unsettled tuple in each of their trees. */
class Join {
  readonly rootNodes: Int32Array;
  /** The bolts whose emits joined those trees. */
  readonly bolts: readonly string[];

  constructor(rootNodes: Int32Array, bolts: readonly string[]) {
    this.rootNodes = rootNodes;
    this.bolts = bolts;
  }
}

/**
 * Tracks tuple trees. Every tuple carries an integer, its node. A node counts the unsettled tuples of one tree, and the tree
 * is complete when that count reaches zero. A failed tree loses its owner at once, but its node is reused only after its last
 * tuple has settled.
 */
export class Trees {
  private readonly onComplete: (owner: TreeOwner, start: number, end: number) => void;
  private limitedNodes = 0;
  /** Scratch space of `behind`, all zero between calls. A Set of a batch's nodes would cost more than routing the batch. */
  private visited = new Uint8Array(FIRST_CAPACITY);
  private unsettled: Int32Array = new Int32Array(FIRST_CAPACITY);
  private indexes: Int32Array = new Int32Array(FIRST_CAPACITY);
  private limits: Int32Array = new Int32Array(FIRST_CAPACITY);
  private free: Int32Array = new Int32Array(FIRST_CAPACITY);
  private freeCount = 0;
  private readonly owners: (TreeOwner | Join | undefined)[] = [undefined, undefined];

  constructor(onComplete: Trees["onComplete"]) {
    this.onComplete = onComplete;
  }

  /** Whether any node has a group limit. While none has, batches need not be checked for suspected roots. */
  get hasGroupLimits(): boolean {
    return this.limitedNodes > 0;
  }

  /** Starts `count` trees. The caller holds their nodes, and releases them when it has routed the first tuples. */
  open(owner: TreeOwner, count: number): Int32Array {
    const { groupLimit } = owner;
    const nodes = new Int32Array(count);
    for (let index = 0; index < count; index++) nodes[index] = this.allocate(owner, index, groupLimit);
    return nodes;
  }

  /** Returns one node for the tuples that `bolt` anchors to all these nodes. The caller must release it. */
  join(nodes: readonly number[], bolt: string): number {
    const { rootNodes, joins } = this.behind(nodes);
    if (rootNodes.length === 0) return nodes.some((node) => node !== UNTRACKED) ? ORPHANED : UNTRACKED;
    const held = new Int32Array(rootNodes);
    this.hold(held);
    if (held.length === 1) return held[0];
    const bolts = [...new Set([bolt, ...this.joiningBolts(joins)])];
    return this.allocate(new Join(held, bolts), 0, this.hasGroupLimits ? this.strictestLimit(held) : 0);
  }

  /** Counts one more unsettled tuple for each of these nodes. */
  hold(nodes: Int32Array): void {
    const unsettled = this.unsettled;
    for (let index = 0; index < nodes.length; index++) unsettled[nodes[index]]++;
  }

  /** Counts one unsettled tuple less for each of the nodes from `start` up to `end`. */
  release(nodes: Int32Array, start = 0, end = nodes.length): void {
    const { unsettled, indexes } = this;
    // Trees mostly complete in their order, so they are reported in spans.
    let spanOwner: TreeOwner | undefined;
    let spanStart = 0;
    let spanEnd = 0;
    for (let at = start; at < end; at++) {
      const node = nodes[at];
      if (node <= ORPHANED || --unsettled[node] !== 0) continue;
      const owner = this.vacate(node);
      if (owner === undefined) continue;
      if (owner === spanOwner && indexes[node] === spanEnd) spanEnd++;
      else if (owner instanceof Join) this.release(owner.rootNodes);
      else {
        if (spanOwner) this.onComplete(spanOwner, spanStart, spanEnd);
        spanOwner = owner;
        spanStart = indexes[node];
        spanEnd = spanStart + 1;
      }
    }
    if (spanOwner) this.onComplete(spanOwner, spanStart, spanEnd);
  }

  groupLimit(node: number): number {
    return this.limits[node];
  }

  isJoin(node: number): boolean {
    return this.owners[node] instanceof Join;
  }

  /** The owner of a node's tree. It is undefined for a join, an untracked tuple and a failed tree. */
  ownerOf(node: number): TreeOwner | undefined {
    const owner = this.owners[node];
    return owner instanceof Join ? undefined : owner;
  }

  /** The number that the owner has for this node's tree. */
  indexOf(node: number): number {
    return this.indexes[node];
  }

  /**
   * Reads nodes from `start` for as long as they have the same owner and their tree numbers do not decrease. It writes
   * each tree number to the same index of `into`, and returns the index after the last node read.
   */
  readAscending(nodes: Int32Array, start: number, into: Int32Array): number {
    const { owners, indexes } = this;
    let node = nodes[start];
    let index = indexes[node];
    const owner = owners[node];
    let at = start;
    for (; at < nodes.length; at++) {
      if (nodes[at] !== node) {
        node = nodes[at];
        if (owners[node] !== owner || indexes[node] < index) break;
        index = indexes[node];
      }
      into[at] = index;
    }
    return at;
  }

  /** The bolts whose emits joined the trees of these nodes. */
  joiningBolts(nodes: readonly number[]): string[] {
    return [...new Set(nodes.filter((node) => this.isJoin(node)))].flatMap((node) => (this.owners[node] as Join).bolts);
  }

  /** The root nodes of all trees that these nodes belong to, without those that have failed. */
  openRootNodes(nodes: readonly number[]): number[] {
    return this.behind(nodes).rootNodes.filter((node) => this.owners[node] !== undefined);
  }

  /** The trees of a join, or undefined if one of them has failed. */
  joinedTrees(join: number): Span[] | undefined {
    const { rootNodes } = this.owners[join] as Join;
    return rootNodes.some((node) => this.owners[node] === undefined) ? undefined : this.spansOf(rootNodes);
  }

  /** Fails these trees: they lose their owners, so they never complete. Returns which trees they were. */
  detach(rootNodes: readonly number[]): Span[] {
    const spans = this.spansOf(rootNodes);
    for (const node of rootNodes) this.owners[node] = undefined;
    return spans;
  }

  private spansOf(rootNodes: Iterable<number>): Span[] {
    const spans: Span[] = [];
    let last: Span | undefined;
    for (const node of rootNodes) {
      const owner = this.owners[node] as TreeOwner;
      const index = this.indexes[node];
      if (last?.owner === owner && last.end === index) last.end++;
      else {
        last = { owner, start: index, end: index + 1 };
        spans.push(last);
      }
    }
    return spans;
  }

  /**
   * Returns the distinct nodes of the trees that these nodes belong to, with each join replaced by the nodes of its
   * trees. It also returns those joins.
   */
  private behind(nodes: readonly number[]): { rootNodes: number[]; joins: number[] } {
    const { visited } = this;
    const rootNodes: number[] = [];
    const joins: number[] = [];
    for (let at = 0; at < nodes.length; at++) {
      const node = nodes[at];
      if (node <= ORPHANED || visited[node] === 1) continue;
      visited[node] = 1;
      if (!this.isJoin(node)) rootNodes.push(node);
      else {
        joins.push(node);
        this.addUnvisited((this.owners[node] as Join).rootNodes, rootNodes);
      }
    }
    for (let at = 0; at < rootNodes.length; at++) visited[rootNodes[at]] = 0;
    for (const node of joins) visited[node] = 0;
    return { rootNodes, joins };
  }

  /** The smallest group limit among these nodes, or 0 if none has one. */
  private strictestLimit(nodes: Int32Array): number {
    let limit = 0;
    for (const node of nodes) if (this.limits[node] > 0) limit = Math.min(limit || Infinity, this.limits[node]);
    return limit;
  }

  private addUnvisited(nodes: Int32Array, found: number[]): void {
    for (const node of nodes) {
      if (this.visited[node] === 0) found.push(node);
      this.visited[node] = 1;
    }
  }

  private allocate(owner: TreeOwner | Join, index: number, limit: number): number {
    const node = this.freeCount > 0 ? this.free[--this.freeCount] : this.owners.length;
    if (node === this.unsettled.length) this.grow();
    this.owners[node] = owner;
    this.unsettled[node] = 1;
    this.indexes[node] = index;
    if (limit > 0) {
      this.limits[node] = limit;
      this.limitedNodes++;
    }
    return node;
  }

  private vacate(node: number): TreeOwner | Join | undefined {
    const owner = this.owners[node];
    this.owners[node] = undefined;
    this.free[this.freeCount++] = node;
    if (this.limitedNodes > 0 && this.limits[node] > 0) {
      this.limits[node] = 0;
      this.limitedNodes--;
    }
    return owner;
  }

  private grow(): void {
    const doubled = (array: Int32Array) => {
      const larger = new Int32Array(array.length * 2);
      larger.set(array);
      return larger;
    };
    this.unsettled = doubled(this.unsettled);
    this.indexes = doubled(this.indexes);
    this.limits = doubled(this.limits);
    this.free = doubled(this.free);
    this.visited = new Uint8Array(this.free.length);
  }
}
