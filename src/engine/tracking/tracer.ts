import type { Clock } from "../../base/clock.ts";
import type { Anchor, IdRanges, Origin } from "../../model/task.ts";
import { rowJson } from "../../values/display.ts";
import type { Rows } from "../../values/rows.ts";
import type { Roots } from "./roots.ts";

const MOST_HOPS = 1000;
const LONGEST_VALUES = 2000;

/** One tuple's delivery to one task. Times are in milliseconds since the root was emitted. */
export interface Hop {
  readonly task: number;
  readonly stream: string;
  /** A JSON array, cut short if it is long. */
  readonly values: string;
  /**
   * What has happened to the tuple. `withheld` means that it waits for a checkpoint, and that the trace follows it no
   * further.
   */
  status: "queued" | "held" | "withheld" | "acked" | "failed";
  readonly queuedMs: number;
  sentMs?: number;
  settledMs?: number;
  error?: string;
  readonly children: Hop[];
}

/** One root's tree. It grows in place until `open` is 0. */
export interface Trace {
  readonly origin: Origin;
  readonly values: string;
  readonly hops: Hop[];
  /** How many of its tuples are queued, held by a task, or waiting at the gate. */
  open: number;
  /** How many hops were left out because the trace had reached `MOST_HOPS`. */
  omitted: number;
}

export interface TraceRequest {
  /** Follow only a root of this component. By default any component will do. */
  readonly from?: string | undefined;
  /** Follow only a root whose values, as JSON, contain this text. */
  readonly match?: string | undefined;
  /** Called when the root is emitted, and again when no hop is open. */
  onChange(trace: Trace): void;
}

interface Following {
  readonly request: TraceRequest;
  trace?: Trace;
  startedAt: number;
  hopCount: number;
}

/** Where the tuples that are being sent belong in a trace. */
interface Branch {
  readonly following: Following;
  readonly hops: Hop[];
}

export interface SuspendedTrace {
  /** Runs `send`, which delivers the tuples that waited. */
  resume(send: () => void): void;
  /** The tuples have been delivered or dropped. */
  end(): void;
}

interface OpenHop {
  readonly following: Following;
  readonly hop: Hop;
  readonly node: number;
  readonly from: number;
  id?: number;
}

/**
 * Follows single roots through the topology. While no trace is requested, each call from the engine costs only one
 * check per batch.
 */
export class Tracer {
  private readonly clock: Clock;
  private readonly waiting = new Set<Following>();
  private readonly openByTask = new Map<number, OpenHop[]>();
  private branch: Branch | undefined;

  constructor(clock: Clock) {
    this.clock = clock;
  }

  /** Follows the next root that fits. Returns a function that stops following it. */
  follow(request: TraceRequest): () => void {
    const following = { request, startedAt: 0, hopCount: 0 };
    this.waiting.add(following);
    return () => {
      this.waiting.delete(following);
      for (const task of [...this.openByTask.keys()]) this.removeOpen(task, (open) => open.following === following);
    };
  }

  /** Sends some roots through `send`. A root that is to be followed gets a call of its own. */
  launch({ origin, count, init: { rows } }: Roots, send: (start: number, end: number) => void): void {
    const chosen = this.waiting.size > 0 ? this.choose(origin, rows) : undefined;
    if (!chosen) {
      send(0, count);
      return;
    }
    const { following, row } = chosen;
    this.waiting.delete(following);
    following.startedAt = this.clock.now();
    following.trace = { origin, values: shown(rows, row), hops: [], open: 0, omitted: 0 };
    if (row > 0) send(0, row);
    this.within({ following, hops: following.trace.hops }, () => send(row, row + 1));
    if (row + 1 < count) send(row + 1, count);
    following.request.onChange(following.trace);
  }

  /** If the tuples that are being sent are followed, keeps their trace open while they wait at the gate. */
  suspend(): SuspendedTrace | undefined {
    let { branch } = this;
    if (!branch) return undefined;
    (branch.following.trace as Trace).open++;
    return {
      resume: (send) => (branch ? this.within(branch, send) : send()),
      end() {
        if (branch) closeHop(branch.following);
        branch = undefined;
      },
    };
  }

  isFollowing(task: number): boolean {
    return this.openByTask.size > 0 && this.openByTask.has(task);
  }

  /** Runs `send`, which delivers tuples that this task emitted with this anchor. */
  emit<Result>(task: number, anchor: Anchor, send: () => Result): Result {
    const ids = typeof anchor === "number" ? [anchor, 1] : (anchor ?? []);
    const parent = this.openByTask.get(task)?.find(({ id }) => includes(ids, id));
    return parent ? this.within({ following: parent.following, hops: parent.hop.children }, send) : send();
  }

  delivered(origin: Origin, task: number, rows: Rows, nodes: Int32Array, withheld: boolean): void {
    if (!this.branch) return;
    const { following, hops } = this.branch;
    const trace = following.trace as Trace;
    for (const [row, node] of nodes.entries()) {
      if (following.hopCount++ >= MOST_HOPS) {
        trace.omitted++;
        continue;
      }
      const status = withheld ? "withheld" : "queued";
      const hop: Hop = {
        task,
        stream: origin.stream,
        values: shown(rows, row),
        status,
        queuedMs: this.elapsed(following),
        children: [],
      };
      hops.push(hop);
      if (withheld) continue;
      trace.open++;
      this.openByTask.set(task, [...(this.openByTask.get(task) ?? []), { following, hop, node, from: origin.task }]);
    }
  }

  sent(task: number, firstId: number, nodes: Int32Array, from: number | undefined): void {
    if (!this.isFollowing(task)) return;
    const taken = new Map<number, number>();
    for (const open of this.openByTask.get(task) ?? []) {
      const mayBeThere = open.id === undefined && (from ?? open.from) === open.from;
      const row = mayBeThere ? nodes.indexOf(open.node, taken.get(open.node)) : -1;
      if (row < 0) continue;
      taken.set(open.node, row + 1);
      open.id = firstId + row;
      Object.assign(open.hop, { status: "held", sentMs: this.elapsed(open.following) });
    }
  }

  /**
   * Records that a task has settled the tuples with these ids: as failed if `error` is given, and otherwise as acked.
   */
  settled(task: number, ids: IdRanges, error?: string): void {
    if (!this.isFollowing(task)) return;
    for (const { following, hop } of this.removeOpen(task, ({ id }) => includes(ids, id))) {
      Object.assign(hop, {
        status: error === undefined ? "acked" : "failed",
        settledMs: this.elapsed(following),
        error,
      });
      closeHop(following);
    }
  }

  /** The tuples that were queued for this task have gone back to the gate, and are no longer followed. */
  withheld(task: number): void {
    for (const { following, hop } of this.removeOpen(task, ({ id }) => id === undefined)) {
      hop.status = "withheld";
      closeHop(following);
    }
  }

  /**
   * Returns a row that fits a waiting trace request, with that request, or undefined if none fits. The search starts at
   * an arbitrary row, because the first row of a batch may always be of the same kind.
   */
  private choose(origin: Origin, rows: Rows): { following: Following; row: number } | undefined {
    const first = Math.floor(this.clock.now() * 1000) % rows.count;
    for (const following of this.waiting) {
      const { from = origin.component, match = "" } = following.request;
      for (let tried = 0; from === origin.component && tried < rows.count; tried++) {
        const row = (first + tried) % rows.count;
        if (rowJson(rows, row).includes(match)) return { following, row };
      }
    }
    return undefined;
  }

  private removeOpen(task: number, test: (open: OpenHop) => boolean): OpenHop[] {
    const all = this.openByTask.get(task) ?? [];
    const left = all.filter((open) => !test(open));
    if (left.length > 0) this.openByTask.set(task, left);
    else this.openByTask.delete(task);
    return all.filter(test);
  }

  private within<Result>(branch: Branch, send: () => Result): Result {
    this.branch = branch;
    const result = send();
    this.branch = undefined;
    return result;
  }

  private elapsed({ startedAt }: Following): number {
    return this.clock.now() - startedAt;
  }
}

function closeHop({ trace, request }: Following): void {
  if (trace && --trace.open === 0) request.onChange(trace);
}

/** A row as a JSON array, cut short if it is long. */
export function shown(rows: Rows, row: number): string {
  const text = rowJson(rows, row);
  return text.length > LONGEST_VALUES ? `${text.slice(0, LONGEST_VALUES)}…` : text;
}

function includes(ranges: IdRanges, id: number | undefined): boolean {
  return id !== undefined && ranges.some((first, at) => at % 2 === 0 && id >= first && id < first + ranges[at + 1]);
}
