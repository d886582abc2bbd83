import { getOrCreate } from "../../base/maps.ts";
import type { Origin } from "../../model/task.ts";
import type { Rows } from "../../values/rows.ts";
import type { Edge } from "./edge.ts";

/** Where some tuples of a stream go: along all its edges, or along some of them. */
export interface Route {
  readonly stream: OutputStream;
  readonly edges: readonly Edge[];
  /** The only task that gets the tuples. The route then has a single edge. */
  readonly task?: number | undefined;
  /** The task was chosen by the reader's grouping, not named by a direct emit. */
  readonly isAssigned?: boolean;
}

/** One stream of one task, with the bolts that read it. */
export class OutputStream {
  readonly origin: Origin;
  /** The route of an emit that names no task. */
  readonly route: Route;
  /** How many tuples were sent on it, retries included. */
  sent = 0;
  private sentAtLastEstimate = 0;
  private readonly directRoutes = new Map<number, Route | undefined>();
  private readonly assignedRoutes = new Map<number, Route>();

  constructor(origin: Origin, edges: readonly Edge[]) {
    this.origin = origin;
    this.route = { stream: this, edges };
  }

  countSent(tuples: number): void {
    this.sent += tuples;
  }

  /** The route of a direct emit. It is undefined if that task does not read this stream. */
  directRoute(task: number): Route | undefined {
    return getOrCreate(this.directRoutes, task, () => {
      const edge = this.route.edges.find(({ reader }) => reader.inboxOf(task));
      return edge && { stream: this, edges: [edge], task };
    });
  }

  /** The route of tuples that the grouping of this bolt has already assigned to one of its tasks. */
  assignedRoute(bolt: string, task: number): Route {
    return getOrCreate(this.assignedRoutes, task, () => {
      const edges = this.route.edges.filter(({ reader }) => reader.bolt.name === bolt).slice(0, 1);
      return { stream: this, edges, task, isAssigned: true };
    });
  }

  /** The time that its slowest reader needs for the tuples that were sent since the last call. */
  takeWorkMs(): number {
    const tuples = this.sent - this.sentAtLastEstimate;
    this.sentAtLastEstimate = this.sent;
    let slowest = 0;
    for (const edge of tuples > 0 ? this.route.edges : []) {
      if (!edge.closesCycle) slowest = Math.max(slowest, tuples * edge.msPerTuple);
    }
    return slowest;
  }

  /** Why an emit with this direct task, or with none, cannot be routed. It is undefined if it can. */
  whyUnroutable(directTask: number | undefined): string | undefined {
    const direct = this.route.edges.filter((edge) => edge.grouping.type === "direct").map(({ reader }) => reader);
    if (directTask === undefined ? direct.length === 0 : direct.some((reader) => reader.inboxOf(directTask)))
      return undefined;
    const emitted = `${this.origin.component} emitted on stream "${this.origin.stream}"`;
    if (directTask === undefined) {
      return `${emitted} without naming a task, but ${direct[0].bolt.name} reads it with the direct grouping. Name the receiving task in the emit.`;
    }
    const tasks = direct.flatMap(({ inboxes }) => inboxes.map((inbox) => inbox.task));
    return tasks.length > 0
      ? `${emitted} directly to task ${directTask}, which does not read it. The tasks that do: ${tasks.join(", ")}.`
      : `${emitted} directly to task ${directTask}, but no bolt reads it with the direct grouping. Set "grouping: direct" on the input, or emit without a task.`;
  }
}

/** The tasks that a tuple will go to when it is sent along this route later. */
export function previewRoute({ edges, task }: Route, row: Rows): number[] {
  return task === undefined ? edges.flatMap((edge) => edge.preview(row)) : [task];
}
