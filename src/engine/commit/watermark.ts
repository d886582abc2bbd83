import { Deque } from "../../base/deque.ts";
import type { SavedEventTime } from "../../model/run-store.ts";
import type { Origin } from "../../model/task.ts";

/** A spout's tasks read on their own, so each is an input; a bolt's tasks have all caught up at a checkpoint. */
export interface TimeInput {
  readonly component: string;
  readonly stream: string;
  /** For a spout: the task, and its index among the spout's tasks. */
  readonly task?: { readonly id: number; readonly index: number };
  /** Nothing more can come from it. */
  exhausted(): boolean;
  /** The host is not asking its spouts, so its silence means nothing. */
  heldBack(): boolean;
}

export interface WatermarkSnapshot {
  /** In seconds since 1970. It is null until the bolt has been sent one. */
  readonly watermark: number | null;
  /** The highest event time that the bolt has seen, less its lateness. It is null until it has seen one. */
  readonly highest: number | null;
  /** What keeps the watermark below `highest`: the name of a component, and the reason as the rest of a sentence. */
  readonly heldBackBy: { readonly component: string; readonly reason: string } | null;
  /** How many tuples of this run were late. */
  readonly late: number;
}

interface Gauge extends TimeInput {
  readonly name: string;
  saved: number;
  seen: number;
  silentMs: number;
}

/** One bolt's watermark: the lowest, over its inputs that are not idle, of the highest event time that each has sent. */
export class Watermark {
  readonly bolt: string;
  private readonly idleMs: number;
  private readonly gauges: Gauge[];
  /** Watermarks that wait for the roots emitted before them, so that a retry is never late. */
  private readonly candidates = new Deque<{ readonly serial: number; readonly time: number }>();
  private steppedAt: number | undefined;
  private highest = -Infinity;
  private released = -Infinity;
  private sent = -Infinity;
  private watermark = -Infinity;

  constructor(bolt: string, idleMs: number, inputs: readonly TimeInput[], resumed: SavedEventTime | undefined) {
    this.bolt = bolt;
    this.idleMs = idleMs;
    const seen = new Map(resumed?.seen);
    this.gauges = inputs.map((input) => {
      const name = `${input.component}/${input.task?.index ?? ""}/${input.stream}`;
      const time = seen.get(name) ?? -Infinity;
      return { ...input, name, saved: time, seen: time, silentMs: 0 };
    });
    if (resumed) this.highest = this.released = this.sent = this.watermark = resumed.watermark;
  }

  get saved(): SavedEventTime | undefined {
    const seen = this.gauges.filter(({ saved }) => saved > -Infinity).map(({ name, saved }) => [name, saved] as const);
    return seen.length > 0 ? { bolt: this.bolt, watermark: this.watermark, seen } : undefined;
  }

  /** Whether the bolt has reported any event time. */
  get hasTimes(): boolean {
    return this.gauges.some(({ seen }) => seen > -Infinity);
  }

  /** Measures for how long each input has been silent. */
  step(now: number, paused: boolean): void {
    const elapsed = now - (this.steppedAt ?? now);
    this.steppedAt = now;
    if (paused || !this.hasTimes) return;
    for (const gauge of this.gauges) if (!gauge.heldBack()) gauge.silentMs += elapsed;
  }

  observe(origin: Origin, time: number): void {
    const gauge = this.gauges.find(
      ({ component, stream, task }) =>
        component === origin.component && stream === origin.stream && (!task || task.id === origin.task),
    ) as Gauge;
    gauge.seen = Math.max(gauge.seen, time);
    gauge.silentMs = 0;
  }

  /** Whether a checkpoint would move it though no tuple has come, as when an input has fallen idle. */
  get isBehind(): boolean {
    return this.released > this.watermark || this.current() > this.highest;
  }

  /** The watermark to send, if it moves. `oldest` is the lowest serial of a root that is still to be retried. */
  advance(nextSerial: number, oldest: number): number | undefined {
    const time = this.current();
    if (time > this.highest) {
      this.highest = time;
      this.candidates.push({ serial: nextSerial, time });
    }
    for (let next = this.candidates.at(0); next && next.serial <= oldest; next = this.candidates.at(0)) {
      this.released = next.time;
      this.candidates.shift();
    }
    if (this.released <= this.watermark) return undefined;
    this.sent = this.released;
    return this.sent;
  }

  save(): void {
    this.watermark = this.sent;
    for (const gauge of this.gauges) gauge.saved = gauge.seen;
  }

  rollBack(): void {
    this.sent = this.watermark;
    for (const gauge of this.gauges) gauge.seen = gauge.saved;
  }

  private current(): number {
    const highest = this.gauges.reduce((most, { saved }) => Math.max(most, saved), -Infinity);
    if (highest === -Infinity) return highest;
    const isLive = (gauge: Gauge) => gauge.silentMs < this.idleMs && !gauge.exhausted();
    return this.gauges.filter(isLive).reduce((least, { saved }) => Math.min(least, saved), highest);
  }
}
