import type { Anchor, Emit } from "../../model/task.ts";
import { type Rows, sliceRows } from "../../values/rows.ts";
import type { Health } from "../failure/health.ts";
import { FEW_GROUPS } from "../failure/recovery.ts";
import type { Outlet } from "../routing/outlet.ts";
import { type Ledger, UNKNOWN } from "../tracking/ledger.ts";
import { RootSource, Roots } from "../tracking/roots.ts";
import { ORPHANED, sliceNodes, UNTRACKED } from "../tracking/trees.ts";
import type { WorkerParts } from "./worker.ts";

/** In place of a node: the tuple starts a tree of its own. */
const NEW_ROOT = UNKNOWN;

/** Returns true if it has kept the roots for later, so that they are not to be sent now. */
type PlaceRoots = (roots: Roots) => boolean;

/** Ties a bolt task's emits to the trees of their anchors, and sends them on. */
export class BoltOutputs {
  /** The roots that this task starts, from a tick or `finish`. */
  readonly source: RootSource;
  private readonly parts: WorkerParts;
  private readonly health: Health;
  private readonly placeRoots: PlaceRoots;

  constructor(parts: WorkerParts, health: Health, placeRoots: PlaceRoots) {
    this.placeRoots = placeRoots;
    this.parts = parts;
    this.health = health;
    this.source = new RootSource(parts.component.attempts);
  }

  emit(emit: Emit, ledger: Ledger): readonly number[] | undefined {
    const {
      run: { tracer },
      taskId,
    } = this.parts;
    if (!emit.anchors || !tracer.isFollowing(taskId)) return this.route(emit, ledger);
    let start = 0;
    const tasks = emit.anchors.map((anchor, run) => {
      const count = emit.counts?.[run] ?? 1;
      start += count;
      const part = { ...emit, rows: sliceRows(emit.rows, start - count, start), anchors: [anchor], counts: [count] };
      return tracer.emit(taskId, anchor, () => this.route(part, ledger));
    });
    return tasks[0];
  }

  private route(emit: Emit, ledger: Ledger): readonly number[] | undefined {
    const { rows, anchors, counts } = emit;
    const nodes = new Int32Array(rows.count);
    const joins: number[] = [];
    let mixed = false;

    if (!anchors) nodes.fill(NEW_ROOT);
    else {
      for (let run = 0, row = 0; run < anchors.length; run++) {
        const node = this.nodeFor(anchors[run], ledger, joins);
        if (node === NEW_ROOT || node === ORPHANED) mixed = true;
        for (const end = row + (counts ? counts[run] : 1); row < end; row++) nodes[row] = node;
      }
    }
    const { outlet, refusal } = this.parts.outlets.admit(emit);
    let tasks: readonly number[] | undefined;
    for (let start = 0, end = 0; start < rows.count; start = end) {
      end = mixed ? endOfKind(nodes, start) : rows.count;
      if (this.dropsOrphans && nodes[start] === ORPHANED) continue;
      tasks = this.send(emit, sliceRows(rows, start, end), sliceNodes(nodes, start, end), outlet, refusal);
    }
    if (joins.length > 0) this.parts.run.trees.release(new Int32Array(joins));
    return tasks;
  }

  /** What comes of a tuple that timed out would be counted twice, since its root is replayed. */
  private get dropsOrphans(): boolean {
    return this.parts.run.round.active && !this.health.committed;
  }

  private nodeFor(anchor: Anchor, ledger: Ledger, joins: number[]): number {
    if (anchor === null) return NEW_ROOT;
    if (typeof anchor === "number") {
      const node = ledger.nodeOf(anchor);
      if (node === UNKNOWN) this.warnOfStaleAnchor();
      return node;
    }
    if (anchor.length === 0) return UNTRACKED;
    const nodes: number[] = [];
    let timedOut = false;
    for (let index = 0; index < anchor.length; index += 2) {
      const before = nodes.length;
      ledger.nodesOf(anchor[index], anchor[index + 1], nodes);
      if (nodes.length - before === anchor[index + 1]) continue;
      if (ledger.mayHaveTimedOut(anchor[index])) timedOut = true;
      else this.warnOfStaleAnchor();
    }
    if (nodes.length === 0) return timedOut ? ORPHANED : NEW_ROOT;
    if (timedOut && this.dropsOrphans) {
      const { recovery, component, taskId } = this.parts;
      recovery.fail(
        nodes,
        { reason: "timeout", component: component.name, task: taskId, error: "" },
        "none",
        this.health,
      );
      return ORPHANED;
    }
    if (nodes.length === 1) return nodes[0];
    joins.push(this.parts.run.trees.join(nodes, this.health));
    return joins[joins.length - 1];
  }

  private warnOfStaleAnchor(): void {
    const headline = "anchored an emit to a tuple that it does not hold; emit first, and ack afterwards";
    this.parts.run.report.once("warn", this.parts.component.name, headline);
  }

  private send(
    { directTask, needTaskIds }: Emit,
    rows: Rows,
    nodes: Int32Array,
    outlet: Outlet,
    refusal: string | undefined,
  ): readonly number[] | undefined {
    const { recovery, run, component, taskId } = this.parts;
    const startsRoots = nodes[0] === NEW_ROOT || (refusal !== undefined && nodes[0] === UNTRACKED);
    if (!startsRoots && refusal === undefined) return outlet.send(rows, nodes, directTask, needTaskIds);
    const failure = { component: component.name, task: taskId, error: refusal ?? "" };
    if (startsRoots) {
      const roots = new Roots({ source: this.source, outlet, rows, directTask, serial: run.serials.take(rows.count) });
      if (refusal === undefined) {
        if (!this.placeRoots(roots)) return recovery.launch(roots, needTaskIds);
        return needTaskIds ? outlet.preview(rows) : undefined;
      }
      recovery.refuse(roots, { ...failure, reason: "refused" });
      return [];
    }
    run.report.once("error", component.name, "emitted a tuple that cannot be sent", refusal, rows.count);
    for (const node of new Set(nodes)) {
      recovery.fail([node], { ...failure, reason: "exception" }, { groups: FEW_GROUPS, together: true }, this.health);
    }
    return [];
  }
}

/** Where the run of tuples that start roots, of orphans, or of all others, ends. */
function endOfKind(nodes: Int32Array, start: number): number {
  const kind = (node: number) => (node === NEW_ROOT || node === ORPHANED ? node : UNTRACKED);
  let end = start + 1;
  while (end < nodes.length && kind(nodes[end]) === kind(nodes[start])) end++;
  return end;
}
