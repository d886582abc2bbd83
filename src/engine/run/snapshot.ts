import type { Histogram } from "../../base/histogram.ts";
import type { ComponentSummary } from "../../model/summary.ts";
import type { Answer, Origin } from "../../model/task.ts";
import { BoltWorker } from "../tasks/bolt-worker.ts";
import type { Worker } from "../tasks/worker.ts";
import { shown } from "../tracking/tracer.ts";
import type { Trees } from "../tracking/trees.ts";
import type { Crew } from "./crew.ts";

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
  /** The time for which it has owed an answer to a batch or a `next`. Its share of the time is Storm's capacity. */
  readonly busyMs: number;
  /** A bolt's time from sending a tuple to its ack or fail; a spout's from emitting a root to its outcome. */
  readonly latency: Pick<Histogram, "buckets" | "sumMs">;
  readonly profile: Answer["profile"];
  readonly streams: readonly { readonly stream: string; readonly sent: number }[];
}

export interface ComponentSnapshot extends ComponentSummary {
  readonly name: string;
  /** It fails everything, and the flow is slowed for it. */
  readonly down: boolean;
  readonly stateful: boolean;
  readonly taskList: readonly TaskSnapshot[];
}

/** The tuple that a task has had for longest. */
export interface HeldTuple {
  readonly label: string;
  readonly heldMs: number;
  /** Undefined if it is untracked, or its root has failed. */
  readonly root: { readonly origin: Origin; readonly values: string } | undefined;
}

export function componentSnapshots(crew: Crew, now: number): ComponentSnapshot[] {
  return [...crew.counts].map(([name, counts]) => {
    const workers = crew.all.filter(({ component }) => component.name === name);
    const taskList = workers.map((worker): TaskSnapshot => {
      const isBolt = worker instanceof BoltWorker;
      return {
        id: worker.taskId,
        label: worker.label,
        phase: worker.phase,
        queued: isBolt ? worker.inbox.count : 0,
        pending: isBolt ? worker.ledger.unsettled : worker.source.open,
        blocked: worker.outlets.room === 0,
        busyMs: worker.busyMs(now),
        latency: { buckets: worker.latency.buckets.slice(), sumMs: worker.latency.sumMs },
        profile: worker.profile,
        streams: worker.outlets.all.map(({ origin, sent }) => ({ stream: origin.stream, sent })),
      };
    });
    const down = workers.some((worker) => worker instanceof BoltWorker && worker.health.downSince !== undefined);
    const stateful = workers.some((worker) => (worker instanceof BoltWorker ? worker.usesState : worker.stateful));
    return { ...counts, name, down, stateful, taskList };
  });
}

export function heldTuples(crew: Crew, trees: Trees, now: number): HeldTuple[] {
  return crew.bolts
    .flatMap(({ label, ledger }) => {
      const entry = ledger.oldest;
      if (!entry) return [];
      const [span] = trees.spansOf(trees.openRoots([entry.nodes.find((node) => node >= 0) as number]));
      const root = span && { origin: span.roots.init.outlet.origin, values: shown(span.roots.init.rows, span.start) };
      return { label, heldMs: now - entry.sentAt, root };
    })
    .sort((a, b) => b.heldMs - a.heldMs);
}
