import { getOrCreate } from "../../base/maps.ts";
import { byteSize } from "../../values/rows.ts";
import type { Route } from "../routing/output-stream.ts";
import type { Reader } from "../routing/reader.ts";
import type { RootSource } from "../tracking/root-source.ts";
import type { Roots } from "../tracking/roots.ts";
import { type KeptTuples, tuplesOfRoots } from "./kept-tuples.ts";

/** What the gate spends on each waiting tuple, beside its bytes. */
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

/** The tuples at the gate, by the run of roots that they belong to. */
export class WaitingTuples {
  readonly total = new Tally();
  private readonly bySource = new Map<RootSource, Tally>();
  private readonly byRun = new Map<Roots, KeptTuples[]>();

  of(roots: Roots): readonly KeptTuples[] | undefined {
    return this.byRun.get(roots);
  }

  /** The tally of the tuples whose roots come from this source. */
  tallyOf(source: RootSource): Tally | undefined {
    return this.bySource.get(source);
  }

  add(roots: Roots, tuples: KeptTuples): void {
    const list = this.byRun.get(roots);
    if (list) list.push(tuples);
    else this.byRun.set(roots, [tuples]);
    this.count(tuples, 1);
  }

  /** Removes the tuples of roots `start` up to `end`. */
  take(roots: Roots, start: number, end: number): KeptTuples[] {
    const list = this.byRun.get(roots);
    if (!list) return [];
    const { serial } = roots.init;
    const rest: KeptTuples[] = [];
    const taken = end - start === roots.pending ? list : tuplesOfRoots(list, serial + start, serial + end, rest);
    if (rest.length > 0) this.byRun.set(roots, rest);
    else this.byRun.delete(roots);
    for (const tuples of taken) this.count(tuples, -1);
    return taken;
  }

  /** Adds tuples to the tallies, or with a `sign` of -1 takes them off. Tuples that a tie keeps are counted through this. */
  count({ source, route, rows }: KeptTuples, sign: 1 | -1): void {
    const tuples = sign * rows.count;
    const bytes = sign * byteSize(rows) + tuples * TUPLE_OVERHEAD_BYTES;
    this.total.add(route, tuples, bytes);
    getOrCreate(this.bySource, source, newTally).add(route, tuples, bytes);
  }
}

function newTally(): Tally {
  return new Tally();
}
