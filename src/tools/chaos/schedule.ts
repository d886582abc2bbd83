import { createHash } from "node:crypto";

/**
 * `kill` ends a task's process, and `slow` stops it briefly over and over. `freeze` stops it for less time than any of
 * its timeouts. `hang` stops it for longer than its `liveness` time.
 */
export type FaultKind = "kill" | "hang" | "freeze" | "slow";

/**
 * The kind of each fault is drawn from this list, so repeats make a kind likelier. A hang is rare because each one
 * lasts for the task's whole `liveness` time.
 */
const KINDS: readonly FaultKind[] = ["kill", "kill", "kill", "kill", "hang", "freeze", "freeze", "slow", "slow"];

export interface Plan {
  readonly seed: number;
  /** The average number of faults in a second. */
  readonly rate: number;
  readonly durationMs: number;
}

export interface PlannedFault {
  /** When the fault is injected, counted from the first request for tuples. */
  readonly atMs: number;
  readonly kind: FaultKind;
  /** A fraction, from 0 up to 1, that chooses the task. `length` is such a fraction too, and chooses the duration. */
  readonly target: number;
  readonly length: number;
}

/** Gives the faults in order of time. The same plan always gives the same faults. */
export function* schedule({ seed, rate, durationMs }: Plan): Generator<PlannedFault> {
  for (let index = 0, atMs = 0; ; index++) {
    const digest = createHash("sha256").update(`${seed} ${index}`).digest();
    const [gap, kind, target, length] = [0, 4, 8, 12].map((offset) => digest.readUInt32BE(offset) / 2 ** 32);
    atMs += (2000 * gap) / rate;
    if (atMs > durationMs) return;
    yield { atMs, kind: KINDS[Math.floor(kind * KINDS.length)], target, length };
  }
}
