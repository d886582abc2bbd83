import type { ServerResponse } from "node:http";
import type { Emit, IdRanges } from "../../model/task.ts";
import { type Rows, sliceRows } from "../../values/rows.ts";

export type Outcome = "processed" | "set aside" | "failed";

/** An HTTP request that a spout has accepted, with its tuples. The `http` and `drpc` spouts answer it differently. */
export interface Call {
  readonly rows: Rows;
  readonly replay: Emit["replay"];
  /**
   * Reports the outcome of `count` of this call's tuples, from position `index` on. A tuple that became a dead letter
   * is reported twice: first as "set aside", and then as "processed" with the others.
   */
  settle(outcome: Outcome, index: number, count: number): void;
  /**
   * Answers the request with an error, because it cannot wait any longer. It is called only if some of the request's
   * tuples were already emitted.
   */
  giveUp(status: number, cause: string): void;
}

export interface QueuedCall {
  readonly call: Call;
  readonly response: ServerResponse;
  /** The id of the call's first tuple. */
  readonly id: number;
  emitted: number;
  unsettled: number;
  /**
   * Frees the call's share of the spout's limits. It is called once, when the call's last tuple is settled or the call
   * is withdrawn from the queue.
   */
  release(): void;
}

/** The accepted HTTP requests (calls) that still have tuples to emit or settle, in the order of their tuples' ids. */
export class CallQueue {
  private readonly queuedCalls: QueuedCall[] = [];
  private waiting: QueuedCall[] = [];
  private nextId = 1;

  get untaken(): QueuedCall[] {
    return this.waiting.filter(({ emitted }) => emitted === 0);
  }

  /** How many tuples are still to be emitted of the call that is partly emitted, or 0 if there is no such call. */
  get remainder(): number {
    const [first] = this.waiting;
    return first?.emitted ? first.call.rows.count - first.emitted : 0;
  }

  add(call: Call, response: ServerResponse, release: () => void): QueuedCall {
    const queued = { call, response, release, id: this.nextId, emitted: 0, unsettled: call.rows.count };
    this.nextId += call.rows.count;
    this.queuedCalls.push(queued);
    this.waiting.push(queued);
    return queued;
  }

  withdraw(queued: QueuedCall): void {
    this.waiting = this.waiting.filter((other) => other !== queued);
    this.remove(this.indexOf(queued.id));
  }

  /**
   * Returns the next tuples of the oldest waiting call as one emit, or undefined if no call waits. It stops at `count`
   * tuples, or when they have reached `bytes`. It takes at least one tuple, however large.
   */
  take(count: number, bytes: number): Emit | undefined {
    const [queued] = this.waiting;
    if (!queued) return undefined;
    const { rows, replay } = queued.call;
    const start = queued.emitted;
    const last = Math.min(rows.count, start + count);
    const limit = rows.offsets[start * rows.width] + bytes;
    do queued.emitted++;
    while (queued.emitted < last && rows.offsets[queued.emitted * rows.width] < limit);
    if (queued.emitted === rows.count) this.waiting.shift();
    return { stream: "default", rows: sliceRows(rows, start, queued.emitted), id: queued.id + start, replay };
  }

  settle(ids: IdRanges, outcome: Outcome): void {
    for (let at = 0; at < ids.length; at += 2) {
      const end = ids[at] + ids[at + 1];
      for (let id = ids[at]; id < end; ) {
        const index = this.indexOf(id);
        const queued = this.queuedCalls[index];
        const count = Math.min(end, queued.id + queued.call.rows.count) - id;
        queued.call.settle(outcome, id - queued.id, count);
        if (outcome !== "set aside") queued.unsettled -= count;
        if (queued.unsettled === 0) this.remove(index);
        id += count;
      }
    }
  }

  private remove(index: number): void {
    this.queuedCalls.splice(index, 1)[0].release();
  }

  private indexOf(id: number): number {
    let low = 0;
    for (let high = this.queuedCalls.length - 1; low < high; ) {
      const middle = Math.ceil((low + high) / 2);
      if (this.queuedCalls[middle].id <= id) low = middle;
      else high = middle - 1;
    }
    return low;
  }
}
