import type { Parcel, TaskPlace } from "../../model/dead-letter.ts";
import type { ComponentSummary } from "../../model/summary.ts";
import type { Origin } from "../../model/task.ts";
import type { Grouping } from "../../model/topology.ts";
import type { Rows } from "../../values/rows.ts";
import { QUEUE_THROTTLE_BYTES } from "../limits.ts";
import type { RunContext } from "../run/run-context.ts";
import { createDealer, type Dealer, takesAnyTask } from "./groupings.ts";
import type { Inbox } from "./inbox.ts";

export interface Subscription {
  readonly bolt: string;
  readonly grouping: Grouping;
  readonly inboxes: readonly Inbox[];
  /** Such an edge takes no credit, since its sender may be what the receiver waits for. */
  readonly closesCycle: boolean;
  reject(node: number, error: string): void;
}

interface Edge extends Subscription {
  readonly deal: Dealer;
}

export interface OutletInit {
  readonly origin: Origin;
  readonly counts: ComponentSummary;
  readonly subscriptions: readonly Subscription[];
  /** No rollback can undo its tuples, so none has to be withheld. */
  readonly committed: boolean;
  readonly target?: Parcel["target"];
}

/** One stream of one task, with the bolts that read it. */
export class Outlet {
  readonly origin: Origin;
  readonly counts: ComponentSummary;
  readonly committed: boolean;
  readonly target: Parcel["target"];
  /** Tuples sent so far, replays included. */
  sent = 0;
  private readonly subscriptions: readonly Subscription[];
  private readonly run: RunContext;
  private edges: readonly Edge[] = [];
  private credited: readonly Edge[] = [];
  private receivers: number[] | undefined;
  private previewing = false;
  private weighed = 0;

  constructor({ origin, counts, subscriptions, committed, target }: OutletInit, run: RunContext) {
    this.origin = origin;
    this.counts = counts;
    this.committed = committed;
    this.target = target;
    this.subscriptions = subscriptions;
    this.run = run;
    this.wire();
  }

  /** Call it again when a reader's tasks have changed. */
  wire(): void {
    const { origin, deliver } = this;
    this.edges = this.subscriptions.map((edge) => {
      const reject: Subscription["reject"] = (node, error) => this.previewing || edge.reject(node, error);
      return { ...edge, deal: createDealer(edge.grouping, { origin, inboxes: edge.inboxes, deliver, reject }) };
    });
    this.credited = this.edges.filter((edge) => !edge.closesCycle);
  }

  /** About how many more tuples the readers' queues take; 0 when the sender should get no more input. */
  get room(): number {
    let least = Infinity;
    for (const { grouping, inboxes } of this.credited) {
      let total = 0;
      for (const inbox of inboxes) {
        if (inbox.room === 0 && !takesAnyTask(grouping)) return 0;
        total += inbox.room;
      }
      least = Math.min(least, total);
    }
    return least;
  }

  /** How long its slowest reader will take over the tuples that were sent since this was last called. */
  takeWorkMs(): number {
    const tuples = this.sent - this.weighed;
    this.weighed = this.sent;
    let slowest = 0;
    for (const { grouping, inboxes } of tuples > 0 ? this.credited : []) {
      const shared = grouping.type !== "all" && grouping.type !== "global";
      const perMs = shared
        ? inboxes.reduce((sum, { pace }) => sum + 1 / pace.msPerTuple, 0)
        : 1 / inboxes[0].pace.msPerTuple;
      slowest = Math.max(slowest, tuples / perMs);
    }
    return slowest;
  }

  get overflowing(): boolean {
    return this.credited.some(({ inboxes }) => inboxes.some((inbox) => inbox.bytes > QUEUE_THROTTLE_BYTES));
  }

  /** Why an emit with this direct task, or with none, cannot be routed. */
  misfit(directTask: number | undefined): string | undefined {
    const direct = this.edges.filter((edge) => edge.grouping.type === "direct");
    if (directTask === undefined ? direct.length === 0 : direct.some((edge) => reads(edge, directTask)))
      return undefined;
    const emitted = `${this.origin.component} emitted on stream "${this.origin.stream}"`;
    if (directTask === undefined) {
      return `${emitted} without naming a task, but ${direct[0].bolt} reads it with the direct grouping. Name the receiving task in the emit.`;
    }
    const tasks = direct.flatMap((edge) => edge.inboxes.map((inbox) => inbox.task));
    return tasks.length > 0
      ? `${emitted} directly to task ${directTask}, which does not read it. The tasks that do: ${tasks.join(", ")}.`
      : `${emitted} directly to task ${directTask}, but no bolt reads it with the direct grouping. Set "grouping: direct" on the input, or emit without a task.`;
  }

  placeOf(task: number): TaskPlace | undefined {
    const edge = this.edges.find((other) => reads(other, task));
    return edge && { bolt: edge.bolt, index: edge.inboxes.findIndex((inbox) => inbox.task === task) };
  }

  /** The tasks that a tuple would go to, for a sender that asks before it may be sent. A shuffle may yet choose others. */
  preview(row: Rows): number[] | undefined {
    this.previewing = true;
    const tasks = this.send(row, new Int32Array(1), undefined, true);
    this.previewing = false;
    return tasks;
  }

  /** Queues the tuples for their readers. Returns the receiving tasks if asked to. */
  send(rows: Rows, nodes: Int32Array, directTask: number | undefined, needTaskIds = false): number[] | undefined {
    this.receivers = needTaskIds ? [] : undefined;
    if (!this.previewing && !this.target) {
      this.sent += rows.count;
      for (const tap of this.run.taps) tap(this.origin, rows);
    }
    for (const edge of this.edges) {
      if (directTask === undefined || reads(edge, directTask)) edge.deal(rows, nodes, directTask);
    }
    return this.receivers;
  }

  private readonly deliver = (chosen: Inbox, rows: Rows, nodes: Int32Array): void => {
    const { trees, round, tracer } = this.run;
    const inbox = chosen.successor ?? chosen;
    this.receivers?.push(inbox.task);
    if (this.previewing) return;
    const withheld = round.active && inbox.committed && !this.committed;
    tracer.delivered(this.origin, inbox.task, rows, nodes, withheld);
    if (withheld) round.withhold(this.origin, inbox, rows, nodes);
    else {
      trees.hold(nodes);
      if (inbox.stateful) trees.touch(nodes);
      inbox.put(this.origin, rows, nodes);
    }
  };
}

function reads(edge: Edge, task: number): boolean {
  return edge.inboxes.some((inbox) => inbox.task === task);
}
