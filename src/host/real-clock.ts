import type { Clock } from "../base/clock.ts";

/** Cheaper than `queueMicrotask`, which makes an async resource for each call. */
const RESOLVED = Promise.resolve();
let calls = 0;

export const realClock: Clock = {
  now: () => performance.now(),
  after(delayMs, callback) {
    const timer = setTimeout(callback, Math.ceil(delayMs));
    return () => clearTimeout(timer);
  },
  soon(callback) {
    // Microtasks that follow each other without end would shut out signals and pipes.
    if (++calls % 1000 === 0) setImmediate(callback);
    else void RESOLVED.then(callback);
  },
};
