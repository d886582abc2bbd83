import type { Steps } from "../../base/steps.ts";
import { EpochSize } from "../failure/halving.ts";
import { Roots } from "../tracking/roots.ts";
import type { CommitParts } from "./commit-parts.ts";
import type { Dispatcher } from "./dispatcher.ts";
import type { BoltParticipant } from "./participants.ts";
import type { RootFailures } from "./root-failures.ts";
import type { RootGroup } from "./root-group.ts";
import type { Settling } from "./settling.ts";

/** The part of a checkpoint that works on the bolts. It runs while the gate is closed. */
export class EpochCloser {
  private readonly parts: CommitParts;
  private readonly dispatcher: Dispatcher;
  private readonly failures: RootFailures;
  private readonly settling: Settling;

  constructor(parts: CommitParts, dispatcher: Dispatcher, failures: RootFailures, settling: Settling) {
    this.parts = parts;
    this.dispatcher = dispatcher;
    this.failures = failures;
    this.settling = settling;
  }

  /**
   * Returns whether the epoch can be saved or rolled back now. If early tuples came out of order, it may mark the epoch
   * for a rollback. Call it when the protected part has settled.
   */
  prepare(): boolean {
    const { early, epoch } = this.parts;
    // A rollback would put the early tuples in order, but a bolt that keeps totals outside `state` would then count
    // them twice. In that case the wrong order is accepted.
    if (early.areOutOfOrder && this.inside.some(({ wouldCountTwice }) => wouldCountTwice)) early.acceptOrder();
    if (early.areOutOfOrder) epoch.loseState();
    return epoch.mustRollBack || !early.areWaiting;
  }

  /**
   * Saves or rolls back the epoch, and moves the watermarks. Afterwards all state is saved in memory, and the tuples
   * that were withheld from the output zone have been delivered.
   */
  *close(): Steps {
    const { epoch, gate } = this.parts;
    yield* this.saveOrRollBack();
    // Roots that have failed inside are likely to fail again. In an epoch of their own they roll back no other root.
    epoch.addToBacklog(gate.passRetries());
    if (epoch.hasBacklog) yield* this.saveOrRollBack();
    while (this.advanceWatermarks()) yield* this.saveOrRollBack();
    yield* this.deliverWithheld();
  }

  /** Whether a watermark would move, although no tuple has come. */
  isWatermarkBehind(): boolean {
    return this.parts.participants.watermarks.some(
      (mark) => mark.isBehind(() => this.oldestOvertakenSerial()) && this.tasksReadyFor(mark.bolt) !== undefined,
    );
  }

  private get inside(): BoltParticipant[] {
    return this.parts.participants.bolts.filter(({ bolt }) => this.parts.part.zoneOf(bolt.name) === "inside");
  }

  /** Ends the epoch, and then sends the backlog in further epochs until all of it has been saved or has failed. */
  private *saveOrRollBack(): Steps {
    const { epoch } = this.parts;
    const size = new EpochSize();
    for (let sent = Infinity; ; ) {
      yield* this.settling.settle("protected");
      this.failures.judgeUntracked(sent === 1);
      if (!epoch.mustRollBack) yield* this.gatherChanges();
      if (epoch.mustRollBack) {
        size.shrink(sent, epoch.failures);
        yield* this.rollBack();
      } else {
        size.grow();
        this.save();
      }
      if (!epoch.hasBacklog) return;
      const groups = epoch.takeBacklog(size.roots);
      sent = groups.reduce((sum, group) => sum + group.size, 0);
      yield* this.send(groups);
    }
  }

  private *gatherChanges(): Steps {
    for (const task of this.inside) if (task.state.isUnsaved) task.askForChanges();
    yield* this.settling.settle("protected");
  }

  private save(): void {
    const { participants, epoch, early } = this.parts;
    for (const task of this.inside) task.saveState();
    for (const watermark of participants.watermarks) watermark.save();
    for (const rejected of epoch.takeRejected()) this.parts.letters.addRejected(rejected);
    epoch.save();
    early.clear();
  }

  private *rollBack(): Steps {
    const { participants, epoch, early } = this.parts;
    for (const task of this.inside) task.rollBackState();
    for (const watermark of participants.watermarks) watermark.rollBack();
    epoch.rollBack();
    // The roots in the backlog start again too. Otherwise they would overtake the roots of the early tuples.
    if (early.hasPartialOutput) this.failures.restart(epoch.takeBacklog(Infinity), early.runs);
    early.clear();
    yield* this.settling.settle("protected");
  }

  private *send(groups: readonly RootGroup[]): Steps {
    for (const group of groups) {
      const { part } = this.parts;
      const edges = [...new Set(group.tuples.flatMap(({ route }) => route.edges))];
      while (edges.some(({ reader, room }) => room === 0 && part.zoneOf(reader.bolt.name) === "inside")) yield;
      for (const roots of group.members) if (!roots.history.failedInside) this.dispatcher.countIfRetry(roots);
      this.dispatcher.admit([group]);
      this.parts.services.scheduler.requestStep();
    }
  }

  private advanceWatermarks(): boolean {
    const { participants, serials } = this.parts;
    let oldest: number | undefined;
    let hasMoved = false;
    for (const watermark of participants.watermarks) {
      const tasks = watermark.hasTimes ? this.tasksReadyFor(watermark.bolt) : undefined;
      if (!tasks) continue;
      oldest ??= this.oldestOvertakenSerial();
      const time = watermark.advance(serials.next, oldest);
      if (time === undefined) continue;
      for (const task of tasks) task.advanceTo(time);
      hasMoved = true;
    }
    return hasMoved;
  }

  /** The bolt's tasks, if all of them may be sent a watermark. */
  private tasksReadyFor(bolt: string): BoltParticipant[] | undefined {
    const tasks = this.parts.participants.bolts.filter((task) => task.bolt.name === bolt);
    return tasks.every((task) => task.mayRunHooks()) ? tasks : undefined;
  }

  /** The lowest serial of a root that is being retried, or that a later root of its source has overtaken. */
  private oldestOvertakenSerial(): number {
    const { participants, part } = this.parts;
    let oldest = Math.min(...participants.spouts.map(({ oldestToReplay }) => oldestToReplay));
    for (const { source } of [...participants.spouts, ...participants.boltSources()]) {
      for (const { history, init, firstPendingSerial } of source.pending.all()) {
        const isOvertaken = history.isRetry || firstPendingSerial < source.coveredEnd;
        if (isOvertaken && !part.isOutput(init.route)) oldest = Math.min(oldest, firstPendingSerial);
      }
    }
    return oldest;
  }

  /**
   * Sends the tuples that were withheld from the output zone, and waits until they have settled. They become roots of
   * their own, so that a failure in the output zone retries only them.
   */
  private *deliverWithheld(): Steps {
    const { participants, epoch, serials, services } = this.parts;
    for (const { route, inbox, rows } of epoch.takeWithheld()) {
      while (route.edges[0].room === 0) yield;
      const { source } = participants.bolts.find((task) => task.inbox === inbox) ?? participants.bolts[0];
      this.dispatcher.launch(new Roots({ source, route, rows, serial: serials.take(rows.count) }));
      services.scheduler.requestStep();
    }
    yield* this.settling.settle("protected");
  }
}
