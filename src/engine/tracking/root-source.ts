import type { Clock } from "../../base/clock.ts";
import type { Histogram } from "../../base/histogram.ts";
import { MIB } from "../../base/sizes.ts";
import type { Counts } from "./counts.ts";
import { PendingRoots } from "./pending-roots.ts";
import type { Roots } from "./roots.ts";

/** The most unfinished roots that one task may have, and the most memory that their values may take. */
const OPEN_ROOTS = 500_000;
const OPEN_ROOT_BYTES = 128 * MIB;

export interface SpoutAccounting {
  readonly counts: Counts;
  readonly clock: Clock;
  readonly latency: Histogram;
  readonly maxPending: number | undefined;
}

/** The unfinished roots of one task. */
export class RootSource {
  readonly attempts: number;
  /**
   * The counts that the outcomes of a spout's roots are added to. It is undefined for a bolt, whose counts are about
   * its inputs.
   */
  readonly counts: Counts | undefined;
  readonly pending = new PendingRoots<Roots>();
  /** How many of its roots have no outcome yet. */
  open = 0;
  /**
   * The next checkpoint must include each root whose serial number is below this value, because such a root may have
   * had an effect that is saved.
   */
  coveredEnd = 0;
  /** No root with this serial or a higher one has finished or failed an attempt. */
  triedEnd = 0;
  private bytes = 0;
  private readonly spout: SpoutAccounting | undefined;

  constructor(attempts: number, spout?: SpoutAccounting) {
    this.attempts = attempts;
    this.spout = spout;
    this.counts = spout?.counts;
  }

  /** How many more roots it may have. */
  get room(): number {
    return this.bytes >= OPEN_ROOT_BYTES ? 0 : Math.min(this.spout?.maxPending ?? Infinity, OPEN_ROOTS) - this.open;
  }

  now(): number {
    return this.spout?.clock.now() ?? 0;
  }

  add(roots: number, bytes: number): void {
    this.open += roots;
    this.bytes += bytes;
  }

  cover(endSerial: number): void {
    this.coveredEnd = Math.max(this.coveredEnd, endSerial);
  }

  markTried(endSerial: number): void {
    this.triedEnd = Math.max(this.triedEnd, endSerial);
  }

  recordLatency(emittedAt: number, roots: number): void {
    if (roots > 0) this.spout?.latency.record(this.now() - emittedAt, roots);
  }
}
