import type { Clock } from "./clock.ts";

/** Runs one step function whenever it is requested. It uses a single timer, however many callers wait for a time. */
export class StepScheduler {
  private readonly clock: Clock;
  private readonly step: () => void;
  private isRequested = false;
  private isStopped = false;
  private timerAt = Infinity;
  private cancelTimer: (() => void) | undefined;

  constructor(clock: Clock, step: () => void) {
    this.clock = clock;
    this.step = step;
  }

  /** Runs a step as soon as the current event has been handled. */
  requestStep(): void {
    if (this.isRequested) return;
    this.isRequested = true;
    this.clock.soon(() => {
      this.isRequested = false;
      if (!this.isStopped) this.step();
    });
  }

  /**
   * Returns true if `time` has come. Otherwise it makes sure that a step runs by then. A step may also run earlier, and the
   * scheduler remembers only the earliest time, so a caller must ask again in each step.
   */
  reachedOrWake(time: number): boolean {
    const delay = time - this.clock.now();
    if (delay <= 0) return true;
    if (time < this.timerAt && !this.isStopped) {
      this.cancelTimer?.();
      this.timerAt = time;
      this.cancelTimer = this.clock.after(delay, () => {
        this.timerAt = Infinity;
        this.step();
      });
    }
    return false;
  }

  stop(): void {
    this.isStopped = true;
    this.cancelTimer?.();
  }
}
