import type { ServerResponse } from "node:http";
import type { Emit, IdRanges } from "../../model/task.ts";
import { type Rows, sliceRows } from "../../values/rows.ts";

export type Outcome = "processed" | "set aside" | "failed";

/** One request that has been accepted. Each kind of server answers it in its own way. */
export interface Call {
  readonly rows: Rows;
  readonly replay: Emit["replay"];
  /**
   * Called when some of the call's tuples have ended. A tuple that became a dead letter is reported twice: first as
   * "set aside", and then as "processed" with the others.
   */
  settle(outcome: Outcome, index: number, count: number): void;
  /** Answers the request with an error although some of its tuples were emitted, because it cannot wait any longer. */
  giveUp(status: number, cause: string): void;
}

export interface QueuedCall {
  readonly call: Call;
  readonly response: ServerResponse;
  /** The id of the call's first tuple. */
  readonly id: number;
  emitted: number;
  unsettled: number;
  /** Called once, when the call's last tuple has ended or the call is withdrawn. */
  release(): void;
}

/** The calls whose tuples have not all ended, in the order of their ids. */
export class CallQueue {
  private readonly queuedCalls: QueuedCall[] = [];
  private waiting: QueuedCall[] = [];
  private nextId = 1;

  get untaken(): QueuedCall[] {
    return this.waiting.filter(({ emitted }) => emitted === 0);
  }

  /** How many tuples are left of the call that is partly emitted. */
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
   * Takes the next tuples of the oldest waiting call, up to both limits. It takes at least one, even if that is too
   * large.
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
