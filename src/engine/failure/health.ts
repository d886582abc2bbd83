import { Deque } from "../../base/deque.ts";
import { OUTAGE_ROOTS, OUTAGE_ROOTS_WHEN_CAPPED, PATIENCE_MS, RETRY_BACKOFF_MS } from "../limits.ts";
import type { Roots } from "../tracking/roots.ts";

/** What new input a bolt can still expect: `capped` spouts have too many unfinished roots to give any. */
export type Supply = "live" | "capped" | "exhausted" | "stopped";

/**
 * Whether a bolt works, judged over all its tasks. A failure says little about a root while the bolt fails everything,
 * so retries wait here for a sign that it works.
 */
export class Health {
  readonly bolt: string;
  /** It gets only what no rollback can undo. */
  readonly committed: boolean;
  usesState = false;
  /** How often it has acked something. */
  acks = 0;
  /** It has held a tuple until that timed out. */
  hasForgotten = false;
  /** Roots that it has failed since its last ack, and that had never failed before. */
  streak = 0;
  /** It crashed, timed out or tied failing roots together, so roots with a group limit reach it in small groups. */
  suspicious = false;
  /** It has been taken to be down, and has not acked since. */
  downSince: number | undefined;
  acksWhenDown = 0;
  readonly parked = new Deque<Roots>();
  probes = 0;
  lastProbeAt = 0;
  private streakSince = 0;
  private failedAt = 0;

  constructor(bolt: string, committed: boolean) {
    this.bolt = bolt;
    this.committed = committed;
  }

  acked(): void {
    this.acks++;
    this.streak = 0;
  }

  /** It failed tuples from before one that it has acked, which is no streak. */
  failedAmongSuccesses(): void {
    this.streak = 0;
  }

  /** `roots` is undefined for untracked tuples. */
  failed(roots: Roots | undefined, count: number, now: number): void {
    if (roots?.failedBy === undefined) {
      if (this.streak === 0) this.streakSince = now;
      this.streak += count;
    }
    this.failedAt = now;
    if (roots) {
      roots.failedBy = this;
      roots.acksAtFailure = this.acks;
    }
  }

  /**
   * Whether this failure must not be the roots' last. It is another bolt's than the one whose sign they waited for, and
   * bolts that share a database go down together.
   */
  spares(roots: Roots): boolean {
    const isLast = roots.failures + 1 >= roots.init.source.attempts;
    if (!isLast || this.acks === 0 || (roots.failedBy ?? this) === this || roots.sparedBy.includes(this)) return false;
    roots.sparedBy = [...roots.sparedBy, this];
    return true;
  }

  /** When it counts as down, unless it acks first; the acks of a batch may trail its fails. */
  downAt(supply: Supply): number {
    const enough = this.acks > 0 && this.streak >= (supply === "capped" ? OUTAGE_ROOTS_WHEN_CAPPED : OUTAGE_ROOTS);
    return enough ? this.streakSince + RETRY_BACKOFF_MS[0] / 2 : Infinity;
  }

  /** When roots that this bolt failed may use their next attempt, as things stand. */
  retryAt(roots: Roots, supply: Supply, anotherIsDown: boolean): number {
    if (this.acks === 0 || supply === "stopped") return 0;
    if (this.downSince !== undefined) return supply === "live" ? Infinity : this.downSince + PATIENCE_MS[supply];
    const lastAttempt = roots.failures + 1 >= roots.init.source.attempts;
    if (!lastAttempt || this.acks > roots.acksAtFailure || supply !== "live") return 0;
    return anotherIsDown ? Infinity : this.failedAt + PATIENCE_MS.quiet;
  }
}
