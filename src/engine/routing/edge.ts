import type { Origin } from "../../model/task.ts";
import type { Grouping } from "../../model/topology.ts";
import type { Rows } from "../../values/rows.ts";
import { QUEUE_THROTTLE_BYTES } from "./batch-sizer.ts";
import type { Inbox } from "./inbox.ts";
import { createPartitioner, type Destination, type Partitioner, takesAnyTask } from "./partitioners.ts";
import type { Reader } from "./reader.ts";

/** The connection from one stream of one task to one bolt that reads it. */
export class Edge {
  readonly reader: Reader;
  readonly grouping: Grouping;
  /**
   * Whether the edge leads back to an earlier bolt of a cycle. If so it gives no backpressure, because the reader and
   * the sender could then wait for each other for ever.
   */
  readonly closesCycle: boolean;
  private readonly origin: Origin;
  private partitionedInboxes: readonly Inbox[] | undefined;
  private partitioners: { readonly real: Partitioner; readonly preview: Partitioner } | undefined;

  constructor(origin: Origin, reader: Reader, grouping: Grouping, closesCycle: boolean) {
    this.origin = origin;
    this.reader = reader;
    this.grouping = grouping;
    this.closesCycle = closesCycle;
  }

  /** About how many more tuples the reader's queues take. At 0 the sender should get no more input. */
  get room(): number {
    if (this.closesCycle) return Infinity;
    let total = 0;
    for (const { room } of this.reader.inboxes) {
      if (room === 0 && !takesAnyTask(this.grouping)) return 0;
      total += room;
    }
    return total;
  }

  /** Whether the host should stop reading what the sender emits. */
  get isOverflowing(): boolean {
    return !this.closesCycle && this.reader.inboxes.some(({ bytes }) => bytes > QUEUE_THROTTLE_BYTES);
  }

  get msPerTuple(): number {
    const isShared = this.grouping.type !== "all" && this.grouping.type !== "global";
    return isShared ? this.reader.msPerTuple : this.reader.inboxes[0].sizer.msPerTuple;
  }

  /**
   * Divides tuples among the reader's tasks by the grouping, and passes them to `to`. If `task` is given, that task
   * gets them all, or the first task does if a change of scale has removed it.
   */
  partition(rows: Rows, nodes: Int32Array, task: number | undefined, to: Destination): void {
    if (task === undefined) this.currentPartitioners().real(rows, nodes, to);
    else to.accept(this.reader.inboxOf(task) ?? this.reader.inboxes[0], rows, nodes);
  }

  /**
   * Returns the tasks that a tuple will go to, without sending it. It uses a second partitioner, so that the real one
   * sees each tuple only once. With a shuffle grouping, the tuple may later go to another task.
   */
  preview(row: Rows): number[] {
    const tasks: number[] = [];
    this.currentPartitioners().preview(row, new Int32Array(1), { accept: ({ task }) => tasks.push(task), reject() {} });
    return tasks;
  }

  private currentPartitioners(): NonNullable<Edge["partitioners"]> {
    const { inboxes } = this.reader;
    if (!this.partitioners || this.partitionedInboxes !== inboxes) {
      const create = () => createPartitioner(this.grouping, this.origin, inboxes);
      this.partitioners = { real: create(), preview: create() };
      this.partitionedInboxes = inboxes;
    }
    return this.partitioners;
  }
}
