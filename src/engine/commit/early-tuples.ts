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
  /** An early tuple reached its task before a tuple of an earlier root did. */
  areOutOfOrder = false;
  /** A bolt had already emitted for an early tuple, so sending that tuple's copy would repeat the emit. */
  hasPartialOutput = false;
  /** The roots that the early tuples belong to. */
  readonly runs = new Set<Roots>();
  private waitingAtGate = 0;
  /**
   * For each bolt, root source and task id: the highest root serial number among the early tuples that the task got.
   */
  private readonly highest = new Map<Reader, Map<RootSource, Map<number, number>>>();

  /** Whether the copies of some early tuples are still at the gate. */
  get areWaiting(): boolean {
    return this.waitingAtGate > 0;
  }

  rootAt(): undefined {
    return undefined;
  }

  markPartialOutput(): void {
    this.hasPartialOutput = true;
  }

  /**
   * Records copies of early tuples that have reached the gate. Add the copies for one task in the order in which the
   * task was sent the originals.
   */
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

  /**
   * Call it for each group that passes the gate. It counts the group's copies of early tuples as no longer waiting, and
   * sets `areOutOfOrder` if an early tuple has overtaken one of the group's other tuples.
   */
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

  /** Forgets the early tuples. Call it when the epoch has been saved or rolled back. */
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
