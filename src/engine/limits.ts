// The engine's bounds and timings. docs/faults.md states them for users.

import { MIB } from "../base/sizes.ts";

/** A batch holds about this much of its reader's work, within the two caps below. */
export const BATCH_MS = 20;
export const BATCH_TUPLES = 16_384;
/** A built-in sink's time goes mostly on the round trip, so smaller batches would only slow it. */
export const SINK_BATCH_TUPLES = 1024;
export const BATCHES_IN_FLIGHT = 4;
/** A batch that is dealt among many tasks becomes many small ones. Behind a full queue, they may gather for this long. */
export const BACKED_UP_FILL_MS = 80;

/** A queue with this much of its reader's work, or this many bytes, is full: its senders get no more input. */
export const QUEUE_MS = 100;
export const QUEUE_BYTES = 8 * MIB;
/** Past this weight the host stops reading from the senders too. */
export const QUEUE_THROTTLE_BYTES = 32 * MIB;
/** An edge that closes a cycle can hold nobody back, so past this weight the run fails. */
export const CYCLE_BYTES = 512 * MIB;

/** What the host spends on keeping a run of tuples, and on each tuple, beside their bytes. */
export const RUN_OVERHEAD_BYTES = 400;
export const TUPLE_OVERHEAD_BYTES = 16;

/** Per task: unfinished roots, their weight, and tuples that a bolt holds unsettled. */
export const OPEN_ROOTS = 500_000;
export const OPEN_ROOT_BYTES = 128 * MIB;
export const HELD_TUPLES = 2_000_000;
export const HELD_BATCHES = 200_000;

/** What waits for a checkpoint on its way to sinks and `after_commit` bolts; this much brings the checkpoint forward. */
export const WITHHELD_BYTES = 64 * MIB;

/** How often deadlines are checked, unless one is short. */
export const WATCH_MS = 250;

/** Waits that double from the first figure to the second. */
export const RESTART_BACKOFF_MS = [50, 1000] as const;
export const RETRY_BACKOFF_MS = [100, 5000] as const;
export const PROBE_BACKOFF_MS = [100, 1000] as const;

/** A bolt that raises on this many roots before it has acked one is taken to be broken. */
export const HOPELESS_ROOTS = 1000;

/** A working bolt that fails this many roots in a row is taken to be down; fewer do when `max_pending` allows no more. */
export const OUTAGE_ROOTS = 20;
export const OUTAGE_ROOTS_WHEN_CAPPED = 3;
/** While a bolt is down, each spout task is asked for this many tuples this often. */
export const OUTAGE_TRICKLE = { tuples: 50, everyMs: 250 } as const;
/** How long a last attempt waits for a sign that the bolt works, by what the spouts can still supply. */
export const PATIENCE_MS = { quiet: 5000, exhausted: 10_000, capped: 180_000 } as const;

export function weight(bytes: number, tuples: number): number {
  return bytes + tuples * TUPLE_OVERHEAD_BYTES + RUN_OVERHEAD_BYTES;
}
