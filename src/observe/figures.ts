import { BUCKET_BOUNDS_MS } from "../engine/histogram.ts";
import type { TaskSnapshot } from "../engine/live/snapshot.ts";
import type { ComponentSummary } from "../engine/summary.ts";
import type { Topology } from "../topology/topology.ts";
import type { ComponentReading, Reading } from "./meter.ts";
import type { OwnMetric } from "./recorder.ts";

const SATURATED = 0.8;

/** A run's figures, as plain JSON. Rates are per second, and like percentiles cover the time since the last figures. */
export interface Figures {
  readonly name: string;
  readonly status: "starting" | "flowing" | "paused" | "draining" | "closing" | "ended";
  /** Milliseconds since 1970. */
  readonly time: number;
  readonly seconds: number;
  /** Those that are stored, earlier runs' included. */
  readonly dead_letters: number;
  /** The component that is busy and not itself blocked; null when nothing is saturated. */
  readonly bottleneck: string | null;
  readonly host: { readonly pid: number; readonly cpu: number; readonly memory_bytes: number };
  readonly components: readonly ComponentFigures[];
}

export interface ComponentFigures extends Readonly<ComponentSummary> {
  readonly name: string;
  readonly rates: Readonly<Record<"received" | "emitted" | "acked" | "failed", number>>;
  readonly queued: number;
  /** A bolt's unsettled inputs, or a spout's unfinished roots. */
  readonly pending: number;
  /** A bolt's time per tuple, or a spout's per root, to within 19%. Null if none ended in this time. */
  readonly latency_ms: Readonly<Record<"p50" | "p95" | "p99", number>> | null;
  /** The share of the time that its busiest task was at work, from 0 to 1. */
  readonly capacity: number;
  /** In cores. Null for a built-in, which is part of the host. */
  readonly cpu: number | null;
  readonly memory_bytes: number | null;
  /** Its readers' queues are full. */
  readonly blocked: boolean;
  /** It fails everything, and the flow is slowed for it. */
  readonly down: boolean;
  readonly stateful: boolean;
  readonly streams: readonly { readonly stream: string; readonly sent: number; readonly rate: number }[];
  readonly task_list: readonly TaskFigures[];
  readonly metrics: readonly Readonly<OwnMetric>[];
  /** How much of a finite input has been read, from 0 to 1. */
  readonly progress: { readonly share: number; readonly seconds_left: number | null } | null;
}

export interface TaskFigures extends Pick<TaskSnapshot, "id" | "label" | "phase" | "queued" | "pending" | "blocked"> {
  readonly capacity: number;
}

/** `oldest` is an earlier reading still, which steadies the estimate of the time left. */
export function componentFigures(now: Reading, before: Reading, oldest: Reading): ComponentFigures[] {
  const ms = Math.max(1, now.atMs - before.atMs);
  return now.components.map((component, index) => {
    const { taskList, totals, memoryBytes, progress, ...counts } = component;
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
    };
  });
}

/**
 * A spout that sleeps looks as busy as one that works, and a concurrent bolt as busy with one call as with all, so each
 * needs a second sign. Of several, one that has a queue comes first.
 */
export function bottleneckOf(components: readonly ComponentFigures[], { bolts }: Topology): string | null {
  const saturated = components.filter(({ name, capacity, cpu, queued }) => {
    if (capacity < SATURATED) return false;
    const bolt = bolts.find((other) => other.name === name);
    return bolt ? bolt.concurrency === 1 || queued > 0 : (cpu ?? 0) >= SATURATED;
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
