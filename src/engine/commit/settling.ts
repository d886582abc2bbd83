// Decides whether a set of bolts has settled, that is, has no work left that a checkpoint, a change of scale or the end
// of the run must wait for. The inputs are each task's status, which tasks/bolt-worker.ts supplies, and the gate's
// status, from gate.ts.
import type { Steps } from "../../base/steps.ts";
import type { CommitParts } from "./commit-parts.ts";
import type { BoltParticipant } from "./participants.ts";

/** How long a checkpoint waits for a bolt that holds tuples, before it is put off. */
const HOLDER_WAIT_MS = 100;

/** Which bolts a method of `Settling` looks at. */
export type Scope = "protected" | "outside" | "all";

/** Bolts have settled when none has a tuple queued, is working on one, or holds one that it can be expected to settle. */
export class Settling {
  /** A checkpoint is emptying the bolts outside as well, so the spouts' emits wait. */
  drainsOutside = false;
  private readonly parts: CommitParts;

  constructor(parts: CommitParts) {
    this.parts = parts;
  }

  setDrainsOutside(drains: boolean): void {
    this.drainsOutside = drains;
  }

  /** Whether a checkpoint is waiting for this bolt to settle, so that it should start no work of its own. */
  isPaused(bolt: string): boolean {
    return this.drainsOutside || (this.parts.gate.isClosed && !this.parts.part.isOutside(bolt));
  }

  /** Whether tuples are on their way to this bolt: in a bolt that feeds it, or ready at the open gate. */
  isFedFromAbove(bolt: string): boolean {
    return this.anyAbove(bolt, ({ isFed }) => isFed);
  }

  /** Whether a task of this bolt has tuples queued or is working on some, or tuples are on their way to the bolt. */
  isFed(bolt: string): boolean {
    return this.anyAtOrAbove(bolt, ({ isFed }) => isFed);
  }

  isBusy(scope: Scope): boolean {
    return this.boltsIn(scope).some(({ isBusy }) => isBusy) || (scope === "all" && this.parts.gate.hasReadyRoots);
  }

  /** The tasks that hold tuples and can be expected to settle them. */
  holders(scope: Scope): BoltParticipant[] {
    return this.boltsIn(scope).filter((task) => task.isHolding && task.isExpectedToAck);
  }

  /**
   * Asks each task that holds tuples to flush, once neither its bolt nor any bolt that feeds it is busy. Bolts upstream
   * are therefore asked first.
   */
  flushHolders(scope: Scope): void {
    for (const task of this.boltsIn(scope)) {
      if (task.isHolding && !this.anyAtOrAbove(task.bolt.name, ({ isBusy }) => isBusy)) task.flush();
    }
  }

  /**
   * Calls `flushHolders`, but only if some bolt uses state. A flush changes how a bolt groups its tuples, and in the
   * middle of the input only exact state is worth that.
   */
  flushForState(scope: Scope): void {
    if (this.parts.part.hasState) this.flushHolders(scope);
  }

  /**
   * Flushes the bolts in `scope`, and waits with no time limit until they have settled. Tuples that a bolt keeps
   * holding fail at its timeout, which ends the wait.
   */
  *settle(scope: Scope): Steps {
    for (this.flushHolders(scope); this.isBusy(scope) || this.holders(scope).length > 0; this.flushHolders(scope))
      yield;
  }

  /**
   * Waits until the bolts in `scope` have settled, and returns true. Returns false instead if a bolt keeps holding
   * tuples, which it may do because it is waiting for more.
   */
  *settleBriefly(scope: Scope): Steps<boolean> {
    const { clock, scheduler } = this.parts.services;
    for (;;) {
      this.flushForState(scope);
      const holders = this.holders(scope);
      if (!this.isBusy(scope) && !holders.some(({ nextTickAt }) => nextTickAt <= clock.now())) {
        if (holders.length === 0) return true;
        if (holders.every(({ workedAt }) => scheduler.reachedOrWake(workedAt + HOLDER_WAIT_MS))) return false;
      }
      yield;
    }
  }

  /**
   * Whether all bolts have settled enough, at the end of the input, for the next `finish` to run. A bolt may still hold
   * tuples if it need not ack, or if its own `finish` or one upstream has yet to run.
   */
  hasSettledForFinish(): boolean {
    if (this.isBusy("all")) return false;
    return this.boltsIn("all").every((task) => {
      if (!task.isHolding) return true;
      const mayKeep = !task.isExpectedToAck || this.anyAtOrAbove(task.bolt.name, ({ awaitsFinish }) => awaitsFinish);
      return mayKeep && task.hasHadTimeToSettle();
    });
  }

  private anyAtOrAbove(name: string, test: (task: BoltParticipant) => boolean): boolean {
    return this.boltsIn("all").some((task) => task.bolt.name === name && test(task)) || this.anyAbove(name, test);
  }

  /**
   * Whether a task upstream of this bolt passes `test`, or, for a protected bolt, roots are ready at the open gate.
   * While the gate is closed, tasks outside do not count for a protected bolt, because their tuples cannot reach it.
   */
  private anyAbove(name: string, test: (task: BoltParticipant) => boolean): boolean {
    const { graph, gate, part } = this.parts;
    const isProtected = !part.isOutside(name);
    if (isProtected && !gate.isClosed && gate.isFlowing) return true;
    return this.boltsIn(isProtected && gate.isClosed ? "protected" : "all").some(
      (task) => test(task) && task.bolt.name !== name && graph.feeds(task.bolt.name, name),
    );
  }

  private boltsIn(scope: Scope): readonly BoltParticipant[] {
    const { participants, part } = this.parts;
    if (scope === "all") return participants.bolts;
    return participants.bolts.filter(({ bolt }) => part.isOutside(bolt.name) === (scope === "outside"));
  }
}
