/**
 * The engine reads the time only through this interface, so that a simulation can supply a fake clock. Times are in
 * milliseconds.
 */
export interface Clock {
  now(): number;
  /** The time since 1970. Unlike `now`, it can jump. */
  wallMs(): number;
  /** Calls back once after the delay. Returns a function that cancels the call. */
  after(delayMs: number, callback: () => void): () => void;
  /** Calls back as soon as the current event has been handled. */
  soon(callback: () => void): void;
}

/**
 * Returns the next time that is a multiple of the period. Timers that use these times fire together and wake the
 * process only once. This matters because wake-ups are most of an idle host's CPU time.
 */
export function nextMultiple(now: number, periodMs: number): number {
  return (Math.floor(now / periodMs) + 1) * periodMs;
}
