import { checkedKey, type Key } from "../state/keys.ts";
import type { Table } from "../state/table.ts";
import { Schedule, type Scheduled } from "./schedule.ts";

/** A table of timers, with at most one for each key. */
export class Timers implements Scheduled {
  readonly #table: Table<number>;
  readonly #schedule: Schedule<number>;
  readonly #wallTime: () => number;
  readonly #hook: (key: Key, time: number) => unknown;

  constructor(table: Table<number>, wallTime: () => number, hook: (key: Key, time: number) => unknown) {
    this.#table = table;
    this.#schedule = new Schedule(table, (time) => time);
    this.#wallTime = wallTime;
    this.#hook = hook;
  }

  set(key: Key, time: number): void {
    if (this.#table.peek(key) === time) return;
    this.#table.set(key, time);
    this.#schedule.update(checkedKey(key));
  }

  /** Sets a timer some seconds from now on the wall clock, unless the key already has one. */
  setUnlessPending(key: Key, seconds: number): void {
    if (!this.#table.has(key)) this.set(key, this.#wallTime() + seconds);
  }

  cancel(key: Key): void {
    this.#table.delete(key);
  }

  latest(): number {
    let last = Number.NEGATIVE_INFINITY;
    for (const [, time] of this.#table.entries()) last = Math.max(last, time);
    return last;
  }

  earliest(): number | undefined {
    return this.#schedule.earliest()?.time;
  }

  fireEarliest(): unknown {
    return this.#fire((this.#schedule.earliest() as { key: Key }).key);
  }

  /**
   * Yields a function that fires each timer, even one that is not due, in at most `maxRounds` rounds. A timer that sets
   * itself again does not fire a second time.
   */
  *fireEachOnce(maxRounds: number): Iterable<() => unknown> {
    const fired = new Set<string>();
    for (let round = 0; round < maxRounds; round++) {
      const timers = [...this.#table.entries()].filter(([key]) => !fired.has(this.#table.textOf(key)));
      if (timers.length === 0) return;
      for (const [key] of timers.sort((a, b) => a[1] - b[1])) {
        if (!this.#table.has(key)) continue;
        fired.add(this.#table.textOf(key));
        yield () => this.#fire(key);
      }
    }
  }

  #fire(key: Key): unknown {
    const time = this.#table.peek(key) as number;
    this.cancel(key);
    return this.#hook(key, time);
  }
}
