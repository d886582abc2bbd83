import type { Histogram } from "../../base/histogram.ts";
import type { ComponentSummary } from "../../model/summary.ts";
import type { Answer, Origin } from "../../model/task.ts";
import type { WatermarkSnapshot } from "../commit/watermark.ts";
import type { BoltWorker } from "../tasks/bolt-worker.ts";
import type { RunContext } from "../tasks/run-context.ts";
import type { Worker } from "../tasks/worker.ts";
import { shown } from "../tracking/tracer.ts";
import type { TaskGraph } from "./task-graph.ts";

/** A task's figures. Totals count from the start of the run, so rates are differences between two snapshots. */
export interface TaskSnapshot {
  readonly id: number;
  readonly label: string;
  readonly phase: Worker["phase"];
  readonly queued: number;
  /** A bolt's unsettled inputs, or a spout's unfinished roots. */
  readonly pending: number;
  /** Its readers' queues are full, so it gets no input. */
  readonly blocked: boolean;
  /** The time that it has spent on requests. As a share of all time, this is what Storm calls capacity. */
  readonly busyMs: number;
  /**
   * For a bolt, the times from sending a tuple to its ack or fail. For a spout, the times from emitting a root to its
   * outcome.
   */
  readonly latency: Pick<Histogram, "buckets" | "sumMs">;
  readonly profile: Answer["profile"];
  readonly streams: readonly { readonly stream: string; readonly sent: number }[];
}

export interface ComponentSnapshot extends ComponentSummary {
  readonly name: string;
  /** Its circuit breaker has found an outage, so the spouts are slowed. */
  readonly down: boolean;
  readonly stateful: boolean;
  /** Set for a bolt on event time. */
  readonly eventTime?: WatermarkSnapshot | undefined;
  readonly taskList: readonly TaskSnapshot[];
}

/** The tuple that a task has had for longest. */
export interface HeldTuple {
  readonly label: string;
  readonly heldMs: number;
  /** The root of the held tuple. It is undefined if the tuple is untracked, or if its root has failed. */
  readonly root: { readonly origin: Origin; readonly values: string } | undefined;
}

export function componentSnapshots(tasks: TaskGraph, { parts, clock }: RunContext): ComponentSnapshot[] {
  const now = clock.now();
  return [...parts.counts].map(([name, counts]) => {
    const spouts = tasks.spouts.filter(({ spout }) => spout.name === name);
    const bolts = tasks.tasksOf(name);
    return {
      ...counts.summary(),
      name,
      down: parts.breakers.get(name)?.isOutage ?? false,
      stateful: spouts.some(({ hasPosition }) => hasPosition) || bolts.some(({ usesState }) => usesState),
      eventTime: tasks.watermarks.find(({ bolt, isInUse }) => bolt === name && isInUse)?.snapshot(),
      taskList: [
        ...spouts.map((worker) => taskSnapshot(worker, 0, worker.source.open, now)),
        ...bolts.map((worker) => taskSnapshot(worker, worker.inbox.count, worker.sent.unsettled, now)),
      ],
    };
  });
}

export function heldTuples(tasks: TaskGraph, { parts: { trees }, clock }: RunContext): HeldTuple[] {
  const heldBy = ({ label, sent: { oldest } }: BoltWorker) => {
    if (!oldest) return [];
    const [node] = trees.openRootNodes([oldest.nodes.find((node) => node >= 0) as number]);
    const found = node === undefined ? undefined : trees.ownerOf(node)?.rootAt(trees.indexOf(node));
    const root = found && { origin: found.origin, values: shown(found.rows, found.row) };
    return { label, heldMs: clock.now() - oldest.sentAt, root };
  };
  return tasks.bolts.flatMap(heldBy).sort((a, b) => b.heldMs - a.heldMs);
}

function taskSnapshot(worker: Worker, queued: number, pending: number, now: number): TaskSnapshot {
  return {
    id: worker.taskId,
    label: worker.label,
    phase: worker.phase,
    queued,
    pending,
    blocked: worker.room === 0,
    busyMs: worker.busyMs(now),
    latency: { buckets: worker.latency.buckets.slice(), sumMs: worker.latency.sumMs },
    profile: worker.profile,
    streams: worker.streams.all.map(({ origin, sent }) => ({ stream: origin.stream, sent })),
  };
}
