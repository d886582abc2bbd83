import type { Rows } from "../values/rows.ts";

export interface Failure {
  /**
   * How the root failed. `refused` means that the root itself could not be sent. `late` and `future` mean that a bolt
   * rejected the tuple for its event time.
   */
  readonly reason: "exception" | "fail" | "timeout" | "crash" | "refused" | "late" | "future";
  /** The component and the task that failed it. */
  readonly component: string;
  readonly task: number;
  /** The traceback, or what else is known. */
  readonly error: string;
}

/** Names a task across runs. A task id cannot do that, because ids change when any component is added or scaled. */
export interface TaskPlace {
  readonly bolt: string;
  readonly index: number;
}

/**
 * Roots that were emitted together, in the form in which a checkpoint or a dead letter stores them for a later run to
 * send.
 */
export interface StoredRoots {
  readonly source: string;
  readonly stream: string;
  readonly fields: readonly string[];
  /** The receiver of a direct emit. */
  readonly direct?: TaskPlace | undefined;
  /** The only task that is to get them, for tuples that a grouping had already assigned. */
  readonly target?: TaskPlace | undefined;
  readonly rows: Rows;
  readonly attempts: number;
  /**
   * Set for carried roots that keep their order: the index of the task that emitted them, and the first root's serial
   * number in the run that stored them.
   */
  readonly order?: { readonly task: number; readonly serial: number } | undefined;
}

/** A single root that ran out of attempts. */
export interface DeadLetter extends StoredRoots {
  readonly failure: Failure;
  /** Whether the root was on its way to bolts with state. If so, a replay can count it only into that state. */
  readonly needsState: boolean;
}
