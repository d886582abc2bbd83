import { Heap } from "../../base/heap.ts";
import { type Rows, sliceRows } from "../../values/rows.ts";
import type { Route } from "../routing/output-stream.ts";
import type { RootSource } from "../tracking/root-source.ts";
import type { SuspendedTrace } from "../tracking/tracer.ts";

/** Tuples of one emit that have reached the gate. They are in the order of their roots. */
export interface KeptTuples {
  /** Only the edges that lead into the protected part. */
  readonly route: Route;
  readonly rows: Rows;
  /** The source of the tuples' roots. The tuples count towards this source's limits at the gate. */
  readonly source: RootSource;
  /** Row `i` belongs to the root with the serial `base + offsets[i]`. Without offsets, all rows belong to `base`. */
  readonly base: number;
  readonly offsets: Int32Array | undefined;
  /** The first row's place among all rows that have reached the gate. */
  readonly arrival: number;
  /** Set for tuples that a bolt had already been sent when it became protected: the number of the epoch at that time. */
  readonly sentInEpoch: number | undefined;
  readonly trace: SuspendedTrace | undefined;
}

export function serialAt({ base, offsets }: KeptTuples, row: number): number {
  return offsets ? base + offsets[row] : base;
}

/** The first row whose root has this serial or a higher one. */
export function firstRowFrom(tuples: KeptTuples, serial: number): number {
  let low = 0;
  let high = tuples.rows.count;
  if (serialAt(tuples, 0) >= serial) return 0;
  if (serialAt(tuples, high - 1) < serial) return high;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (serialAt(tuples, middle) < serial) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function sliceKept(tuples: KeptTuples, start: number, end: number): KeptTuples {
  const { route, rows, source, base, offsets, arrival, sentInEpoch, trace } = tuples;
  if (end - start === rows.count) return tuples;
  return {
    route,
    rows: sliceRows(rows, start, end),
    source,
    base,
    offsets: offsets?.subarray(start, end),
    arrival: arrival + start,
    sentInEpoch,
    trace,
  };
}

/** The tuples of the roots whose serials are at least `first` and below `end`. Any others are added to `rest`. */
export function tuplesOfRoots(
  list: readonly KeptTuples[],
  first: number,
  end: number,
  rest?: KeptTuples[],
): KeptTuples[] {
  const found: KeptTuples[] = [];
  for (const tuples of list) {
    const { count } = tuples.rows;
    const from = firstRowFrom(tuples, first);
    const to = firstRowFrom(tuples, end);
    if (from === to) rest?.push(tuples);
    else {
      found.push(sliceKept(tuples, from, to));
      if (from > 0) rest?.push(sliceKept(tuples, 0, from));
      if (to < count) rest?.push(sliceKept(tuples, to, count));
    }
  }
  return found;
}

/** Sorts tuples by their roots, cutting them where needed. The tuples of one root keep their order of arrival. */
export function inRootOrder(list: readonly KeptTuples[]): readonly KeptTuples[] {
  const follows = (tuples: KeptTuples, before: KeptTuples) =>
    serialAt(before, before.rows.count - 1) <= serialAt(tuples, 0);
  if (list.every((tuples, at) => at === 0 || follows(tuples, list[at - 1]))) return list;

  const heap = new Heap<KeptTuples>(
    (one, other) => (serialAt(one, 0) - serialAt(other, 0) || one.arrival - other.arrival) < 0,
  );
  for (const tuples of list) heap.push(tuples);
  const sorted: KeptTuples[] = [];
  for (let tuples = heap.pop(); tuples; tuples = heap.pop()) {
    const next = heap.peek();
    const { count } = tuples.rows;
    const end = next ? firstRowFrom(tuples, serialAt(next, 0) + Number(tuples.arrival < next.arrival)) : count;
    sorted.push(sliceKept(tuples, 0, end));
    if (end < count) heap.push(sliceKept(tuples, end, count));
  }
  return sorted;
}
