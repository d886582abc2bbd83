import type { Hop, Trace } from "../../engine/tracking/tracer.ts";

export interface TraceQuery {
  /** Follow only a root of this component. */
  readonly from?: string | undefined;
  /** Follow only a root whose values, as JSON, contain this text. */
  readonly match?: string | undefined;
  /** How long to wait for a root, and then again for its tree to end. */
  readonly waitMs?: number | undefined;
}

/** One root's tree, as plain JSON. Times are in milliseconds since the root was emitted. */
export interface TraceTree {
  readonly component: string;
  readonly label: string;
  readonly stream: string;
  /** The root's values as a JSON array, which is truncated if it is long. */
  readonly values: string;
  /**
   * How the tuple tree ended. `unfinished` means that one of its tuples is still queued or held. `withheld` means that
   * one of its tuples waits for a checkpoint.
   */
  readonly outcome: "acked" | "failed" | "unfinished" | "withheld";
  readonly elapsed_ms: number;
  /**
   * The number of hops (deliveries of a tuple to a task) that were left out because the trace had reached its limit.
   */
  readonly omitted: number;
  readonly hops: readonly TraceHop[];
}

export interface TraceHop {
  /** The receiving task, such as `count[3]`. */
  readonly label: string;
  readonly stream: string;
  readonly values: string;
  readonly status: Hop["status"];
  readonly queued_ms: number;
  readonly sent_ms: number | null;
  readonly settled_ms: number | null;
  readonly error: string | null;
  readonly children: readonly TraceHop[];
}

/** The tuple that a task has held for the longest time. */
export interface Held {
  readonly label: string;
  readonly held_ms: number;
  /** The tuple's root. Null if the tuple is untracked, or if its root has already failed. */
  readonly root: { readonly component: string; readonly stream: string; readonly values: string } | null;
}

export function traceTree(trace: Trace, elapsedMs: number, labels: ReadonlyMap<number, string>): TraceTree {
  const statuses = new Set<Hop["status"]>();
  const view = (hop: Hop): TraceHop => {
    statuses.add(hop.status);
    return {
      label: labels.get(hop.task) ?? `task ${hop.task}`,
      stream: hop.stream,
      values: hop.values,
      status: hop.status,
      queued_ms: hop.queuedMs,
      sent_ms: hop.sentMs ?? null,
      settled_ms: hop.settledMs ?? null,
      error: hop.error ?? null,
      children: hop.children.map(view),
    };
  };
  const hops = trace.hops.map(view);
  const { component, task, stream } = trace.origin;
  const outcomeWithoutFailure = trace.open > 0 ? "unfinished" : statuses.has("withheld") ? "withheld" : "acked";
  return {
    component,
    label: `${component}[${task}]`,
    stream,
    values: trace.values,
    outcome: statuses.has("failed") ? "failed" : outcomeWithoutFailure,
    elapsed_ms: elapsedMs,
    omitted: trace.omitted,
    hops,
  };
}
