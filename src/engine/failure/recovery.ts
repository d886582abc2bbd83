import { counted } from "../../base/number-text.ts";
import type { DeadLetter, Failure, Parcel } from "../../model/dead-letter.ts";
import type { Checkpoint, RunStore } from "../../model/run-store.ts";
import { copyRows } from "../../values/partition.ts";
import { HOPELESS_ROOTS } from "../limits.ts";
import type { RunContext } from "../run/run-context.ts";
import type { Roots } from "../tracking/roots.ts";
import { UNTRACKED } from "../tracking/trees.ts";
import type { Health, Supply } from "./health.ts";
import { ReplayedLetters } from "./replayed-letters.ts";
import { Retries } from "./retries.ts";

/**
 * Whose fault a failure is. `each`: every root's own. `none`: nobody's. Otherwise some root's, so they are retried in
 * that many `groups` until the culprit fails alone. Roots that failed `together`, in one call or one tuple, are all at
 * fault if they do so again after each was sent alone.
 */
export type Blame = "each" | "none" | { readonly groups: number; readonly together: boolean };

/** Groups for a failure that is cheap to repeat, and for one that costs a restart each time. */
export const FEW_GROUPS = 4;
export const MANY_GROUPS = 256;

const LOST_BY: Record<Failure["reason"], string> = {
  exception: "raised on",
  fail: "failed",
  timeout: "timed out on",
  crash: "crashed while it had",
  refused: "could not send",
};

/** Takes roots from their first sending to their end: fully processed, handed back to their spout, or set aside. */
export class Recovery {
  /** Those of this run that no replay has spent. */
  deadLetters = 0;
  storing = false;
  /** Those of the latest replay. */
  replayed = new ReplayedLetters();
  /** The bolts that can fail roots. */
  readonly healths: Health[] = [];
  private readonly run: RunContext;
  private readonly storage: RunStore;
  private readonly retries: Retries;
  private readonly doomed: { roots: Roots; failure: Failure }[] = [];

  constructor(run: RunContext, storage: RunStore) {
    this.run = run;
    this.storage = storage;
    this.retries = new Retries(run);
  }

  get busy(): boolean {
    return this.retries.waiting > 0 || this.storing || this.doomed.length > 0;
  }

  /** Once a bolt uses state, retries are sent and dead letters are stored only as part of a checkpoint. */
  get awaitsCheckpoint(): boolean {
    return this.doomed.length > 0 || this.replayed.awaitCommit || (this.retries.waiting > 0 && this.retries.anyDue);
  }

  /** The lowest serial of a root that may yet reach a bolt's state. */
  get oldestSerial(): number {
    const waiting = this.retries.all(this.healths).filter(({ init }) => !init.outlet.committed);
    return waiting.reduce((oldest, { init }) => Math.min(oldest, init.serial), Infinity);
  }

  /** Sends roots on their way. Returns the receiving tasks if asked to. */
  launch(roots: Roots, needTaskIds = false): number[] | undefined {
    const { trees, round } = this.run;
    const { outlet, rows, directTask, untracked } = roots.init;
    const inRound = round.active && !outlet.committed;
    if (inRound) round.used = true;
    if (roots.resent) outlet.counts.replayed += rows.count;
    const nodes = untracked ? new Int32Array(rows.count) : trees.open(roots);
    const tasks = this.run.tracer.launch(roots, nodes, () => outlet.send(rows, nodes, directTask, needTaskIds));
    if (!untracked) trees.release(nodes);
    else if (inRound) round.pass(roots, 0, rows.count);
    else {
      if (!round.active) round.keepEarly(roots);
      roots.end(rows.count);
    }
    return tasks;
  }

  /** Takes up roots that an earlier run, or a spout that has died, had yet to retry. */
  resume(roots: Roots): void {
    this.retries.now(roots);
  }

  takeDue(): Roots[] {
    return [...this.retries.takeDue(() => true)].sort((a, b) => a.init.serial - b.init.serial);
  }

  carried(): Parcel[] {
    return this.retries.all(this.healths).flatMap((roots) => (roots.init.stored ? [] : roots.parcel));
  }

  /** Fails the trees of these nodes, which the caller still holds. */
  fail(nodes: readonly number[], failure: Failure, verdict: Blame, health: Health): void {
    const { trees, clock, round } = this.run;
    // With part of the state gone, a bolt may raise on the best of tuples.
    const blame =
      round.stateLost && !health.committed && (failure.reason === "exception" || failure.reason === "fail")
        ? "none"
        : verdict;
    const rootNodes = trees.openRoots(nodes);
    if (round.active) round.fail(rootNodes.filter((node) => !trees.rootsAt(node).init.outlet.committed));
    const suspects = new Set([health, ...trees.makers(nodes)]);
    const spans = trees.detach(rootNodes);
    const total = spans.reduce((sum, { start, end }) => sum + end - start, 0);
    for (const span of spans) {
      const roots = span.roots.split(span.start, span.end);
      const guilty =
        blame === "each" || (blame !== "none" && blame.together && (total === 1 || roots.groupLimit === 1));
      if (guilty) {
        if (!span.roots.probing && !health.spares(roots)) roots.failures++;
        health.failed(roots, roots.open, clock.now());
      } else if (blame !== "none") {
        for (const bolt of suspects) bolt.suspicious = true;
        const narrower = Math.min(Math.ceil(total / blame.groups), Math.floor((roots.groupLimit || Infinity) / 2));
        roots.groupLimit = Math.max(1, narrower);
      }
      this.afterFailure(roots, failure, guilty);
    }
    this.loseUntracked(nodes, failure, health);
    if (failure.reason === "exception" && health.acks === 0 && health.streak >= HOPELESS_ROOTS) {
      this.run.fail(
        `${health.bolt} raised on each of its first ${counted(HOPELESS_ROOTS, "root")}, so it looks broken:\n${failure.error}`,
      );
    }
  }

  /** Call it when a round has settled. `alone`: it had a single root, which must then be the cause. */
  judgeUntracked(alone: boolean): void {
    const { round, clock } = this.run;
    if (!round.untrackedFailure) return;
    const { failure, health } = round.untrackedFailure;
    if (!round.hasPassed) {
      if (round.failures === 0) this.noteLost(failure, 1);
    } else if (alone) {
      const roots = round.takeOnlyPassed();
      round.stateLost = true;
      roots.failures++;
      health.failed(roots, 1, clock.now());
      this.afterFailure(roots, failure, true);
    }
  }

  /** Sets aside roots that cannot be sent at all. */
  refuse(roots: Roots, failure: Failure): void {
    const { counts } = roots.init.source;
    if (counts) counts.failed += roots.open;
    this.run.report.once("error", failure.component, "emitted a tuple that cannot be sent", failure.error, roots.open);
    this.doomed.push({ roots, failure });
  }

  step(supplyOf: (health: Health) => Supply): void {
    const { retries } = this;
    retries.step(this.healths, supplyOf);
    if (this.run.round.active) return;
    if (this.doomed.length > 0 && !this.storing) this.store(undefined, []);
    if (retries.waiting > 0) for (const roots of retries.takeDue((outlet) => outlet.room > 0)) this.launch(roots);
  }

  /**
   * Stores the dead letters that are waiting and the checkpoint, and removes the replayed letters that it covers.
   * `storing` says when that is done.
   */
  store(checkpoint: Checkpoint | undefined, processedLetters: readonly number[], withDeadLetters = true): void {
    const doomed = withDeadLetters ? this.doomed.splice(0) : [];
    if (doomed.length === 0 && processedLetters.length === 0 && !checkpoint) return;
    this.storing = true;
    const failedAgain = doomed.flatMap(({ roots: { init } }) => (init.stored ? [init.id as number] : []));
    const spentLetters = processedLetters.concat(failedAgain);
    const newLetters = doomed.flatMap(({ roots, failure }) => lettersFor(roots, failure, this.run.round.active));
    this.storage.commit({ newLetters, spentLetters, checkpoint }, (error) => {
      this.storing = false;
      this.run.alarm.poke();
      if (error !== undefined) return this.run.fail(error);
      const { firstLetterId = Infinity } = this.storage;
      this.deadLetters += newLetters.length - spentLetters.filter((id) => id >= firstLetterId).length;
      this.replayed.removed += spentLetters.length;
      this.replayed.failedAgain += failedAgain.length;
      for (const { roots, failure } of doomed) {
        const { listener, id, outlet, stored } = roots.init;
        const headline = `a root of ${outlet.origin.component} was set aside as a dead letter (${failure.reason})`;
        this.run.report.once("warn", failure.component, headline, "", roots.open);
        if (id !== undefined && !stored) listener?.ackSetAside(id, roots.open);
        roots.end(roots.open);
      }
    });
  }

  private afterFailure(roots: Roots, failure: Failure, guilty: boolean): void {
    const { source, handBack, listener, outlet } = roots.init;
    const { round } = this.run;
    if (source.counts) source.counts.failed += roots.open;
    if (!guilty && round.active && !outlet.committed) {
      roots.resent = true;
      round.backlog.push(roots);
    } else if (handBack && listener?.takesBack) listener.handBack(roots);
    else if (!guilty) this.retries.now(roots);
    else if (roots.failures < source.attempts) this.retries.later(roots);
    else this.doomed.push({ roots, failure });
  }

  private loseUntracked(nodes: readonly number[], failure: Failure, health: Health): void {
    const { round, clock } = this.run;
    const count = nodes.reduce((sum, node) => sum + Number(node === UNTRACKED), 0);
    // Bolts that get only untracked tuples need not ack, so a timeout alone does not mean that one was lost.
    if (count === 0 || failure.reason === "timeout") return;
    if (failure.reason !== "crash") health.failed(undefined, count, clock.now());
    if (health.usesState) round.untrackedFailure = { failure, health };
    else this.noteLost(failure, count);
  }

  private noteLost({ component, reason }: Failure, count: number): void {
    this.run.report.lost(`${component} ${LOST_BY[reason]} an untracked tuple, which nothing replays`, count);
  }
}

function lettersFor({ parcel, init }: Roots, failure: Failure, hasState: boolean): DeadLetter[] {
  const { rows } = parcel;
  const needsState = hasState && !init.outlet.committed;
  return Array.from({ length: rows.count }, (_, row) => ({
    ...parcel,
    rows: copyRows(rows, row, row + 1),
    failure,
    needsState,
  }));
}
