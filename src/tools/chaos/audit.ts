import type { StoredRoots } from "../../model/dead-letter.ts";
import type { Anchor, Emit, IdRanges } from "../../model/task.ts";
import type { TaskStart } from "../../model/task-start.ts";
import { type PendingTuples, pendingIn, release, settleOne, type TreeNode } from "./pending-tuples.ts";
import { rowTexts } from "./row-texts.ts";
import type { Listener } from "./task-listener.ts";

/** A bolt that subscribes to a stream. Under an `all` grouping, each of the bolt's tasks is a reader of its own. */
interface Reader {
  readonly bolt: string;
  /** The index of each task among the bolt's tasks, by the task's id. */
  readonly tasks: Map<number, number>;
  readonly direct: boolean;
  readonly pendingByValues: Map<string, PendingTuples>;
}

export interface OpenRoots {
  readonly source: string;
  readonly values: string;
  readonly count: number;
}

/**
 * Follows every tracked root, using only what the tasks send and receive. It uses none of the engine's own records, so
 * it can catch the engine's mistakes. A root is fully processed when each of its readers has acked it, and every tuple
 * that they anchored to it is fully processed too.
 */
export class Audit {
  roots = 0;
  handedBack = 0;
  /** The readers of each stream, by the source's name and then by the stream's name. */
  private readonly readers = new Map<string, Map<string, Reader[]>>();

  listen(start: TaskStart): Listener {
    return start.component.role === "spout" ? this.listenToSpout(start) : this.listenToBolt(start);
  }

  /**
   * Records that a tuple was stored as a dead letter, so that its readers need not process it. A letter with a
   * `target`, such as a tuple that one bolt rejected for its event time, counts for that reader alone. The stream's
   * other readers must still process the tuple.
   */
  setAside({ source, stream, rows, target }: StoredRoots): void {
    const readers = this.readersOf(source, stream).filter(
      ({ bolt, tasks }) => !target || (bolt === target.bolt && [...tasks.values()].includes(target.index)),
    );
    for (const values of rowTexts(rows)) settleUnprocessed(readers, values);
  }

  /** Gives the roots that were neither fully processed, nor handed back to their spout, nor kept as dead letters. */
  open(): OpenRoots[] {
    return [...this.readers].flatMap(([source, streams]) =>
      [...streams.values()].flatMap((readers) => {
        const counts = new Map<string, number>();
        for (const { pendingByValues } of readers) {
          for (const { values, roots } of pendingByValues.values()) {
            if (roots > (counts.get(values) ?? 0)) counts.set(values, roots);
          }
        }
        return Array.from(counts, ([values, count]) => ({ source, values, count }));
      }),
    );
  }

  private listenToSpout({ component: { name } }: TaskStart): Listener {
    const awaited = new Map<number, { stream: string; values: string }>();
    /**
     * The emits that wait for the spout's next state. Once a spout uses state, the host accepts its emits only together
     * with the state that follows them.
     */
    let uncommitted: Emit[] | undefined;
    const accept = (emit: Emit) => {
      const { stream, id, replay } = emit;
      for (const [row, values] of rowTexts(emit.rows).entries()) {
        this.addRoot(name, emit, values);
        if (replay === "spout" && id !== undefined) awaited.set(id + row, { stream, values });
      }
    };
    return {
      emit: (emit) => {
        if (emit.replay === "none" || emit.refusal !== undefined) return;
        if (uncommitted) uncommitted.push(emit);
        else accept(emit);
      },
      state: (entries, more) => {
        uncommitted ??= [];
        if (entries && !more) uncommitted.splice(0).forEach(accept);
      },
      sent: (request) => {
        if (request.command !== "ack" && request.command !== "fail") return;
        for (const root of take(awaited, request.ids)) {
          if (request.command === "ack") continue;
          this.handedBack++;
          settleUnprocessed(this.readersOf(name, root.stream), root.values);
        }
      },
    };
  }

  private listenToBolt(start: TaskStart): Listener {
    const { component, taskId } = start;
    const held = new Map<number, TreeNode>();
    /**
     * Whether the audit follows the roots that this bolt emits. It stops once the bolt uses state, because a rollback
     * drops such roots. It also stops once the bolt is closing, because nothing reads them then.
     */
    let startsRoots = true;
    const startsNoMore = () => {
      startsRoots = false;
    };
    this.subscribe(start);
    return {
      sent: (request) => {
        if (request.command !== "tuples") return;
        const { origin, parts, id } = request;
        const reader = this.readersOf(origin.component, origin.stream).find(({ tasks }) => tasks.has(taskId));
        for (const [row, values] of parts.flatMap(rowTexts).entries()) {
          const pending = reader?.pendingByValues.get(values);
          if (pending) held.set(id + row, { open: 1, onComplete: () => settleOne(pending) });
        }
      },
      emit: (emit) => {
        if (emit.refusal !== undefined) return;
        const texts = rowTexts(emit.rows);
        const { anchors = [null], counts = emit.anchors ? undefined : [texts.length] } = emit;
        let row = 0;
        for (const [run, anchor] of anchors.entries()) {
          const end = row + (counts?.[run] ?? 1);
          const children = texts.slice(row, end);
          row = end;
          if (anchor !== null) this.addChildren(component.name, emit, children, parentsOf(anchor, held));
          else if (startsRoots) for (const values of children) this.addRoot(component.name, emit, values);
        }
      },
      ack: (ids) => take(held, ids).forEach(release),
      // A fail does not count as the end of a tuple. A rejected tuple ends only in `setAside`, so the audit reports it
      // as lost if its dead letter was never stored.
      fail: (ids) => void take(held, ids),
      state: startsNoMore,
      closing: startsNoMore,
    };
  }

  private subscribe({ component, taskId, index }: TaskStart): void {
    if (component.role !== "bolt") return;
    for (const { from, stream, grouping } of component.inputs) {
      // A custom grouping may choose no task at all, so its bolt cannot be expected to receive a given tuple.
      if (grouping.type === "custom") continue;
      const readers = this.readersOf(from, stream);
      const known = readers.find(({ bolt, tasks }) =>
        grouping.type === "all" ? tasks.has(taskId) : bolt === component.name,
      );
      if (known) known.tasks.set(taskId, index);
      else {
        const direct = grouping.type === "direct";
        const reader = { bolt: component.name, tasks: new Map([[taskId, index]]), direct, pendingByValues: new Map() };
        this.readers.set(from, (this.readers.get(from) ?? new Map()).set(stream, [...readers, reader]));
      }
    }
  }

  private readersOf(source: string, stream: string): Reader[] {
    return this.readers.get(source)?.get(stream) ?? [];
  }

  private pendingFor(source: string, { stream, directTask }: Emit, values: string): PendingTuples[] {
    return this.readersOf(source, stream)
      .filter(({ direct, tasks }) => (directTask === undefined ? !direct : tasks.has(directTask)))
      .map(({ pendingByValues }) => pendingIn(pendingByValues, values));
  }

  private addRoot(source: string, emit: Emit, values: string): void {
    this.roots++;
    for (const pending of this.pendingFor(source, emit, values)) pending.roots++;
  }

  private addChildren(source: string, emit: Emit, children: readonly string[], parents: readonly TreeNode[]): void {
    if (parents.length === 0) return;
    const siblings = { open: 1, onComplete: () => parents.forEach(release) };
    for (const parent of parents) parent.open++;
    for (const values of children) {
      for (const pending of this.pendingFor(source, emit, values)) {
        siblings.open++;
        pending.parents.push(siblings);
      }
    }
    release(siblings);
  }
}

function settleUnprocessed(readers: readonly Reader[], values: string): void {
  for (const { pendingByValues } of readers) {
    const pending = pendingByValues.get(values);
    if (pending) settleOne(pending);
  }
}

function parentsOf(anchor: NonNullable<Anchor>, held: ReadonlyMap<number, TreeNode>): TreeNode[] {
  return idsIn(typeof anchor === "number" ? [anchor, 1] : anchor, held).map((id) => held.get(id) as TreeNode);
}

function take<Item>(items: Map<number, Item>, ids: IdRanges): Item[] {
  return idsIn(ids, items).flatMap((id) => {
    const item = items.get(id);
    items.delete(id);
    return item ?? [];
  });
}

/**
 * Returns the ids in `known` that lie within `ranges`. A range comes from a child and may be huge. If it is longer than
 * `known`, the loop goes over the known ids instead of over the range.
 */
function idsIn(ranges: IdRanges, known: ReadonlyMap<number, unknown>): number[] {
  const found: number[] = [];
  for (let index = 0; index < ranges.length; index += 2) {
    const [first, count] = [ranges[index], ranges[index + 1]];
    const candidates = count > known.size ? known.keys() : Array.from({ length: count }, (_, step) => first + step);
    for (const id of candidates) if (id >= first && id < first + count && known.has(id)) found.push(id);
  }
  return found;
}
