// Decides, for one bolt, whether it is in an outage, whether its failed roots must wait before a retry, and whether it
// is so broken that the run must fail. tasks/in-flight-tuples.ts reports the bolt's acks, commit/root-failures.ts
// reports its failures, and run/spout-demand.ts says whether new roots can still come. docs/faults.md states the rules
// for users.
import { backoff } from "../../base/backoff.ts";
import { Deque } from "../../base/deque.ts";
import { counted, duration } from "../../base/number-text.ts";
import type { Roots } from "../tracking/roots.ts";
import type { Services } from "./services.ts";

/**
 * Whether new roots can still come to show that a bolt works.
 *
 * - `live`: they can.
 * - `awaited`: they can, but a client or other roots are waiting for the failed ones.
 * - `capped`: the failed roots themselves use up the spouts' `max_pending`.
 * - `ended`: the input has ended.
 * - `stopped`: the run was told to stop.
 */
export type Supply = "live" | "awaited" | "capped" | "ended" | "stopped";

/**
 * How long failed roots wait for the bolt to ack something, counted from the last time that it failed a new root.
 * `outage` applies during an outage, and `open` while the breaker is open without one.
 */
const WAIT_MS: Record<Supply, { readonly open: number; readonly outage: number }> = {
  live: { open: 60_000, outage: Infinity },
  awaited: { open: 10_000, outage: 180_000 },
  capped: { open: 0, outage: 180_000 },
  ended: { open: 0, outage: 10_000 },
  stopped: { open: 0, outage: 0 },
};

/**
 * This many failed roots in a row are an outage. The lower figure applies when `max_pending` lets the spouts give no
 * more roots.
 */
const OUTAGE_ROOTS = 20;
const OUTAGE_ROOTS_WHEN_CAPPED = 3;
/** The acks of a batch may come after its fails, so an outage is declared only after this long. */
const OUTAGE_DELAY_MS = 50;
/**
 * A probe is a waiting root that is retried to test the bolt. The wait between probes starts at the first figure, and
 * doubles until it reaches the second.
 */
const PROBE_BACKOFF_MS = { open: [500, 16_000], outage: [100, 1000] } as const;
/** During an outage, each spout task is asked for only this many tuples, this often. */
export const OUTAGE_SUPPLY = { tuples: 50, everyMs: 250 } as const;
/** A bolt is broken if it has never acked, and has raised on this many roots for this long. */
const BROKEN = { roots: 1000, ms: 10_000 } as const;

/**
 * Tells an outage of a bolt from bad data. The breaker opens when the bolt fails a root for the first time, and closes
 * when any of its tasks acks. While it is open, a failure says little about the root, so roots on their last attempt
 * wait here. They are retried one at a time to test the bolt, and those tries cost no attempt.
 */
export class CircuitBreaker {
  readonly bolt: string;
  /** How often the bolt has acked something. */
  acks = 0;
  /** So many roots have failed in a row that all retries wait, and the spouts are slowed. */
  isOutage = false;
  private readonly services: Services;
  private readonly inputIsFinite: boolean;
  private readonly waiting = new Deque<Roots>();
  /** The roots that the bolt has failed for the first time since its last ack. The breaker is open while there are any. */
  private failedInARow = 0;
  private failedBeforeFirstAck = 0;
  private openedAt = 0;
  private lastNewFailureAt = 0;
  private outageSince = 0;
  private acksAtLastStep = 0;
  private probes = 0;
  private lastProbeAt = 0;

  constructor(bolt: string, inputIsFinite: boolean, services: Services) {
    this.bolt = bolt;
    this.inputIsFinite = inputIsFinite;
    this.services = services;
  }

  /** Whether `step` has anything to do. */
  get isActive(): boolean {
    return this.failedInARow > 0 || this.isOutage || this.waiting.length > 0;
  }

  get hasWaiting(): boolean {
    return this.waiting.length > 0;
  }

  recordAck(): void {
    this.acks++;
    this.failedInARow = 0;
  }

  /**
   * Closes the breaker. Call it when the tuples that just failed were sent before a tuple that the bolt has acked,
   * which shows that the bolt worked after them.
   */
  recordFailureBeforeAck(): void {
    this.failedInARow = 0;
  }

  /** Records roots that the bolt has failed for the first time, or untracked tuples. */
  recordFailure(count: number, isTracked: boolean): void {
    const now = this.services.clock.now();
    if (this.acks === 0) {
      if (this.failedBeforeFirstAck === 0) this.openedAt = now;
      this.failedBeforeFirstAck += count;
      // Before the bolt's first ack, the breaker stays closed in two cases: the input is finite files, so the job can
      // simply be run again; or the tuples are untracked, so the bolt need never ack.
      if (this.inputIsFinite || !isTracked) return;
    }
    if (this.failedInARow === 0) {
      this.openedAt = this.lastProbeAt = now;
      this.probes = 0;
    }
    this.failedInARow += count;
    this.lastNewFailureAt = now;
  }

  /** Call it after an exception. It ends the run if the bolt has never worked and is unlikely to start working. */
  failRunIfBroken(traceback: string): void {
    if (this.acks > 0 || this.failedBeforeFirstAck < BROKEN.roots) return;
    if (!this.inputIsFinite && this.services.clock.now() < this.openedAt + BROKEN.ms) return;
    this.services.fail(
      `${this.bolt} raised on each of its first ${counted(BROKEN.roots, "root")}, so it looks broken:\n${traceback}`,
    );
  }

  /** Keeps roots that are due for a retry, if they have to wait. Returns whether it did. */
  hold(roots: Roots): boolean {
    const { history, init } = roots;
    const isLastAttempt = history.failures + 1 >= init.source.attempts;
    const mustWait = this.failedInARow > 0 && (this.isOutage || isLastAttempt);
    if (mustWait) this.waiting.push(roots);
    return mustWait;
  }

  /** Returns the waiting roots that may be retried now. */
  step(supply: Supply): Roots[] {
    const hasAcked = this.acks > this.acksAtLastStep;
    this.acksAtLastStep = this.acks;
    if (this.isOutage && hasAcked) this.endOutage();
    if (!this.isOutage) this.detectOutage(supply);
    if (this.waiting.length === 0) return [];
    const state = this.isOutage ? "outage" : "open";
    const { scheduler } = this.services;
    if (hasAcked || this.failedInARow === 0 || scheduler.reachedOrWake(this.lastNewFailureAt + WAIT_MS[supply][state]))
      return this.waiting.drain();
    const probeAt = this.lastProbeAt + backoff(PROBE_BACKOFF_MS[state], this.probes);
    return scheduler.reachedOrWake(probeAt) ? [this.takeProbe()] : [];
  }

  private detectOutage(supply: Supply): void {
    const { scheduler, clock, faults } = this.services;
    const enough = supply === "capped" ? OUTAGE_ROOTS_WHEN_CAPPED : OUTAGE_ROOTS;
    if (this.failedInARow < enough || !scheduler.reachedOrWake(this.openedAt + OUTAGE_DELAY_MS)) return;
    this.isOutage = true;
    this.outageSince = clock.now();
    faults.once(
      "warn",
      this.bolt,
      "fails everything that it gets, so something that it needs may be down; the flow is slowed until it acks again",
      `It has failed ${counted(this.failedInARow, "root")} in a row. They wait, and use up no more attempts meanwhile.`,
    );
  }

  private endOutage(): void {
    const { clock, faults } = this.services;
    this.isOutage = false;
    const details = `It was down for ${duration(clock.now() - this.outageSince)}.`;
    faults.once("info", this.bolt, "works again, and the flow is back to full speed", details);
  }

  private takeProbe(): Roots {
    this.lastProbeAt = this.services.clock.now();
    this.probes++;
    const roots = this.waiting.shift() as Roots;
    if (roots.count > 1) this.waiting.push(roots.split(1, roots.count));
    return roots.split(0, 1, { ...roots.history, freeFailures: roots.history.freeFailures + 1 });
  }
}
