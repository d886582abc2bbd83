import { getOrCreate } from "../../base/maps.ts";
import { byteSize } from "../../values/rows.ts";
import type { Route } from "../routing/output-stream.ts";
import type { Reader } from "../routing/reader.ts";
import type { RootSource } from "../tracking/root-source.ts";
import type { Roots } from "../tracking/roots.ts";
import { firstRowFrom, type KeptTuples, serialAt, tuplesOfRoots } from "./kept-tuples.ts";

/** The memory that the gate uses for each waiting tuple, in addition to the tuple's own bytes. */
const TUPLE_OVERHEAD_BYTES = 24;

/** How many tuples wait at the gate, for each bolt that they are for. */
export class Tally {
  bytes = 0;
  private readonly tuples = new Map<Reader, number>();

  /** The time that the slowest bolt needs for its waiting tuples. */
  get workMs(): number {
    let slowest = 0;
    for (const [reader, count] of this.tuples) slowest = Math.max(slowest, count * reader.msPerTuple);
    return slowest;
  }

  tuplesFor(reader: Reader): number {
    return this.tuples.get(reader) ?? 0;
  }

  add({ edges }: Route, tuples: number, bytes: number): void {
    this.bytes += bytes;
    for (const { reader } of edges) this.tuples.set(reader, this.tuplesFor(reader) + tuples);
  }
}

interface WaitingRun {
  tuples: KeptTuples[];
  /** When its first tuple arrived. */
  readonly since: number;
}

interface WaitingSource {
  readonly tally: Tally;
  /** In the order in which their first tuples arrived. */
  readonly runs: Map<Roots, WaitingRun>;
}

/** The tuples at the gate, grouped by the `Roots` object that they belong to. */
export class WaitingTuples {
  readonly total = new Tally();
  private readonly bySource = new Map<RootSource, WaitingSource>();

  of(roots: Roots): readonly KeptTuples[] | undefined {
    return this.bySource.get(roots.init.source)?.runs.get(roots)?.tuples;
  }

  /** The tally of the tuples whose roots come from this source. It is undefined if none has ever come. */
  tallyOf(source: RootSource): Tally | undefined {
    return this.bySource.get(source)?.tally;
  }

  /**
   * For each sending task's id, returns the `arrival` number of its first waiting tuple whose root still has work
   * outside. For each source, only the first `Roots` object with such a tuple is searched. Objects whose first tuple
   * came before the time `since` are skipped.
   */
  firstUnready(since: number): Map<number, number> {
    const found = new Map<number, number>();
    for (const { runs } of this.bySource.values()) {
      for (const [roots, run] of runs) if (run.since >= since && findUnready(roots, run.tuples, found)) break;
    }
    return found;
  }

  /**
   * Returns the index of the first root in `roots` with a tuple that arrived behind an unready tuple from the same
   * task, or `Infinity` if there is none. `unready` is the result of `firstUnready`.
   */
  firstBehind(roots: Roots, unready: ReadonlyMap<number, number>): number {
    let first = Infinity;
    for (const tuples of unready.size > 0 ? (this.of(roots) ?? []) : []) {
      const row = Math.max(0, (unready.get(tuples.route.stream.origin.task) ?? Infinity) - tuples.arrival);
      if (row < tuples.rows.count) first = Math.min(first, serialAt(tuples, row) - roots.init.serial);
    }
    return first;
  }

  add(roots: Roots, tuples: KeptTuples, now: number): void {
    const { runs } = getOrCreate(this.bySource, roots.init.source, newSource);
    const run = runs.get(roots);
    if (run) run.tuples.push(tuples);
    else runs.set(roots, { tuples: [tuples], since: now });
    this.count(tuples, 1);
  }

  /** Removes the tuples of roots `start` up to `end`. */
  take(roots: Roots, start: number, end: number): KeptTuples[] {
    const { serial, source } = roots.init;
    const runs = this.bySource.get(source)?.runs;
    const run = runs?.get(roots);
    if (!runs || !run) return [];
    const rest: KeptTuples[] = [];
    const isAll = end - start === roots.pending;
    const taken = isAll ? run.tuples : tuplesOfRoots(run.tuples, serial + start, serial + end, rest);
    run.tuples = rest;
    if (rest.length === 0) runs.delete(roots);
    for (const tuples of taken) this.count(tuples, -1);
    return taken;
  }

  /**
   * Adds tuples to the tallies, or subtracts them if `sign` is -1. The gate also calls it for tuples that a tie keeps.
   */
  count({ source, route, rows }: KeptTuples, sign: 1 | -1): void {
    const tuples = sign * rows.count;
    const bytes = sign * byteSize(rows) + tuples * TUPLE_OVERHEAD_BYTES;
    this.total.add(route, tuples, bytes);
    getOrCreate(this.bySource, source, newSource).tally.add(route, tuples, bytes);
  }
}

/**
 * Updates `found`, the result of `firstUnready`, with the tuples in `list` whose roots still have work outside. Returns
 * whether there are any such tuples.
 */
function findUnready(roots: Roots, list: readonly KeptTuples[], found: Map<number, number>): boolean {
  const { serial } = roots.init;
  let hasAny = false;
  for (const tuples of list) {
    const index = roots.firstUnready(
      serialAt(tuples, 0) - serial,
      serialAt(tuples, tuples.rows.count - 1) + 1 - serial,
    );
    if (index === Infinity) continue;
    const { task } = tuples.route.stream.origin;
    found.set(task, Math.min(found.get(task) ?? Infinity, tuples.arrival + firstRowFrom(tuples, serial + index)));
    hasAny = true;
  }
  return hasAny;
}

function newSource(): WaitingSource {
  return { tally: new Tally(), runs: new Map() };
}
