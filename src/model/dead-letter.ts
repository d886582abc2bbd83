import type { Rows } from "../values/rows.ts";

export interface Failure {
  /** `refused`: the root itself could not be sent. `late` and `future`: a bolt rejected the tuple for its event time. */
  readonly reason: "exception" | "fail" | "timeout" | "crash" | "refused" | "late" | "future";
  /** The component and the task that failed it. */
  readonly component: string;
  readonly task: number;
  /** The traceback, or what else is known. */
  readonly error: string;
}

/** Names a task across runs. Its id cannot do that, because ids shift when any component is added or scaled. */
export interface TaskPlace {
  readonly bolt: string;
  readonly index: number;
}

/** A run of roots in the form in which a checkpoint or a dead letter keeps it, so that a later run can send it. */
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
  /** Set for carried roots that keep their order: the index of their task, and the first one's serial in that run. */
  readonly order?: { readonly task: number; readonly serial: number } | undefined;
}

/** A single root that ran out of attempts. */
export interface DeadLetter extends StoredRoots {
  readonly failure: Failure;
  /** It was on its way to bolts with state, and can be counted only into that state. */
  readonly needsState: boolean;
}
