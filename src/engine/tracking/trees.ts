import type { Health } from "../failure/health.ts";
import { Roots } from "./roots.ts";

/** The node of tuples that belong to no tree. */
export const UNTRACKED = 0;
/** The node of tuples whose tree has already failed, and is no longer known. */
export const ORPHANED = 1;

/** A view of a small array costs far more than the array did, so the whole of one is not given a view. */
export function sliceNodes(nodes: Int32Array, start: number, end: number): Int32Array {
  return end - start === nodes.length ? nodes : nodes.subarray(start, end);
}

/** The node of tuples that belong to several trees. It counts as one tuple in each. */
interface Join {
  readonly rootNodes: Int32Array;
  /** The bolts whose emits tied those trees together. */
  readonly makers: readonly Health[];
}

/** Roots `start` up to `end` of one run. */
export interface RootSpan {
  readonly roots: Roots;
  readonly start: number;
  end: number;
}

/**
 * Tuple trees. Every tuple carries a node number, and a node counts its unsettled tuples: at zero its root is fully
 * processed. A failed root leaves its node at once, but the number is reused only when the last tuple has settled.
 */
export class Trees {
  /** How many nodes have a group limit. While there are none, nobody needs to look. */
  limited = 0;
  onProcessed = (roots: Roots, start: number, count: number): void => roots.succeed(start, count);
  private touched = new Uint8Array(1024);
  /** All zero between calls; a Set of a whole batch's nodes would cost more than routing it. */
  private met = new Uint8Array(1024);
  private unsettled: Int32Array = new Int32Array(1024);
  private indexes: Int32Array = new Int32Array(1024);
  private limits: Int32Array = new Int32Array(1024);
  private free: Int32Array = new Int32Array(1024);
  private freeCount = 0;
  private readonly owners: (Roots | Join | undefined)[] = [undefined, undefined];

  /** A node for each root. The caller holds them, and releases them when it has routed the tuples. */
  open(roots: Roots): Int32Array {
    const nodes = new Int32Array(roots.init.rows.count);
    for (let index = 0; index < nodes.length; index++) nodes[index] = this.allocate(roots, index, roots.groupLimit);
    return nodes;
  }

  /** One node for tuples anchored to all of these. The caller holds it. */
  join(nodes: readonly number[], maker: Health): number {
    const { rootNodes, joins } = this.behind(nodes);
    if (rootNodes.length === 0) return nodes.some((node) => node !== UNTRACKED) ? ORPHANED : UNTRACKED;
    const held = new Int32Array(rootNodes);
    this.hold(held);
    if (held.length === 1) return held[0];
    const makers = [...new Set([maker, ...this.makers(joins)])];
    return this.allocate({ rootNodes: held, makers }, 0, this.limited > 0 ? this.strictestLimit(held) : 0);
  }

  hold(nodes: Int32Array): void {
    const unsettled = this.unsettled;
    for (let index = 0; index < nodes.length; index++) unsettled[nodes[index]]++;
  }

  /** Lets go of one tuple of each of the nodes from `start` up to `end`. */
  release(nodes: Int32Array, start = 0, end = nodes.length): void {
    const { unsettled, indexes } = this;
    // Roots mostly complete in their order, so they are reported in runs.
    let run: Roots | undefined;
    let runStart = 0;
    let runEnd = 0;
    for (let at = start; at < end; at++) {
      const node = nodes[at];
      if (node <= ORPHANED || --unsettled[node] !== 0) continue;
      const owner = this.vacate(node);
      if (owner === undefined) continue;
      if (owner === run && indexes[node] === runEnd) runEnd++;
      else if (owner instanceof Roots) {
        if (run) this.onProcessed(run, runStart, runEnd - runStart);
        run = owner;
        runStart = indexes[node];
        runEnd = runStart + 1;
      } else this.release(owner.rootNodes);
    }
    if (run) this.onProcessed(run, runStart, runEnd - runStart);
  }

  /** Notes that these tuples have reached something that only a rollback can undo. */
  touch(nodes: ArrayLike<number>): void {
    const touched = this.touched;
    for (let index = 0; index < nodes.length; index++) {
      const node = nodes[index];
      if (touched[node] === 1) continue;
      touched[node] = 1;
      if (this.isJoin(node)) this.touch((this.owners[node] as Join).rootNodes);
    }
  }

  untouch(node: number): void {
    this.touched[node] = 0;
  }

  isTouched(node: number): boolean {
    return this.touched[node] === 1;
  }

  groupLimit(node: number): number {
    return this.limits[node];
  }

  isJoin(node: number): boolean {
    const owner = this.owners[node];
    return owner !== undefined && !(owner instanceof Roots);
  }

  /** The bolts that tied these nodes' trees together. */
  makers(nodes: readonly number[]): Health[] {
    return [...new Set(nodes.filter((node) => this.isJoin(node)))].flatMap(
      (node) => (this.owners[node] as Join).makers,
    );
  }

  /** The nodes of the roots of these nodes' trees that have no outcome yet. */
  openRoots(nodes: readonly number[]): number[] {
    return this.behind(nodes).rootNodes.filter((node) => this.owners[node] !== undefined);
  }

  /** The nodes of failed roots whose other tuples are still under way. */
  failedRoots(): number[] {
    return [...this.owners.keys()].filter((node) => node > ORPHANED && !this.owners[node] && this.unsettled[node] > 0);
  }

  rootsAt(rootNode: number): Roots {
    return this.owners[rootNode] as Roots;
  }

  /** Takes the roots out of their trees, which thereby fail. */
  detach(rootNodes: readonly number[]): RootSpan[] {
    const spans = this.spansOf(rootNodes);
    for (const node of rootNodes) this.owners[node] = undefined;
    return spans;
  }

  spansOf(rootNodes: readonly number[]): RootSpan[] {
    const spans: RootSpan[] = [];
    for (const node of rootNodes) {
      const roots = this.rootsAt(node);
      const index = this.indexes[node];
      const last = spans.at(-1);
      if (last?.roots === roots && last.end === index) last.end++;
      else spans.push({ roots, start: index, end: index + 1 });
    }
    return spans;
  }

  /** The distinct roots' nodes behind these, and the joins on the way to them. */
  private behind(nodes: readonly number[]): { rootNodes: number[]; joins: number[] } {
    const { met } = this;
    const rootNodes: number[] = [];
    const joins: number[] = [];
    for (let at = 0; at < nodes.length; at++) {
      const node = nodes[at];
      if (node <= ORPHANED || met[node] === 1) continue;
      met[node] = 1;
      if (!this.isJoin(node)) rootNodes.push(node);
      else {
        joins.push(node);
        this.addUnmet((this.owners[node] as Join).rootNodes, rootNodes);
      }
    }
    for (let at = 0; at < rootNodes.length; at++) met[rootNodes[at]] = 0;
    for (const node of joins) met[node] = 0;
    return { rootNodes, joins };
  }

  /** 0 if none of them has a limit. */
  private strictestLimit(nodes: Int32Array): number {
    let limit = 0;
    for (const node of nodes) if (this.limits[node] > 0) limit = Math.min(limit || Infinity, this.limits[node]);
    return limit;
  }

  private addUnmet(nodes: Int32Array, found: number[]): void {
    for (const node of nodes) {
      if (this.met[node] === 0) found.push(node);
      this.met[node] = 1;
    }
  }

  private allocate(owner: Roots | Join, index: number, limit: number): number {
    const node = this.freeCount > 0 ? this.free[--this.freeCount] : this.owners.length;
    if (node === this.unsettled.length) this.grow();
    this.owners[node] = owner;
    this.unsettled[node] = 1;
    this.indexes[node] = index;
    this.touched[node] = 0;
    if (limit > 0) {
      this.limits[node] = limit;
      this.limited++;
    }
    return node;
  }

  private vacate(node: number): Roots | Join | undefined {
    const owner = this.owners[node];
    this.owners[node] = undefined;
    this.free[this.freeCount++] = node;
    if (this.limited > 0 && this.limits[node] > 0) {
      this.limits[node] = 0;
      this.limited--;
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
    const touched = new Uint8Array(this.free.length);
    touched.set(this.touched);
    this.touched = touched;
    this.met = new Uint8Array(touched.length);
  }
}
