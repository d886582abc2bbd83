import { backoff } from "../../base/backoff.ts";
import { Deque } from "../../base/deque.ts";
import { counted, duration } from "../../base/number-text.ts";
import { PROBE_BACKOFF_MS, RETRY_BACKOFF_MS } from "../limits.ts";
import type { Outlet } from "../routing/outlet.ts";
import type { RunContext } from "../run/run-context.ts";
import type { Roots } from "../tracking/roots.ts";
import type { Health, Supply } from "./health.ts";

interface Delayed {
  readonly roots: Roots;
  readonly dueAt: number;
}

/** Failed roots on their way back: they back off, wait for a sign that their bolt works, and then for room. */
export class Retries {
  /** Runs of roots in any of those stages. */
  waiting = 0;
  private readonly run: RunContext;
  /** One list per length of delay, so that each is in order of time. */
  private readonly delayed = new Map<number, Deque<Delayed>>();
  private readonly due = new Map<Outlet, Deque<Roots>>();

  constructor(run: RunContext) {
    this.run = run;
  }

  /** For roots that failed through no fault of their own. */
  now(roots: Roots): void {
    this.waiting++;
    listFor(this.due, roots.init.outlet).push(roots);
  }

  later(roots: Roots): void {
    this.waiting++;
    const delay = backoff(RETRY_BACKOFF_MS, Math.max(0, roots.failures - 1));
    listFor(this.delayed, delay).push({ roots, dueAt: this.run.clock.now() + delay });
  }

  get anyDue(): boolean {
    return [...this.due.values()].some((list) => list.length > 0);
  }

  /** Everything that waits, in any stage. */
  all(healths: readonly Health[]): Roots[] {
    return [
      ...[...this.delayed.values()].flatMap((list) => list.toArray().map(({ roots }) => roots)),
      ...[...healths.map(({ parked }) => parked), ...this.due.values()].flatMap((list) => list.toArray()),
    ];
  }

  /** Removes those that may be sent, as far as `hasRoom` lets it. */
  *takeDue(hasRoom: (outlet: Outlet) => boolean): Generator<Roots> {
    for (const [outlet, list] of this.due) {
      while (list.length > 0 && hasRoom(outlet)) {
        const roots = list.shift() as Roots;
        roots.resent = true;
        this.waiting--;
        yield roots;
      }
    }
  }

  step(healths: readonly Health[], supplyOf: (health: Health) => Supply): void {
    for (const list of this.delayed.values()) {
      while (list.length > 0 && this.run.alarm.reached((list.at(0) as Delayed).dueAt)) {
        const { roots } = list.shift() as Delayed;
        (roots.failedBy as Health).parked.push(roots);
      }
    }
    for (const health of healths) {
      if (health.streak > 0 || health.downSince !== undefined || health.parked.length > 0) {
        this.unpark(
          health,
          supplyOf(health),
          healths.some((other) => other.downSince !== undefined),
        );
      }
    }
  }

  private unpark(health: Health, supply: Supply, anyIsDown: boolean): void {
    this.noteOutage(health, supply);
    const { parked } = health;
    if (health.downSince !== undefined) {
      if (parked.length === 0) return;
      if (!this.run.alarm.reached(health.retryAt(parked.at(0) as Roots, supply, anyIsDown))) {
        this.probe(health);
        return;
      }
    }
    for (const roots of parked.drain()) {
      if (this.run.alarm.reached(health.retryAt(roots, supply, anyIsDown)))
        listFor(this.due, roots.init.outlet).push(roots);
      else parked.push(roots);
    }
  }

  private noteOutage(health: Health, supply: Supply): void {
    const now = this.run.clock.now();
    if (health.downSince !== undefined && health.acks > health.acksWhenDown) {
      const lasted = now - health.downSince;
      health.downSince = undefined;
      this.run.report.once(
        "info",
        health.bolt,
        "works again, and the flow is back to full speed",
        `It was down for ${duration(lasted)}.`,
      );
      // What waited out the outage has its sign, even if a new streak has begun since.
      for (const roots of health.parked.drain()) listFor(this.due, roots.init.outlet).push(roots);
    }
    if (health.downSince === undefined && this.run.alarm.reached(health.downAt(supply))) {
      health.downSince = health.lastProbeAt = now;
      health.acksWhenDown = health.acks;
      health.probes = 0;
      this.run.report.once(
        "warn",
        health.bolt,
        "fails everything that it gets, so something that it needs may be down; the flow is slowed until it acks again",
        `It has failed ${counted(health.streak, "root")} in a row. They wait, and use up no more attempts meanwhile.`,
      );
    }
  }

  /** Sends one parked root through, to see whether the bolt is back. */
  private probe(health: Health): void {
    if (!this.run.alarm.reached(health.lastProbeAt + backoff(PROBE_BACKOFF_MS, health.probes))) return;
    health.lastProbeAt = this.run.clock.now();
    health.probes++;
    const roots = health.parked.shift() as Roots;
    const [probe, rest] = roots.open > 1 ? roots.cut(1) : [roots];
    probe.probing = true;
    listFor(this.due, probe.init.outlet).push(probe);
    if (rest) {
      this.waiting++;
      health.parked.push(rest);
    }
  }
}

function listFor<K, T>(lists: Map<K, Deque<T>>, key: K): Deque<T> {
  let list = lists.get(key);
  if (!list) {
    list = new Deque();
    lists.set(key, list);
  }
  return list;
}
