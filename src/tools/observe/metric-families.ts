import { BUCKET_BOUNDS_MS } from "../../base/histogram.ts";
import type { ComponentFigures, Figures } from "../../host/monitor/figures.ts";
import type { ComponentReading, Reading } from "../../host/monitor/meter.ts";

/** Only every eighth of the engine's histogram buckets is exported, so each bound is four times the previous one. */
const BUCKET_STEP = 8;

interface Sample {
  readonly value: number;
  readonly labels?: Readonly<Record<string, string | number>>;
  readonly metricName?: string;
}

const COUNTS = {
  received: "Tuples sent to the component.",
  emitted: "Tuples that it emitted.",
  acked: "Tuples that it acked; for a spout, roots that succeeded.",
  failed: "Tuples that it failed; for a spout, roots that failed.",
  replayed: "Its roots that the host sent again.",
  restarts: "Restarts of its tasks.",
} as const;

/** Returns a run's metrics in the form that prom-client takes. */
export function metricFamilies(figures: Figures, reading: Reading): object[] {
  const family = (name: string, help: string, samples: readonly Sample[]) => ({
    name: `polybolt_${name}`,
    help,
    type: name.endsWith("_total") ? "counter" : samples[0]?.metricName ? "histogram" : "gauge",
    aggregator: "first",
    values: samples.map((sample) => ({ ...sample, labels: { topology: figures.name, ...sample.labels } })),
  });
  const totals = perComponent(reading.components);
  const current = perComponent(figures.components);
  const own = (key: "last" | "sum") =>
    totals(({ metrics }) => metrics.map((metric) => ({ value: metric[key], labels: { metric: metric.name } })));
  return [
    ...Object.entries(COUNTS).map(([count, help]) =>
      family(
        `${count}_total`,
        help,
        totals((component) => component[count as keyof typeof COUNTS]),
      ),
    ),
    family("stream_sent_total", "Tuples sent on a stream, replays included.", totals(streamSamples)),
    family("latency_seconds", "A bolt's time per tuple, or a spout's per root.", totals(latencySamples)),
    family(
      "busy_seconds_total",
      "Time that its tasks were at work.",
      totals(({ totals }) => totals.busyMs / 1000),
    ),
    family(
      "cpu_seconds_total",
      "CPU time of its processes.",
      totals(({ totals }) => totals.cpuMs / 1000),
    ),
    family(
      "memory_bytes",
      "Resident memory of its processes.",
      totals(({ memoryBytes }) => memoryBytes ?? []),
    ),
    family(
      "tasks",
      "Its number of tasks.",
      totals(({ tasks }) => tasks),
    ),
    family(
      "queued",
      "Tuples waiting for it.",
      current(({ queued }) => queued),
    ),
    family(
      "pending",
      "A bolt's unsettled inputs, or a spout's unfinished roots.",
      current(({ pending }) => pending),
    ),
    family(
      "capacity",
      "Share of the last second that its busiest task worked.",
      current(({ capacity }) => capacity),
    ),
    family(
      "bottleneck",
      "1 if it limits the flow.",
      current(({ name }) => Number(name === figures.bottleneck)),
    ),
    family(
      "down",
      "1 if it fails everything.",
      current(({ down }) => Number(down)),
    ),
    family(
      "input_read_ratio",
      "Share of its input that is read.",
      current(({ progress }) => progress?.share ?? []),
    ),
    family(
      "watermark_timestamp_seconds",
      "Its watermark, in seconds since 1970.",
      current(({ event_time }) => event_time?.watermark ?? []),
    ),
    family(
      "watermark_lag_seconds",
      "How far its watermark is behind the clock.",
      current(({ event_time }) => event_time?.lag_seconds ?? []),
    ),
    family(
      "watermark_behind_newest_seconds",
      "How far its watermark is behind the newest event that it has seen, not counting its lateness.",
      current(({ event_time }) => event_time?.behind_newest_seconds ?? []),
    ),
    family("watermark_held_back", "1 for the component that holds its watermark back.", current(heldBackSamples)),
    family(
      "late_total",
      "Tuples that were late for it.",
      totals(({ eventTime }) => eventTime?.late ?? []),
    ),
    family("component_metric", "The latest value of a component's own metric.", own("last")),
    family("component_metric_accumulated", "The sum of the values of a component's own metric.", own("sum")),
    family("paused", "1 while the spouts are paused.", [{ value: Number(figures.status === "paused") }]),
    family("dead_letters", "Dead letters in store.", [{ value: reading.deadLetters }]),
    family("host_cpu_seconds_total", "CPU time of the host.", [{ value: reading.hostCpuMs / 1000 }]),
    family("host_memory_bytes", "Resident memory of the host.", [{ value: reading.hostMemoryBytes }]),
  ];
}

function perComponent<Component extends { readonly name: string }>(components: readonly Component[]) {
  return (read: (component: Component) => number | readonly Sample[]): Sample[] =>
    components.flatMap((component) => {
      const result = read(component);
      const samples = typeof result === "number" ? [{ value: result }] : result;
      return samples.map((sample: Sample) => ({ ...sample, labels: { component: component.name, ...sample.labels } }));
    });
}

function streamSamples({ totals }: ComponentReading): Sample[] {
  return Array.from(totals.sent, ([stream, value]) => ({ value, labels: { stream } }));
}

function heldBackSamples({ event_time }: ComponentFigures): Sample[] {
  return event_time?.held_back_by ? [{ value: 1, labels: { by: event_time.held_back_by.component } }] : [];
}

function latencySamples({ totals }: ComponentReading): Sample[] {
  const name = "polybolt_latency_seconds";
  const buckets: Sample[] = [];
  let count = 0;
  for (const [bucket, boundMs] of BUCKET_BOUNDS_MS.entries()) {
    count += totals.latencyBuckets[bucket];
    const le = Number((boundMs / 1000).toPrecision(10));
    if (bucket % BUCKET_STEP === 0) buckets.push({ metricName: `${name}_bucket`, labels: { le }, value: count });
  }
  return [
    ...buckets,
    { metricName: `${name}_bucket`, labels: { le: "+Inf" }, value: count },
    { metricName: `${name}_sum`, value: totals.latencySumMs / 1000 },
    { metricName: `${name}_count`, value: count },
  ];
}
