import { Deque } from "../../base/deque.ts";
import { BATCH_BYTES } from "../../model/limits.ts";
import type { Origin } from "../../model/task.ts";
import type { Bolt } from "../../model/topology.ts";
import { byteSize, type Rows, sliceRows } from "../../values/rows.ts";
import { QUEUE_BYTES, weight } from "../limits.ts";
import { sliceNodes } from "../tracking/trees.ts";
import { Pace } from "./pace.ts";

interface Delivery {
  readonly arrival: number;
  readonly origin: Origin;
  readonly rows: Rows;
  readonly nodes: Int32Array;
  taken: number;
}

export interface Batch {
  readonly origin: Origin;
  readonly parts: Rows[];
  readonly nodes: Int32Array;
}

/** The tuples that wait for one bolt task. Each sender has a lane, so that its tuples keep their order and batch well. */
export class Inbox {
  readonly task: number;
  /** Its bolt gets only what no rollback can undo: it is a sink or `after_commit`, or is fed by such a bolt. */
  readonly committed: boolean;
  readonly pace: Pace;
  /** Its task uses state. */
  stateful = false;
  /** Its task was removed, and this one takes what was meant for it. */
  successor: Inbox | undefined;
  count = 0;
  /** The weight of what is kept, bookkeeping included. */
  bytes = 0;
  /** False while the task restarts, when shuffle prefers the others. */
  attended = true;
  private readonly lanes = new Map<number | string, Deque<Delivery>>();
  private arrivals = 0;

  constructor(task: number, committed: boolean, bolt: Bolt) {
    this.task = task;
    this.committed = committed;
    this.pace = new Pace(bolt);
  }

  get room(): number {
    return this.bytes >= QUEUE_BYTES ? 0 : Math.max(0, this.pace.queueSize - this.count);
  }

  get backlogMs(): number {
    return this.count * this.pace.msPerTuple;
  }

  put(origin: Origin, rows: Rows, nodes: Int32Array): void {
    // Batches of a set size are filled from all of a component's tasks.
    const key = this.pace.fixed ? origin.component : origin.task;
    let lane = this.lanes.get(key);
    if (!lane) {
      lane = new Deque();
      this.lanes.set(key, lane);
    }
    lane.push({ arrival: this.arrivals++, origin, rows, nodes, taken: 0 });
    this.count += rows.count;
    this.bytes += weight(byteSize(rows), rows.count);
  }

  /** Removes everything, in order of arrival. None of it may have been taken. */
  drain(): Delivery[] {
    this.count = this.bytes = 0;
    return [...this.lanes.values()].flatMap((lane) => lane.drain()).sort((a, b) => a.arrival - b.arrival);
  }

  /** The node of the tuple that `take` would give first. The inbox must not be empty. */
  nextNode(): number {
    const { nodes, taken } = this.oldestLane().at(0) as Delivery;
    return nodes[taken];
  }

  /** The next batch, which ends before the first node that `admits` turns down. The inbox must not be empty. */
  take(admits?: (node: number) => boolean): Batch {
    const lane = this.oldestLane();
    const { origin } = lane.at(0) as Delivery;
    const parts: Rows[] = [];
    const nodeParts: Int32Array[] = [];
    let count = 0;
    let bytes = 0;
    const budget = this.pace.fixed ? QUEUE_BYTES : BATCH_BYTES;
    for (let next = lane.at(0); next?.origin.stream === origin.stream && bytes < budget; next = lane.at(0)) {
      const { rows, nodes, taken } = next;
      let end = endWithin(rows, taken, Math.min(rows.count, taken + this.pace.batchSize - count), budget - bytes);
      if (admits) end = firstRefused(nodes, taken, end, admits);
      if (end === taken) break;
      const part = sliceRows(rows, taken, end);
      parts.push(part);
      nodeParts.push(sliceNodes(nodes, taken, end));
      count += part.count;
      bytes += byteSize(part);
      next.taken = end;
      if (end < rows.count) break;
      lane.shift();
      this.bytes -= weight(byteSize(rows), rows.count);
    }
    this.count -= count;
    return { origin, parts, nodes: joined(nodeParts, count) };
  }

  private oldestLane(): Deque<Delivery> {
    let oldest: Deque<Delivery> | undefined;
    let earliest = Infinity;
    for (const lane of this.lanes.values()) {
      const arrival = lane.at(0)?.arrival ?? Infinity;
      if (arrival < earliest) {
        earliest = arrival;
        oldest = lane;
      }
    }
    return oldest as Deque<Delivery>;
  }
}

/** Shortens a range of rows until it fits the budget or is a single row. */
function endWithin({ offsets, width }: Rows, start: number, end: number, budget: number): number {
  let fitting = end;
  while (fitting - start > 1 && offsets[fitting * width] - offsets[start * width] > budget) {
    fitting = start + ((fitting - start) >> 1);
  }
  return fitting;
}

function firstRefused(nodes: Int32Array, start: number, end: number, admits: (node: number) => boolean): number {
  let index = start;
  while (index < end && admits(nodes[index])) index++;
  return index;
}

/** Always a copy: the ledger writes to it, and other inboxes may share the parts. */
function joined(parts: readonly Int32Array[], length: number): Int32Array {
  const whole = new Int32Array(length);
  let offset = 0;
  for (const part of parts) {
    whole.set(part, offset);
    offset += part.length;
  }
  return whole;
}
