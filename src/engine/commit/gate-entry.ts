import { getOrCreate } from "../../base/maps.ts";
import type { Origin } from "../../model/task.ts";
import { type Rows, sliceRows } from "../../values/rows.ts";
import { BLAME_FOR_TIE } from "../failure/blame.ts";
import type { Route } from "../routing/output-stream.ts";
import { RootSource } from "../tracking/root-source.ts";
import { Roots } from "../tracking/roots.ts";
import { type Span, UNTRACKED } from "../tracking/trees.ts";
import type { CommitParts } from "./commit-parts.ts";
import type { KeptTuples } from "./kept-tuples.ts";
import type { BoltSource } from "./participants.ts";
import type { RootFailures } from "./root-failures.ts";
import { RootGroup } from "./root-group.ts";

/** Finds the root of each tuple that reaches the gate, and adds the tuple to the gate under that root. */
export class GateEntry {
  private readonly parts: CommitParts;
  private readonly failures: RootFailures;
  /**
   * Untracked tuples become roots of their own at the gate. This has the source of those roots, by the id of the
   * sending task.
   */
  private readonly untrackedSources = new Map<number, BoltSource>();
  private arrivals = 0;

  constructor(parts: CommitParts, failures: RootFailures) {
    this.parts = parts;
    this.failures = failures;
  }

  listUntrackedSources(): BoltSource[] {
    return [...this.untrackedSources.values()];
  }

  /**
   * Adds tuples to the gate, each under its root. Tuples of failed roots are dropped. Returns false if any were
   * dropped. `areEarly` says that the receiving bolt has already been sent the tuples; see `EarlyTuples`.
   */
  add(route: Route, rows: Rows, nodes: Int32Array, areEarly = false): boolean {
    const { trees, gate, early } = this.parts;
    const offsets = new Int32Array(rows.count);
    let keptAll = true;
    for (let start = 0, end = 0; start < rows.count; start = end) {
      const node = nodes[start];
      const owner = trees.ownerOf(node);
      if (owner instanceof Roots) {
        end = trees.readAscending(nodes, start, offsets);
        const isOneRoot = offsets[start] === offsets[end - 1];
        const base = owner.init.serial + (isOneRoot ? offsets[start] : 0);
        const own = isOneRoot ? undefined : offsets.subarray(start, end);
        const tuples = this.keep(route, sliceRows(rows, start, end), owner, base, own, areEarly);
        gate.add(owner, tuples);
        if (areEarly) early.add(tuples, [owner]);
        continue;
      }
      for (end = start + 1; end < rows.count && nodes[end] === node; ) end++;
      if (node === UNTRACKED) this.addUntracked(route, sliceRows(rows, start, end), areEarly);
      else if (!trees.isJoin(node) || !this.addJoined(route, sliceRows(rows, start, end), node, areEarly))
        keptAll = false;
    }
    return keptAll;
  }

  /**
   * Makes a group of roots that a protected bolt has started, and that therefore do not wait at the gate. The only
   * tuple of each root is the root's own values.
   */
  groupOf(roots: Roots): RootGroup {
    const tuples = this.keepOwnValues(roots, false);
    return new RootGroup([roots.takeOut(0, roots.count)], [tuples]);
  }

  private addJoined(route: Route, rows: Rows, node: number, areEarly: boolean): boolean {
    const { trees, gate, early } = this.parts;
    const spans = trees.joinedTrees(node) as Span<Roots>[] | undefined;
    if (!spans) {
      // One of the tuple's roots has failed, so the tuple is dropped. Its other roots are failed too, because their
      // share of the tuple would otherwise be missing from the result.
      const { component, task } = route.stream.origin;
      this.failures.fail([node], { reason: "fail", component, task, error: "" }, BLAME_FOR_TIE);
      return false;
    }
    const serialOf = ({ owner, start }: Span<Roots>) => owner.init.serial + start;
    const earliest = spans.reduce((best, span) => (serialOf(span) < serialOf(best) ? span : best));
    const tuples = this.keep(route, rows, earliest.owner, serialOf(earliest), undefined, areEarly);
    gate.addShared(spans, tuples, trees.joiningBolts([node]));
    if (areEarly) early.add(tuples, [earliest.owner, ...spans.map(({ owner }) => owner)]);
    return true;
  }

  /** Each untracked tuple becomes a root of its own, so that a rollback can send it again. */
  private addUntracked(route: Route, rows: Rows, areEarly: boolean): void {
    const { gate, early, serials } = this.parts;
    const { source } = this.untrackedSourceOf(route.stream.origin);
    const roots = new Roots({ source, route, rows, serial: serials.take(rows.count), untracked: true });
    const tuples = this.keepOwnValues(roots, areEarly);
    gate.add(roots, tuples);
    if (areEarly) early.add(tuples, [roots]);
    gate.markReady(roots, 0, roots.count);
  }

  private untrackedSourceOf({ component, task }: Origin): BoltSource {
    return getOrCreate(this.untrackedSources, task, () => {
      const { spouts, bolts } = this.parts.topology;
      const sender = [...spouts, ...bolts].find(({ name }) => name === component);
      return { component, index: 0, source: new RootSource(sender?.attempts ?? 1) };
    });
  }

  private keepOwnValues(roots: Roots, areEarly: boolean): KeptTuples {
    const { route, rows, serial } = roots.init;
    const offsets = rows.count > 1 ? new Int32Array(rows.count) : undefined;
    for (let row = 1; offsets && row < offsets.length; row++) offsets[row] = row;
    return this.keep(route, rows, roots, serial, offsets, areEarly);
  }

  private keep(
    route: Route,
    rows: Rows,
    roots: Roots,
    base: number,
    offsets: Int32Array | undefined,
    areEarly: boolean,
  ): KeptTuples {
    const arrival = this.arrivals;
    this.arrivals += rows.count;
    const sentInEpoch = areEarly ? this.parts.epoch.number : undefined;
    return {
      route,
      rows,
      source: roots.init.source,
      base,
      offsets,
      arrival,
      sentInEpoch,
      trace: this.parts.tracer.suspend(),
    };
  }
}
