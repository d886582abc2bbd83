import { Deque } from "../../base/deque.ts";
import type { IdRanges } from "../../model/task.ts";
import type { Roots } from "./roots.ts";

/**
 * Acks and fails that wait to be reported to the giver of the roots' ids, which is one process of a spout or a replay
 * of dead letters.
 */
export class Outcomes {
  /** Whether the listener can still replay failed roots. If not, the host retries them instead. */
  takesBack = true;
  private acked: number[] = [];
  private failed: number[] = [];
  /** Those among `acked` that became dead letters. */
  private setAside: number[] = [];
  /** Failed roots stay with the host until the spout has answered their `fail`. */
  private readonly handedBack = new Deque<Roots>();
  private isListening = true;

  get isEmpty(): boolean {
    return this.acked.length + this.failed.length === 0;
  }

  get hasFails(): boolean {
    return this.failed.length > 0;
  }

  /** Whether the spout has yet to answer the `fail` of some roots. */
  get hasHandedBack(): boolean {
    return this.handedBack.length > 0;
  }

  ack(first: number, count: number): void {
    if (this.isListening) addRange(this.acked, first, count);
  }

  ackSetAside(first: number, count: number): void {
    this.ack(first, count);
    if (this.isListening) addRange(this.setAside, first, count);
  }

  handBack(roots: Roots): void {
    addRange(this.failed, roots.init.id as number, roots.count);
    this.handedBack.push(roots);
  }

  /**
   * Ends the roots that were handed back with these ids. Call it when the spout has answered their `fail` request.
   * Returns the lowest serial number among them.
   */
  confirmFails(ids: IdRanges): number {
    let oldest = Infinity;
    for (let left = ids.reduce((sum, value, at) => sum + (at % 2) * value, 0); left > 0; ) {
      const roots = this.handedBack.shift() as Roots;
      left -= roots.count;
      oldest = Math.min(oldest, roots.init.serial);
      roots.end();
    }
    return oldest;
  }

  takeAcks(): { readonly ids: IdRanges; readonly setAside: IdRanges } {
    return { ids: this.acked.splice(0), setAside: this.setAside.splice(0) };
  }

  takeFails(): IdRanges {
    return this.failed.splice(0);
  }

  stopHandingBack(): void {
    this.takesBack = false;
  }

  /**
   * Drops all later outcomes, because the process that knew the ids has died. Returns the failed roots that were handed
   * back to it and whose `fail` it never answered.
   */
  stopListening(): Roots[] {
    this.isListening = this.takesBack = false;
    return this.handedBack.drain();
  }
}

function addRange(ranges: number[], first: number, count: number): void {
  const last = ranges.length - 1;
  if (last > 0 && ranges[last - 1] + ranges[last] === first) ranges[last] += count;
  else ranges.push(first, count);
}
