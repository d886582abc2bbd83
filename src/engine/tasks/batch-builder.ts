import type { Batch, Inbox } from "../routing/inbox.ts";
import type { RunContext } from "./run-context.ts";

/** What `BatchBuilder` asks about its task. */
export interface BatchReceiver {
  /**
   * Whether the task is done with the tuples that it was sent, or has had enough time to settle them. If it holds some,
   * this call also asks it to flush.
   */
  letGo(): boolean;
  /** How long a batch may wait to fill, as things stand. */
  fillMs(): number;
}

/** Takes a bolt task's next batch from its queue. It waits for the batch to fill if it may, and keeps suspected roots apart. */
export class BatchBuilder {
  /** A group of suspected roots is in the task, and no other tuple may join it. */
  isIsolating = false;
  lastWasCutShort = false;
  private readonly run: RunContext;
  private readonly inbox: Inbox;
  private readonly bolt: string;
  private fillingSince: number | undefined;

  constructor(run: RunContext, inbox: Inbox, bolt: string) {
    this.run = run;
    this.inbox = inbox;
    this.bolt = bolt;
  }

  /**
   * Removes the next batch from the inbox and returns it, or returns undefined if the batch has to wait. The inbox must
   * not be empty.
   */
  next(receiver: BatchReceiver): Batch | undefined {
    const { inbox } = this;
    const { isolation } = this.run.parts;
    const filter = isolation.isActiveIn(this.bolt) ? isolation.filterFrom(inbox.nextNode()) : undefined;
    const isSuspect = filter?.isSuspect ?? false;
    if ((isSuspect || this.isIsolating) && !receiver.letGo()) return undefined;
    if (!isSuspect && this.isFilling(receiver)) return undefined;
    this.isIsolating = isSuspect;
    const batch = inbox.take(filter?.admits);
    this.lastWasCutShort = batch.isCutShort;
    // After a short batch the wait does not start again, because the other senders' tuples have waited just as long.
    if (inbox.count === 0 || batch.nodes.length >= inbox.sizer.batchSize) this.fillingSince = undefined;
    return batch;
  }

  /** The task's process has died, so the suspected roots have left it. */
  endIsolation(): void {
    this.isIsolating = false;
  }

  private isFilling(receiver: BatchReceiver): boolean {
    if (this.inbox.count >= this.inbox.sizer.batchSize || this.inbox.room === 0) return false;
    const waitMs = receiver.fillMs();
    if (waitMs === 0) return false;
    this.fillingSince ??= this.run.clock.now();
    return !this.run.scheduler.reachedOrWake(this.fillingSince + waitMs);
  }
}
