import { Deque } from "../../base/deque.ts";
import { getOrCreate } from "../../base/maps.ts";
import type { Origin } from "../../model/task.ts";
import type { Bolt } from "../../model/topology.ts";
import { byteSize, type Rows, sliceRows } from "../../values/rows.ts";
import { BatchSizer, QUEUE_BYTES } from "./batch-sizer.ts";
import { type Delivery, sliceNodes, weightOf } from "./tuples.ts";

interface Queued extends Delivery {
  readonly arrival: number;
  /** How many of its first rows have left the queue. */
  taken: number;
}

export interface Batch {
  readonly origin: Origin;
  readonly parts: Rows[];
  readonly nodes: Int32Array;
  /** Whether the batch ended because the next tuple in its lane of the queue has another sender or stream. */
  readonly isCutShort: boolean;
}

/**
 * The queue of one bolt task. It has several lanes, and only the tuples within one lane keep their order. By default each
 * sending task has its own lane, so that batches stay large when senders take turns.
 */
export class Inbox {
  readonly task: number;
  readonly sizer: BatchSizer;
  count = 0;
  /** The memory that the queued tuples take, as `weightOf` counts it. */
  bytes = 0;
  /** False while the task restarts. The shuffle grouping then prefers the other tasks. */
  hasProcess = true;
  private readonly lanes = new Map<unknown, Deque<Queued>>();
  private arrivals = 0;

  constructor(task: number, bolt: Bolt) {
    this.task = task;
    this.sizer = new BatchSizer(bolt);
  }

  /** How many more tuples it takes before it is full. */
  get room(): number {
    return this.bytes >= QUEUE_BYTES ? 0 : Math.max(0, this.sizer.queueSize - this.count);
  }

  get backlogMs(): number {
    return this.count * this.sizer.msPerTuple;
  }

  setHasProcess(hasProcess: boolean): void {
    this.hasProcess = hasProcess;
  }

  /** Adds tuples to the queue. Tuples with the same `lane` keep their order, whichever task sent them. */
  put(origin: Origin, rows: Rows, nodes: Int32Array, lane: unknown = origin.task): void {
    // A batch whose size the user has set is filled from all tasks of one component.
    const key = this.sizer.isFixed ? origin.component : lane;
    getOrCreate(this.lanes, key, newLane).push({ arrival: this.arrivals++, origin, rows, nodes, taken: 0 });
    this.count += rows.count;
    this.bytes += weightOf(rows);
  }

  /** Removes all tuples, in order of arrival. */
  drain(): Delivery[] {
    this.count = this.bytes = 0;
    return [...this.lanes.values()]
      .flatMap((lane) => lane.drain())
      .sort((a, b) => a.arrival - b.arrival)
      .map(({ origin, rows, nodes, taken }) => ({
        origin,
        rows: sliceRows(rows, taken, rows.count),
        nodes: sliceNodes(nodes, taken, rows.count),
      }));
  }

  /** The node of the tuple that `take` would give first. The inbox must not be empty. */
  nextNode(): number {
    const { nodes, taken } = this.oldestLane().at(0) as Queued;
    return nodes[taken];
  }

  /** Removes the next batch. It ends before the first node that `admits` refuses. The inbox must not be empty. */
  take(admits?: (node: number) => boolean): Batch {
    const { batchSize, batchBytes } = this.sizer;
    const lane = this.oldestLane();
    const { origin } = lane.at(0) as Queued;
    const parts: Rows[] = [];
    const nodeParts: Int32Array[] = [];
    let count = 0;
    let bytes = 0;
    let next = lane.at(0);
    for (; next && this.mayShareBatch(origin, next.origin) && bytes < batchBytes; next = lane.at(0)) {
      const { rows, nodes, taken } = next;
      let end = endWithin(rows, taken, Math.min(rows.count, taken + batchSize - count), batchBytes - bytes);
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
      this.bytes -= weightOf(rows);
    }
    this.count -= count;
    const isCutShort = next !== undefined && !this.mayShareBatch(origin, next.origin);
    return { origin, parts, nodes: concatenated(nodeParts, count), isCutShort };
  }

  private mayShareBatch(first: Origin, next: Origin): boolean {
    return next.stream === first.stream && (this.sizer.isFixed || next.task === first.task);
  }

  private oldestLane(): Deque<Queued> {
    let oldest: Deque<Queued> | undefined;
    let earliest = Infinity;
    for (const lane of this.lanes.values()) {
      const arrival = lane.at(0)?.arrival ?? Infinity;
      if (arrival < earliest) {
        earliest = arrival;
        oldest = lane;
      }
    }
    return oldest as Deque<Queued>;
  }
}

function newLane(): Deque<Queued> {
  return new Deque();
}

/**
 * Returns the end of a range of rows from `start` that fits in `budget` bytes. It halves the range until it fits or is
 * a single row.
 */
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

/**
 * Joins the parts into one array. The result is always a copy, because `SentBatches` writes to it and other inboxes may
 * share the parts.
 */
function concatenated(parts: readonly Int32Array[], length: number): Int32Array {
  const whole = new Int32Array(length);
  let offset = 0;
  for (const part of parts) {
    whole.set(part, offset);
    offset += part.length;
  }
  return whole;
}
