/** The engine's only sense of time, so that a simulation can supply its own. Times are in milliseconds. */
export interface Clock {
  now(): number;
  /** Calls back once after the delay. Returns a function that cancels the call. */
  after(delayMs: number, callback: () => void): () => void;
  /** Calls back as soon as the current event has been handled. */
  soon(callback: () => void): void;
}

/** The next multiple of a period. Timers that keep to these share a wake-up, which is most of what an idle host costs. */
export function nextBeat(now: number, periodMs: number): number {
  return (Math.floor(now / periodMs) + 1) * periodMs;
}
