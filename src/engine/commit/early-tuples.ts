import { getOrCreate } from "../../base/maps.ts";
import type { Reader } from "../routing/reader.ts";
import type { RootSource } from "../tracking/root-source.ts";
import type { Roots } from "../tracking/roots.ts";
import type { TreeOwner } from "../tracking/trees.ts";
import { type KeptTuples, serialAt } from "./kept-tuples.ts";
import type { RootGroup } from "./root-group.ts";

/**
 * The tuples that bolts were working on when they became protected. These never went through the gate, so they may change
 * state before their roots are known to be good. They share one tree, which this object owns, and a copy of each waits at the
 * gate with its root. The epoch is saved only after all those roots have passed, and is rolled back if one of them fails.
 */
export class EarlyTuples implements TreeOwner {
  readonly groupLimit = 0;
  /** One of them reached its task before the tuple of an earlier root. */
  areOutOfOrder = false;
  /** A bolt had already emitted for one of them, so sending its copy again would repeat that emit. */
  hasPartialOutput = false;
  /** The runs of roots that they belong to. */
  readonly runs = new Set<Roots>();
  private waitingAtGate = 0;
  /** For each bolt and source: the highest serial that each task has had among them. */
  private readonly highest = new Map<Reader, Map<RootSource, Map<number, number>>>();

  /** Whether the copies of some of them are still at the gate. */
  get areWaiting(): boolean {
    return this.waitingAtGate > 0;
  }

  rootAt(): undefined {
    return undefined;
  }

  markPartialOutput(): void {
    this.hasPartialOutput = true;
  }

  /** Records a copy that has reached the gate. The copies for one task must come in the order in which it was sent them. */
  add(tuples: KeptTuples, runs: readonly Roots[]): void {
    const { route, source, rows } = tuples;
    this.waitingAtGate += rows.count;
    for (const roots of runs) this.runs.add(roots);
    if (runs.length > 1 || !runs[0].history.keepsOrder || runs[0].init.untracked) return;
    const bySource = getOrCreate(this.highest, route.edges[0].reader, () => new Map());
    const byTask = getOrCreate(bySource, source, () => new Map<number, number>());
    const task = route.task as number;
    if (serialAt(tuples, 0) < (byTask.get(task) ?? 0)) this.areOutOfOrder = true;
    else byTask.set(task, serialAt(tuples, rows.count - 1));
  }

  /** Looks at a group that is passing the gate in this epoch. */
  inspect(group: RootGroup, epoch: number): void {
    if (!this.areWaiting) return;
    for (const tuples of group.tuples) {
      if (tuples.sentInEpoch === epoch) this.waitingAtGate -= tuples.rows.count;
      else if (!group.tiedBy && group.members[0].history.keepsOrder && this.overtook(tuples)) this.areOutOfOrder = true;
    }
  }

  acceptOrder(): void {
    this.areOutOfOrder = false;
    this.highest.clear();
  }

  /** The epoch has been saved or rolled back. */
  clear(): void {
    this.acceptOrder();
    this.hasPartialOutput = false;
    this.waitingAtGate = 0;
    this.runs.clear();
  }

  /** Whether a task that may get these tuples has already had an early tuple of a later root. */
  private overtook(tuples: KeptTuples): boolean {
    const { route, source } = tuples;
    return route.edges.some(({ reader }) =>
      [...(this.highest.get(reader)?.get(source) ?? [])].some(
        ([task, serial]) => (route.task ?? task) === task && serial > serialAt(tuples, 0),
      ),
    );
  }
}
