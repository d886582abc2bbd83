const READING_MS = 0.001;

/** Time that jumps from one event to the next. As with a real clock, each reading is later, and a timer may be early. */
export class FakeClock {
  time = 0;
  timers = [];
  microtasks = [];

  now() {
    this.time += READING_MS;
    return this.time;
  }

  wallMs() {
    return this.time;
  }

  after(delayMs, callback) {
    const timer = { at: this.time + delayMs - 1.5 * READING_MS, callback };
    this.timers.splice(this.timers.findLastIndex((other) => other.at > timer.at) + 1, 0, timer);
    return () => {
      timer.callback = () => {};
    };
  }

  soon(callback) {
    this.microtasks.push(callback);
  }

  /** Runs one event and what follows from it at once. Returns false if there is none. */
  advance() {
    const timer = this.microtasks.length === 0 ? this.timers.pop() : { at: this.time, callback() {} };
    if (!timer) return false;
    this.time = Math.max(this.time, timer.at);
    timer.callback();
    for (let spins = 0; this.microtasks.length > 0; spins++) {
      if (spins > 10_000) throw new Error("the engine spins without waiting for anything");
      this.microtasks.shift()();
    }
    return true;
  }
}
