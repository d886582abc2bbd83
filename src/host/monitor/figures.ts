import { BUCKET_BOUNDS_MS } from "../../base/histogram.ts";
import type { WatermarkSnapshot } from "../../engine/commit/watermark.ts";
import type { TaskSnapshot } from "../../engine/run/snapshot.ts";
import type { ComponentSummary } from "../../model/summary.ts";
import type { Topology } from "../../model/topology.ts";
import type { ComponentReading, Reading } from "./meter.ts";
import type { OwnMetric } from "./recorder.ts";

const SATURATED_SHARE = 0.8;

/**
 * The measurements of a run at one moment, as plain JSON. Rates are per second. Rates and percentiles cover the time
 * since the previous figures.
 */
export interface Figures {
  readonly name: string;
  readonly status: "starting" | "flowing" | "paused" | "draining" | "closing" | "ended";
  /** Milliseconds since 1970. */
  readonly time: number;
  readonly seconds: number;
  /** The number of stored dead letters, including those of earlier runs. */
  readonly dead_letters: number;
  /**
   * The name of the component that limits the flow: it is busy most of the time, and is not under backpressure itself.
   * Null if there is no such component.
   */
  readonly bottleneck: string | null;
  readonly host: { readonly pid: number; readonly cpu: number; readonly memory_bytes: number };
  readonly components: readonly ComponentFigures[];
}

export interface ComponentFigures extends Readonly<ComponentSummary> {
  readonly name: string;
  readonly rates: Readonly<Record<"received" | "emitted" | "acked" | "failed", number>>;
  readonly queued: number;
  /** For a bolt, the inputs that it has not acked or failed yet. For a spout, its unfinished roots. */
  readonly pending: number;
  /**
   * Percentiles of a bolt's time per tuple, or of a spout's time per root, accurate to 19%. Null if no tuple or root
   * ended since the previous figures.
   */
  readonly latency_ms: Readonly<Record<"p50" | "p95" | "p99", number>> | null;
  /** The share of the time in which the component's busiest task was working, from 0 to 1. */
  readonly capacity: number;
  /** CPU use, where 1 is one core. Null for a built-in, which runs inside the host. */
  readonly cpu: number | null;
  readonly memory_bytes: number | null;
  /** True if the component is under backpressure, because the queues of the bolts that read it are full. */
  readonly blocked: boolean;
  /** True if the component fails every tuple. The host then slows the spouts until the component recovers. */
  readonly down: boolean;
  readonly stateful: boolean;
  readonly streams: readonly { readonly stream: string; readonly sent: number; readonly rate: number }[];
  readonly task_list: readonly TaskFigures[];
  readonly metrics: readonly Readonly<OwnMetric>[];
  /** For a spout with finite input, `share` is the part that it has read, from 0 to 1. */
  readonly progress: { readonly share: number; readonly seconds_left: number | null } | null;
  /** Null unless the component is a bolt on event time. */
  readonly event_time: EventTimeFigures | null;
}

/**
 * A bolt's progress in event time. `watermark`, `lag_seconds` and `behind_newest_seconds` are null until the bolt has a
 * watermark.
 */
export interface EventTimeFigures {
  /** Seconds since 1970. */
  readonly watermark: number | null;
  /** How far the watermark is behind the clock. It is negative if the watermark is in the future. */
  readonly lag_seconds: number | null;
  /**
   * How far the watermark is behind the newest event that the bolt has seen. The delay that the bolt's `lateness`
   * setting adds is not counted.
   */
  readonly behind_newest_seconds: number | null;
  readonly held_back_by: WatermarkSnapshot["heldBackBy"];
  /** The number of late tuples in this run. */
  readonly late: number;
}

export interface TaskFigures extends Pick<TaskSnapshot, "id" | "label" | "phase" | "queued" | "pending" | "blocked"> {
  readonly capacity: number;
}

/**
 * Computes each component's figures for the time from `before` to `now`. The estimate of the time left uses the still
 * earlier reading `oldest`, so that it varies less.
 */
export function componentFigures(now: Reading, before: Reading, oldest: Reading): ComponentFigures[] {
  const ms = Math.max(1, now.atMs - before.atMs);
  return now.components.map((component, index) => {
    const { taskList, totals, memoryBytes, progress, eventTime, ...counts } = component;
    const earlier = before.components[index];
    const rate = (count: number) => (count * 1000) / ms;
    const rateOf = (count: keyof ComponentFigures["rates"]) => rate(component[count] - earlier[count]);
    const tasks = taskList.map(({ id, label, phase, queued, pending, blocked, busyMs }) => {
      const busyBefore = earlier.taskList.find((task) => task.id === id)?.busyMs ?? 0;
      return {
        id,
        label,
        phase,
        queued,
        pending,
        blocked,
        capacity: Math.min(1, Math.max(0, busyMs - busyBefore) / ms),
      };
    });
    return {
      ...counts,
      rates: {
        received: rateOf("received"),
        emitted: rateOf("emitted"),
        acked: rateOf("acked"),
        failed: rateOf("failed"),
      },
      queued: sum(tasks.map(({ queued }) => queued)),
      pending: sum(tasks.map(({ pending }) => pending)),
      latency_ms: percentiles(totals.latencyBuckets.map((count, at) => count - earlier.totals.latencyBuckets[at])),
      capacity: Math.max(...tasks.map(({ capacity }) => capacity)),
      cpu: memoryBytes === undefined ? null : (totals.cpuMs - earlier.totals.cpuMs) / ms,
      memory_bytes: memoryBytes ?? null,
      blocked: tasks.every(({ blocked }) => blocked),
      streams: Array.from(totals.sent, ([stream, sent]) => ({
        stream,
        sent,
        rate: rate(sent - (earlier.totals.sent.get(stream) ?? 0)),
      })),
      task_list: tasks,
      progress: progressOf(progress, oldest.components[index], now.atMs - oldest.atMs),
      event_time: eventTime ? eventTimeFigures(eventTime, Date.now() / 1000) : null,
    };
  });
}

function eventTimeFigures({ watermark, highest, heldBackBy, late }: WatermarkSnapshot, now: number): EventTimeFigures {
  return {
    watermark,
    lag_seconds: watermark === null ? null : now - watermark,
    // With `idle_advance`, the watermark follows the clock and can pass the newest event. The result is then 0.
    behind_newest_seconds: watermark === null || highest === null ? null : Math.max(0, highest - watermark),
    held_back_by: heldBackBy,
    late,
  };
}

/**
 * Returns the name of the component that limits the flow, or null if none does. Such a component is busy most of the
 * time, but that alone can mislead. A spout that sleeps looks as busy as one that works, so a spout must also use CPU.
 * A concurrent bolt looks as busy with one call as with all its calls, so it must also have queued tuples. If several
 * components qualify, one with queued tuples is preferred.
 */
export function bottleneckOf(components: readonly ComponentFigures[], { bolts }: Topology): string | null {
  const saturated = components.filter(({ name, capacity, cpu, queued }) => {
    if (capacity < SATURATED_SHARE) return false;
    const bolt = bolts.find((other) => other.name === name);
    return bolt ? bolt.concurrency === 1 || queued > 0 : (cpu ?? 0) >= SATURATED_SHARE;
  });
  const load = ({ capacity, queued }: ComponentFigures) => capacity + (queued > 0 ? 1 : 0);
  return saturated.sort((a, b) => load(b) - load(a))[0]?.name ?? null;
}

function percentiles(buckets: readonly number[]): ComponentFigures["latency_ms"] {
  const total = sum(buckets);
  const at = (share: number) => {
    let below = 0;
    return BUCKET_BOUNDS_MS.find((_, bucket) => {
      below += buckets[bucket];
      return below >= total * share;
    }) as number;
  };
  return total > 0 ? { p50: at(0.5), p95: at(0.95), p99: at(0.99) } : null;
}

function progressOf(
  progress: ComponentReading["progress"],
  oldest: ComponentReading,
  ms: number,
): ComponentFigures["progress"] {
  if (!progress || !(progress.total > 0)) return null;
  const { done, total } = progress;
  const perSecond = ((done - (oldest.progress?.done ?? 0)) * 1000) / ms;
  return {
    share: Math.min(1, done / total),
    seconds_left: perSecond > 0 ? Math.max(0, total - done) / perSecond : null,
  };
}

function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
