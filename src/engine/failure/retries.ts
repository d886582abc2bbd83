import { backoff } from "../../base/backoff.ts";
import { Deque } from "../../base/deque.ts";
import { getOrCreate } from "../../base/maps.ts";
import type { OutputStream } from "../routing/output-stream.ts";
import type { Roots } from "../tracking/roots.ts";
import type { CircuitBreaker, Supply } from "./circuit-breaker.ts";
import type { Services } from "./services.ts";

/** The wait before a retry doubles from the first figure to the second. */
const RETRY_BACKOFF_MS = [100, 5000] as const;

interface Delayed {
  readonly roots: Roots;
  readonly breaker: CircuitBreaker;
  readonly dueAt: number;
}

/** Failed roots that wait to be sent again: first for their backoff, then for their bolt's breaker, and then for room. */
export class Retries {
  private readonly services: Services;
  private readonly breakers: readonly CircuitBreaker[];
  /** There is one list for each length of delay, so that each list is in order of time. */
  private readonly delayed = new Map<number, Deque<Delayed>>();
  private readonly due = new Map<OutputStream, Deque<Roots>>();

  constructor(services: Services, breakers: readonly CircuitBreaker[]) {
    this.services = services;
    this.breakers = breakers;
  }

  get isEmpty(): boolean {
    return this.delayed.size + this.due.size === 0 && !this.breakers.some(({ hasWaiting }) => hasWaiting);
  }

  /** Retries roots without a backoff, because the failure was not their fault. */
  now(roots: Roots): void {
    getOrCreate(this.due, roots.init.route.stream, () => new Deque()).push(roots);
  }

  /** Retries roots that failed through their own fault in the bolt that has this breaker. */
  later(roots: Roots, breaker: CircuitBreaker): void {
    const delay = backoff(RETRY_BACKOFF_MS, Math.max(0, roots.history.failures - 1));
    getOrCreate(this.delayed, delay, () => new Deque()).push({
      roots,
      breaker,
      dueAt: this.services.clock.now() + delay,
    });
  }

  /** Moves roots on as their waits end. `trySend` sends roots that are due, and returns false if there is no room yet. */
  step(supplyOf: (bolt: string) => Supply, trySend: (roots: Roots) => boolean): void {
    // The breakers are stepped first. Otherwise an ack from before this step would release roots that only begin to
    // wait in this step.
    this.stepBreakers(supplyOf);
    for (const [delay, list] of this.delayed) {
      while (list.length > 0 && this.services.scheduler.reachedOrWake((list.at(0) as Delayed).dueAt)) {
        const { roots, breaker } = list.shift() as Delayed;
        if (breaker.hold(roots)) this.services.scheduler.requestStep();
        else this.now(roots);
      }
      if (list.length === 0) this.delayed.delete(delay);
    }
    for (const [stream, list] of this.due) {
      while (list.length > 0 && trySend(list.at(0) as Roots)) list.shift();
      if (list.length === 0) this.due.delete(stream);
    }
  }

  private stepBreakers(supplyOf: (bolt: string) => Supply): void {
    for (const breaker of this.breakers) {
      if (breaker.isActive) for (const roots of breaker.step(supplyOf(breaker.bolt))) this.now(roots);
    }
  }
}
