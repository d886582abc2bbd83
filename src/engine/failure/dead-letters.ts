import type { DeadLetter, Failure } from "../../model/dead-letter.ts";
import { sliceRows } from "../../values/rows.ts";
import type { Roots } from "../tracking/roots.ts";
import { storedForm } from "../tracking/stored-form.ts";
import { ReplayedLetters } from "./replayed-letters.ts";
import type { Services } from "./services.ts";

const WINDOW_LINE = /^(The .* will lack) this tuple if it becomes a dead letter\.$/m;
const MOST_WINDOWS_LOGGED = 100;

interface FailedRoots {
  readonly roots: Roots;
  readonly failure: Failure;
  readonly needsState: boolean;
  readonly rejected?: Rejected;
}

/** Tuples that a bolt has rejected for their event time. They have become roots of their own, bound for that bolt's task. */
export interface Rejected {
  readonly roots: Roots;
  readonly failure: Failure;
  /** How many of them come from dead letters that are being replayed. */
  readonly fromLetters: number;
  explain(row: number): string;
}

/** The changes to the dead letters that go into one transaction. */
export interface LetterChanges {
  readonly newLetters: readonly DeadLetter[];
  readonly spentLetters: readonly number[];
  /** Call it when the transaction is on disk. `firstId` is the id of the first letter that this run has stored. */
  confirm(firstId: number | undefined): void;
}

/**
 * Keeps roots that will not be retried until they are stored as dead letters. Their spouts are told only after that.
 */
export class DeadLetterQueue {
  /** How many letters of this run are in the store. */
  stored = 0;
  private readonly services: Services;
  private readonly waiting: FailedRoots[] = [];
  private windowsLogged = 0;
  private replay = new ReplayedLetters();

  constructor(services: Services) {
    this.services = services;
  }

  /** Whether there is nothing to add to the store and nothing to remove from it. */
  get isEmpty(): boolean {
    return this.waiting.length === 0 && this.replay.outcomes.isEmpty;
  }

  /**
   * Queues roots to be stored as dead letters. `needsState` says that they were on their way to a bolt with state, so
   * that a replay can count them only into that state.
   */
  add(roots: Roots, failure: Failure, needsState: boolean): void {
    const { source, serial } = roots.init;
    // A resumed run must not read these roots again, or it would store them twice.
    source.cover(serial + roots.count);
    this.waiting.push({ roots: roots.takeOut(0, roots.count), failure, needsState });
  }

  addRejected(rejected: Rejected): void {
    this.waiting.push({ roots: rejected.roots, failure: rejected.failure, needsState: true, rejected });
  }

  startReplay(): ReplayedLetters {
    this.replay = new ReplayedLetters();
    return this.replay;
  }

  takeChanges(): LetterChanges {
    const { replay } = this;
    const failed = this.waiting.splice(0);
    const failedAgain = failed.flatMap(({ roots: { init } }) => (init.isLetter ? [init.id as number] : []));
    const spentLetters = replay.takeProcessed().concat(failedAgain);
    const newLetters = failed.flatMap(lettersFor);
    const confirm = (firstId = Infinity) => {
      this.stored += newLetters.length - spentLetters.filter((id) => id >= firstId).length;
      replay.recordRemoval(spentLetters.length, failedAgain.length);
      for (const each of failed) this.end(each);
      for (const { rejected } of failed)
        if (rejected) replay.recordRejected(rejected.failure.reason, rejected.fromLetters);
    };
    return { newLetters, spentLetters, confirm };
  }

  private end({ roots, failure, rejected }: FailedRoots): void {
    const { listener, id, isLetter } = roots.init;
    const headline = `a root of ${roots.origin.component} was set aside as a dead letter (${failure.reason})`;
    if (!rejected) this.services.faults.once("warn", failure.component, headline, "", roots.count);
    this.logAffectedWindow(failure);
    if (id !== undefined && !isLetter) listener?.ackSetAside(id, roots.count);
    roots.end();
  }

  /**
   * Logs which window lacks a dead letter's tuple, if the error names one. A window bolt's adapter puts that name in
   * the error's last line. It needs a log line of its own, because repeats of the error are not logged.
   */
  private logAffectedWindow({ component, error }: Failure): void {
    const window = WINDOW_LINE.exec(error)?.[1];
    if (window === undefined || this.windowsLogged++ >= MOST_WINDOWS_LOGGED) return;
    const more =
      this.windowsLogged === MOST_WINDOWS_LOGGED ? " Further windows are named only in their dead letters." : "";
    const advice = "A replay counts it only while the window is open.";
    this.services.log("warn", component, `${window} a tuple that is now a dead letter. ${advice}${more}`);
  }
}

function lettersFor({ roots, failure, needsState, rejected }: FailedRoots): DeadLetter[] {
  const stored = storedForm(roots);
  return Array.from({ length: roots.count }, (_, row) => ({
    ...stored,
    rows: sliceRows(stored.rows, row, row + 1),
    failure: rejected ? { ...failure, error: rejected.explain(row) } : failure,
    needsState,
  }));
}
