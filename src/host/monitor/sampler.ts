import type { ComponentFigures, Figures } from "./figures.ts";
import type { Meter, Reading } from "./meter.ts";

const INTERVAL_MS = 1000;
/** The time until the first figures. It is shorter than later intervals, so that `status` answers sooner. */
const FIRST_INTERVAL_MS = 500;
const HISTORY_POINTS = 300;
const READINGS_KEPT = 10;

type Charted = "name" | "rates" | "queued" | "latency_ms" | "capacity" | "cpu" | "memory_bytes";

export interface HistoryPoint {
  readonly time: number;
  readonly components: readonly Pick<ComponentFigures, Charted>[];
}

/** Computes figures once a second, for as long as it has a listener. */
export class Sampler {
  readonly history: HistoryPoint[] = [];
  /** The latest figures. Undefined while there is no listener. */
  latest: Figures | undefined;
  private readonly meter: Meter;
  private readonly figuresOf: (now: Reading, before: Reading, oldest: Reading) => Figures;
  private readonly listeners = new Set<(figures: Figures) => void>();
  /** The latest readings, oldest first. */
  private readings: Reading[] = [];
  private sampling = false;

  constructor(meter: Meter, figuresOf: Sampler["figuresOf"]) {
    this.meter = meter;
    this.figuresOf = figuresOf;
  }

  listen(listener: (figures: Figures) => void): () => void {
    this.listeners.add(listener);
    if (!this.sampling) void this.sample();
    return () => this.listeners.delete(listener);
  }

  close(): void {
    this.listeners.clear();
  }

  /**
   * Returns figures with the current counts. Their rates cover the time since the oldest reading that is kept, which is
   * up to ten seconds.
   */
  async finalFigures(): Promise<Figures> {
    const now = await this.meter.read();
    const [oldest = now] = this.readings;
    return this.figuresOf(now, oldest, oldest);
  }

  private async sample(): Promise<void> {
    this.sampling = true;
    const readings = [await this.meter.read()];
    this.readings = readings;
    for (let waitMs = FIRST_INTERVAL_MS; this.listeners.size > 0; waitMs = INTERVAL_MS) {
      await new Promise((resolve) => setTimeout(resolve, waitMs));
      const reading = await this.meter.read();
      this.publish(this.figuresOf(reading, readings[readings.length - 1], readings[0]));
      if (readings.push(reading) > READINGS_KEPT) readings.shift();
    }
    this.sampling = false;
    this.latest = undefined;
  }

  private publish(figures: Figures): void {
    this.latest = figures;
    if (this.history.push(historyPoint(figures)) > HISTORY_POINTS) this.history.shift();
    for (const listener of this.listeners) listener(figures);
  }
}

function historyPoint({ time, components }: Figures): HistoryPoint {
  return {
    time,
    components: components.map(({ name, rates, queued, latency_ms, capacity, cpu, memory_bytes }) => ({
      name,
      rates,
      queued,
      latency_ms,
      capacity,
      cpu,
      memory_bytes,
    })),
  };
}
