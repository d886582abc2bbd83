import type { CommitParts } from "./commit-parts.ts";
import type { GateEntry } from "./gate-entry.ts";
import type { BoltParticipant } from "./participants.ts";

/** Makes the protected part grow while tuples are under way. */
export class Protection {
  private readonly parts: CommitParts;
  private readonly entry: GateEntry;

  constructor(parts: CommitParts, entry: GateEntry) {
    this.parts = parts;
    this.entry = entry;
  }

  addFileSink(bolt: string): void {
    this.takeIn(this.parts.part.addFileSink(bolt));
  }

  /**
   * Adds these stateful bolts, and the bolts that must be protected with them, to the protected part. While the gate is
   * closed, call it only for bolts that are protected already.
   */
  addStatefulBolts(bolts: readonly string[]): void {
    const { part, participants } = this.parts;
    const added = part.addStatefulBolts(bolts);
    for (const { spout, source } of participants.spouts) {
      if (part.feeds(spout.name, "inside")) source.pending.keepOrder();
    }
    for (const { component, source } of participants.boltSources()) {
      if (part.isOutside(component) && part.feeds(component, "inside")) source.pending.keepOrder();
    }
    this.takeIn(added);
  }

  private takeIn(bolts: readonly string[]): void {
    const { participants, part } = this.parts;
    for (const task of participants.bolts.filter(({ bolt }) => bolts.includes(bolt.name))) {
      // Tuples in flight to a task in the output zone were sent before any bolt used state, so they still count as work
      // outside.
      if (part.zoneOf(task.bolt.name) === "inside") this.takeInFlight(task);
      this.takeQueued(task);
    }
  }

  private takeInFlight(task: BoltParticipant): void {
    const { trees, early, epoch, participants } = this.parts;
    const treeNodes = trees.open(early, 1);
    const deliveries = task.moveInFlightTo(treeNodes[0]);
    if (deliveries.length > 0 && task.hasPartialOutput) early.markPartialOutput();
    for (const { origin, rows, nodes } of deliveries) {
      const route = participants.streamOf(origin).assignedRoute(task.bolt.name, task.inbox.task);
      // A tuple whose root has failed must leave no trace in state.
      if (!this.entry.add(route, rows, nodes, true)) epoch.loseState();
    }
    // A root that has failed inside passes the gate only after the epoch has ended, so the epoch cannot wait for it.
    if ([...early.runs].some(({ history }) => history.failedInside)) epoch.loseState();
    for (const { nodes } of deliveries) trees.release(nodes);
    trees.release(treeNodes);
  }

  private takeQueued({ bolt, inbox }: BoltParticipant): void {
    const { trees, tracer, participants } = this.parts;
    tracer.withheld(inbox.task);
    for (const { origin, rows, nodes } of inbox.drain()) {
      this.entry.add(participants.streamOf(origin).assignedRoute(bolt.name, inbox.task), rows, nodes);
      trees.release(nodes);
    }
  }
}
