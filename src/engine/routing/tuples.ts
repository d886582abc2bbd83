import type { Origin } from "../../model/task.ts";
import { byteSize, type Rows } from "../../values/rows.ts";

/**
 * The memory that the host uses for each `Rows` object, and for each tuple in it, in addition to the tuples' own bytes.
 */
const RUN_OVERHEAD_BYTES = 400;
const TUPLE_OVERHEAD_BYTES = 16;

/** Tuples from one stream of one task. `nodes[i]` tells which tuple tree row `i` belongs to; see tracking/trees.ts. */
export interface Delivery {
  readonly origin: Origin;
  readonly rows: Rows;
  readonly nodes: Int32Array;
}

/** The memory that these tuples take in the host. All limits in bytes are compared with this. */
export function weightOf(rows: Rows): number {
  return byteSize(rows) + rows.count * TUPLE_OVERHEAD_BYTES + RUN_OVERHEAD_BYTES;
}

/** Like `subarray`, but it returns the array itself when it can, because a view costs more than a small array does. */
export function sliceNodes(nodes: Int32Array, start: number, end: number): Int32Array {
  return end - start === nodes.length ? nodes : nodes.subarray(start, end);
}
