import { Deque } from "../../base/deque.ts";
import type { RootSource } from "../tracking/root-source.ts";

/**
 * The spans of a spout task's roots that it emitted while other files or partitions had unread records; see `Answer.behind`.
 * Event times from such a span are safe to use only when all of it has passed the gate.
 */
export class SpoutBacklog {
  private readonly source: RootSource;
  private readonly ended = new Deque<{ readonly start: number; readonly end: number }>();
  private openSince: number | undefined;
  private lastTurnEnd = 0;
  /** The serial at which the spout first had nothing more to read. */
  caughtUpAt: number | undefined;

  constructor(source: RootSource) {
    this.source = source;
  }

  /** The serial at which the first span begins that has not wholly passed the gate. It is `Infinity` if there is none. */
  get oldestSerial(): number {
    for (let at = 0, span = this.ended.at(0); span; span = this.ended.at(++at)) {
      if (this.source.pending.hasAnyBelow(span.end)) return span.start;
    }
    return this.openSince ?? Infinity;
  }

  /** Whether the records that the source already had when the run began have all passed the gate. */
  get hasPassedFirst(): boolean {
    return this.caughtUpAt !== undefined && !this.source.pending.hasAnyBelow(this.caughtUpAt);
  }

  /**
   * Records that the spout has answered a `next`, which opens, continues or ends a span. `isBehind` says whether it
   * still has unread records. All its roots so far have serial numbers below `nextSerial`.
   */
  recordTurn(isBehind: boolean, nextSerial: number): void {
    if (isBehind) this.openSince ??= this.lastTurnEnd;
    else if (this.openSince !== undefined) {
      this.ended.push({ start: this.openSince, end: nextSerial });
      this.openSince = undefined;
    }
    this.lastTurnEnd = nextSerial;
    while (this.ended.length > 0 && !this.source.pending.hasAnyBelow(this.ended.at(0)?.end ?? 0)) this.ended.shift();
  }
}
