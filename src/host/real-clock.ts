import type { Clock } from "../base/clock.ts";

/** Calling `then` on this promise is cheaper than `queueMicrotask`, which creates an async resource for each call. */
const RESOLVED = Promise.resolve();
let calls = 0;

export const realClock: Clock = {
  now: () => performance.now(),
  wallMs: () => Date.now(),
  after(delayMs, callback) {
    const timer = setTimeout(callback, Math.ceil(delayMs));
    return () => clearTimeout(timer);
  },
  soon(callback) {
    // An endless chain of microtasks would keep Node from handling signals and pipes, so every thousandth call waits
    // for the event loop.
    if (++calls % 1000 === 0) setImmediate(callback);
    else void RESOLVED.then(callback);
  },
};
