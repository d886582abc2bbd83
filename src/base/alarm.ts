import type { Clock } from "./clock.ts";

/** Runs one callback when asked to, with a single timer however many askers there are. */
export class Alarm {
  private readonly clock: Clock;
  private readonly ring: () => void;
  private poked = false;
  private stopped = false;
  private dueAt = Infinity;
  private cancel: (() => void) | undefined;

  constructor(clock: Clock, ring: () => void) {
    this.clock = clock;
    this.ring = ring;
  }

  /** Rings once the current event has been handled. */
  poke(): void {
    if (this.poked) return;
    this.poked = true;
    this.clock.soon(() => {
      this.poked = false;
      if (!this.stopped) this.ring();
    });
  }

  /** True if `time` has come. If not, it rings by then; it may ring earlier, so ask again on each ring. */
  reached(time: number): boolean {
    const delay = time - this.clock.now();
    if (delay <= 0) return true;
    if (time < this.dueAt && !this.stopped) {
      this.cancel?.();
      this.dueAt = time;
      this.cancel = this.clock.after(delay, () => {
        this.dueAt = Infinity;
        this.ring();
      });
    }
    return false;
  }

  stop(): void {
    this.stopped = true;
    this.cancel?.();
  }
}
