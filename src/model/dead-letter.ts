import type { Rows } from "../values/rows.ts";

export interface Failure {
  /** `refused`: the root itself could not be sent. */
  readonly reason: "exception" | "fail" | "timeout" | "crash" | "refused";
  /** The component and the task that failed it. */
  readonly component: string;
  readonly task: number;
  /** The traceback, or what else is known. */
  readonly error: string;
}

/** Names a task in a way that lasts, which its id does not: that shifts when any component is added or rescaled. */
export interface TaskPlace {
  readonly bolt: string;
  readonly index: number;
}

/** Roots as they are stored, so that a later run can send them. */
export interface Parcel {
  readonly source: string;
  readonly stream: string;
  readonly fields: readonly string[];
  /** The receiver of a direct emit. */
  readonly direct?: TaskPlace | undefined;
  /** Set for tuples that were withheld until a commit: the only task that is to get them. */
  readonly target?: TaskPlace | undefined;
  readonly rows: Rows;
  readonly attempts: number;
}

/** A single root that ran out of attempts. */
export interface DeadLetter extends Parcel {
  readonly failure: Failure;
  /** It was on its way to bolts with state, and can be counted only into that state. */
  readonly needsState: boolean;
}
