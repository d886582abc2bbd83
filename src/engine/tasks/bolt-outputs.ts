import type { Anchor, Emit } from "../../model/task.ts";
import { type Rows, sliceRows } from "../../values/rows.ts";
import { BLAME_FOR_EXCEPTION } from "../failure/blame.ts";
import type { Route } from "../routing/output-stream.ts";
import { sliceNodes } from "../routing/tuples.ts";
import { RootSource } from "../tracking/root-source.ts";
import { Roots } from "../tracking/roots.ts";
import { type SentBatches, UNKNOWN } from "../tracking/sent-batches.ts";
import { ORPHANED, UNTRACKED } from "../tracking/trees.ts";
import type { WorkerParts } from "./worker.ts";

/** Stands in place of a node for a tuple that starts a tree of its own. */
const NEW_ROOT = UNKNOWN;

/** Puts a bolt task's emits into the trees of their anchors, and hands them to the dispatcher. */
export class BoltOutputs {
  /** The roots that this task starts, for example from a tick or `finish`. */
  readonly source: RootSource;
  private readonly parts: WorkerParts;
  private readonly mustStageRoots: () => boolean;

  /** `mustStageRoots` is called for each run of new roots. It says whether they must wait until state is saved. */
  constructor(parts: WorkerParts, mustStageRoots: () => boolean) {
    this.parts = parts;
    this.mustStageRoots = mustStageRoots;
    this.source = new RootSource(parts.component.attempts);
  }

  emit(emit: Emit, sent: SentBatches): readonly number[] | undefined {
    const { run, taskId } = this.parts;
    const { tracer } = run.parts;
    if (!emit.anchors || !tracer.isFollowing(taskId)) return this.route(emit, sent);
    let start = 0;
    const tasks = emit.anchors.map((anchor, index) => {
      const count = emit.counts?.[index] ?? 1;
      start += count;
      const part = { ...emit, rows: sliceRows(emit.rows, start - count, start), anchors: [anchor], counts: [count] };
      return tracer.emit(taskId, anchor, () => this.route(part, sent));
    });
    return tasks[0];
  }

  private route(emit: Emit, sent: SentBatches): readonly number[] | undefined {
    const { rows, anchors, counts } = emit;
    const nodes = new Int32Array(rows.count);
    const joins: number[] = [];
    let isMixed = false;
    if (!anchors) nodes.fill(NEW_ROOT);
    else {
      for (let index = 0, row = 0; index < anchors.length; index++) {
        const node = this.nodeFor(anchors[index], sent, joins);
        if (node === NEW_ROOT || node === ORPHANED) isMixed = true;
        for (const end = row + (counts ? counts[index] : 1); row < end; row++) nodes[row] = node;
      }
    }
    const { route, refusal } = this.parts.streams.routeFor(emit);
    let tasks: readonly number[] | undefined;
    for (let start = 0, end = 0; start < rows.count; start = end) {
      end = isMixed ? endOfKind(nodes, start) : rows.count;
      if (nodes[start] === ORPHANED && this.isInside) continue;
      tasks = this.send(emit, sliceRows(rows, start, end), sliceNodes(nodes, start, end), route, refusal);
    }
    if (joins.length > 0) this.parts.run.parts.trees.release(new Int32Array(joins));
    return tasks;
  }

  /**
   * Whether the bolt is in the `inside` zone. There, emits for a tuple that timed out are dropped, because the tuple's
   * root is sent again. For a bolt outside, the gate drops them.
   */
  private get isInside(): boolean {
    return this.parts.run.parts.part.zoneOf(this.parts.component.name) === "inside";
  }

  private nodeFor(anchor: Anchor, sent: SentBatches, joins: number[]): number {
    if (anchor === null) return NEW_ROOT;
    if (typeof anchor === "number") {
      const node = sent.nodeOf(anchor);
      if (node === UNKNOWN) this.warnOfStaleAnchor();
      return node;
    }
    const { run, component, taskId } = this.parts;
    if (anchor.length === 0) {
      run.parts.part.markUntraceable(component.name);
      return UNTRACKED;
    }
    const nodes: number[] = [];
    let hasTimedOut = false;
    for (let index = 0; index < anchor.length; index += 2) {
      const before = nodes.length;
      sent.nodesOf(anchor[index], anchor[index + 1], nodes);
      if (nodes.length - before === anchor[index + 1]) continue;
      if (sent.mayHaveTimedOut(anchor[index])) hasTimedOut = true;
      else this.warnOfStaleAnchor();
    }
    if (nodes.length === 0) return hasTimedOut ? ORPHANED : NEW_ROOT;
    if (hasTimedOut && (this.isInside || run.parts.part.feeds(component.name, "inside"))) {
      // One of the emit's anchors has timed out and will be sent again. The emit is dropped, so the roots of its other
      // anchors must be sent again too.
      run.failures.fail(nodes, { reason: "timeout", component: component.name, task: taskId, error: "" }, "none");
      return ORPHANED;
    }
    if (nodes.length === 1) return nodes[0];
    joins.push(run.parts.trees.join(nodes, component.name));
    return joins[joins.length - 1];
  }

  private warnOfStaleAnchor(): void {
    const headline = "anchored an emit to a tuple that it does not hold; emit first, and ack afterwards";
    this.parts.run.faults.once("warn", this.parts.component.name, headline);
  }

  private send(
    { needTaskIds }: Emit,
    rows: Rows,
    nodes: Int32Array,
    route: Route,
    refusal: string | undefined,
  ): readonly number[] | undefined {
    const { run, component, taskId } = this.parts;
    const startsRoots = nodes[0] === NEW_ROOT || (refusal !== undefined && nodes[0] === UNTRACKED);
    if (!startsRoots && refusal === undefined) return run.dispatcher.send(route, rows, nodes, needTaskIds);
    if (startsRoots) {
      const roots = new Roots({ source: this.source, route, rows, serial: run.parts.serials.take(rows.count) });
      if (refusal !== undefined) run.failures.refuse(roots, refusal);
      else if (this.mustStageRoots()) return run.dispatcher.stage(roots, needTaskIds);
      else return run.dispatcher.launch(roots, needTaskIds);
      return [];
    }
    run.faults.once("error", component.name, "emitted a tuple that cannot be sent", refusal, rows.count);
    const failure = { reason: "exception", component: component.name, task: taskId, error: refusal ?? "" } as const;
    for (const node of new Set(nodes)) run.failures.fail([node], failure, BLAME_FOR_EXCEPTION);
    return [];
  }
}

/**
 * Returns the index after the consecutive nodes, from `start`, that are of one kind. The three kinds are `NEW_ROOT`,
 * `ORPHANED` and all other nodes.
 */
function endOfKind(nodes: Int32Array, start: number): number {
  const kind = (node: number) => (node === NEW_ROOT || node === ORPHANED ? node : UNTRACKED);
  let end = start + 1;
  while (end < nodes.length && kind(nodes[end]) === kind(nodes[start])) end++;
  return end;
}
