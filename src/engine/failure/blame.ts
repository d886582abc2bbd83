// Decides whose fault a failure is, and what it costs. A failure costs a root an attempt only if it was that root's own.
import type { Failure } from "../../model/dead-letter.ts";
import type { Ending } from "../../model/task.ts";
import type { History } from "../tracking/roots.ts";
import { FEW_GROUPS, MANY_GROUPS } from "./halving.ts";

/**
 * How many failures are free for a root that was fully processed and then rolled back for another root's failure. Without
 * them, a bolt that fails at random would get another chance to fail the root with each rollback.
 */
const FREE_FAILURES_AFTER_SUCCESS = 5;

/**
 * Whose fault a failure of several roots is.
 *
 * - `each`: each root failed on its own.
 * - `none`: no root is at fault.
 * - Otherwise one of them may be at fault, and they are retried in this many `groups` until it fails alone. `together` says
 *   that they failed in a single call or tuple, so a root that was alone in it is at fault.
 */
export type Blame = "each" | "none" | { readonly groups: number; readonly together: boolean };

/**
 * The blame for an exception. It fails a whole call, which can have several roots under `process_many` or when a tuple
 * has several anchors.
 */
export const BLAME_FOR_EXCEPTION: Blame = { groups: FEW_GROUPS, together: true };
/** The blame when the bolt called `fail` on tuples, or held them past its timeout: each root is at fault. */
export const BLAME_FOR_EACH: Blame = "each";
/**
 * The blame for roots that share an emit with a failed root. They are not at fault, but they are retried in smaller
 * groups, so that fewer roots are tied next time.
 */
export const BLAME_FOR_TIE = { groups: FEW_GROUPS, together: false } as const;

/**
 * Returns the blame for a batch in which the task is stuck on an unknown tuple. `nodes` are those of the batch's
 * tuples.
 */
export function blameForStuckBatch(nodes: readonly number[]): Blame {
  return { groups: MANY_GROUPS, together: isOneTuple(nodes) };
}

export interface Crash {
  readonly ending: Ending;
  /** The process had just failed a tuple, or was stuck on one that timed out. That tuple has been blamed already. */
  readonly causeIsKnown: boolean;
  /** The nodes of all its unsettled tuples. */
  readonly unsettled: readonly number[];
  /**
   * `working` has the nodes of the unsettled tuples in the batch that the process was working on. `wasSentAlone` says
   * whether that batch was a suspected root that was sent alone.
   */
  readonly working: readonly number[];
  readonly wasSentAlone: boolean;
  /** Whether the task held tuples from batches that it had answered. */
  readonly wasHolding: boolean;
}

/** Which tuples may have killed a process, and their blame. The other unsettled tuples have none. */
export function blameForCrash(crash: Crash): { suspects: readonly number[]; blame: Blame } {
  const { ending, causeIsKnown, unsettled, working, wasSentAlone, wasHolding } = crash;
  if (ending.kind === "terminated" || causeIsKnown) return { suspects: unsettled, blame: "none" };
  // If a root was sent alone, it is the only suspect. Tuples held from earlier batches may stay in the task however
  // small the groups get, so with them as suspects the search would never end.
  const suspects = wasSentAlone && isOneTuple(working) ? working : unsettled;
  // A bolt that holds tuples needs about a tick for each group, so it gets fewer groups.
  return { suspects, blame: { groups: wasHolding ? FEW_GROUPS : MANY_GROUPS, together: isOneTuple(suspects) } };
}

/**
 * Returns the blame to use while the epoch has lost part of its state. A bolt may then raise on a good tuple or fail
 * it, so those failures blame no root.
 */
export function blameWithoutState(blame: Blame, { reason }: Failure): Blame {
  return reason === "exception" || reason === "fail" ? "none" : blame;
}

/**
 * Whether a failed root is at fault. `roots` is the number of roots that failed together, and `groupLimit` is the most
 * roots that it could be sent with, or 0 for no limit.
 */
export function isAtFault(blame: Blame, roots: number, groupLimit: number): boolean {
  return blame === "each" || (blame !== "none" && blame.together && (roots === 1 || groupLimit === 1));
}

/**
 * Like `isAtFault`, for a root in the protected part, where a root at fault loses its place in the order. Another
 * program may have killed the process, so a crash counts only if it happens again when the root is sent alone.
 */
export function isAtFaultInside(blame: Blame, roots: number, groupLimit: number, { reason }: Failure): boolean {
  return isAtFault(blame, roots, groupLimit) && (reason !== "crash" || groupLimit === 1);
}

/**
 * The history of roots after a failure in `bolt` that was their own fault. If their last attempt is also their first
 * failure in that bolt, they get one more: two bolts that share a database fail one after the other in the same outage.
 */
export function afterOwnFailure(history: History, bolt: string, attempts: number): History {
  const { failures, freeFailures, failedIn } = history;
  const isNewBolt = !failedIn.includes(bolt);
  const getsOneMore = isNewBolt && failedIn.length > 0 && failures + 1 >= attempts;
  return {
    ...history,
    failures: freeFailures > 0 || getsOneMore ? failures : failures + 1,
    freeFailures: Math.max(0, freeFailures - 1),
    failedIn: isNewBolt ? [...failedIn, bolt] : failedIn,
  };
}

/** What changes for roots that were fully processed and then rolled back. They have shown that they can pass. */
export const AFTER_ROLLED_BACK_SUCCESS = { failures: 0, freeFailures: FREE_FAILURES_AFTER_SUCCESS, groupLimit: 0 };

/** Whether there is at least one node and all are equal, which means that their tuples belong to the same roots. */
export function isOneTuple(nodes: readonly number[]): boolean {
  return nodes.length > 0 && nodes.every((node) => node === nodes[0]);
}
