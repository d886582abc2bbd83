import type { Bolt } from "../../model/topology.ts";
import type { Inbox } from "./inbox.ts";

/** A bolt as its senders see it: the queues of its tasks. */
export class Reader {
  readonly bolt: Bolt;
  /**
   * The queues of the bolt's tasks. Each change of scale replaces the array, which is how an edge knows to make new
   * partitioners.
   */
  inboxes: readonly Inbox[] = [];
  private byTask = new Map<number, Inbox>();

  constructor(bolt: Bolt, inboxes: readonly Inbox[]) {
    this.bolt = bolt;
    this.setInboxes(inboxes);
  }

  setInboxes(inboxes: readonly Inbox[]): void {
    this.inboxes = inboxes;
    this.byTask = new Map(inboxes.map((inbox) => [inbox.task, inbox]));
  }

  inboxOf(task: number): Inbox | undefined {
    return this.byTask.get(task);
  }

  /** How many tuples its queues hold when they are full. */
  get capacity(): number {
    return this.inboxes.reduce((sum, { sizer }) => sum + sizer.queueSize, 0);
  }

  /** The time that the bolt needs for a tuple when all its tasks share the work. */
  get msPerTuple(): number {
    return 1 / this.inboxes.reduce((sum, { sizer }) => sum + 1 / sizer.msPerTuple, 0);
  }
}
