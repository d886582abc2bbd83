import type { CommitParts } from "./commit-parts.ts";
import type { Settling } from "./settling.ts";
import type { Tie } from "./ties.ts";

/** How often the ties are checked. A tie that is waiting, and has grown since the last check, is cut. */
const LOOK_EVERY_MS = 200;

/**
 * Ends ties that keep growing, by pausing the spouts until the bolts outside are empty. A tie keeps growing if a bolt
 * anchors each emit to a whole batch and roots have tuples in two batches: each batch is then tied to the next, for as
 * long as new roots come.
 */
export class TieCutter {
  /** The spouts must give no new roots. */
  isCutting = false;
  private readonly parts: CommitParts;
  private readonly settling: Settling;
  private sizes = new Map<Tie, number>();
  private lookedAt = 0;

  constructor(parts: CommitParts, settling: Settling) {
    this.parts = parts;
    this.settling = settling;
  }

  step(now: number): void {
    const { ties } = this.parts.gate;
    if (this.isCutting) this.continueCut();
    else if (!ties.isEmpty && this.parts.services.scheduler.reachedOrWake(this.lookedAt + LOOK_EVERY_MS)) {
      const waiting = ties.waitingSince(now);
      this.isCutting = waiting.some((tie) => tie.size > (this.sizes.get(tie) ?? Infinity));
      this.sizes = new Map(waiting.map((tie) => [tie, tie.size]));
      this.lookedAt = now;
    }
  }

  private continueCut(): void {
    const { gate, part, services } = this.parts;
    const waiting = gate.ties.waitingSince(this.lookedAt);
    this.settling.flushForState("outside");
    if (waiting.length > 0 && this.settling.isBusy("outside")) return;
    const holders = this.settling
      .holders("outside")
      .filter(({ bolt }) => waiting.some((tie) => tie.bolts.has(bolt.name)));
    if (!holders.every((task) => task.hasHadTimeToSettle())) return;
    this.isCutting = false;
    // A bolt that is never empty, such as one with a sliding window of held tuples, would keep its results at the gate for ever.
    for (const tie of waiting) {
      const name = holders.find(({ bolt }) => tie.bolts.has(bolt.name))?.bolt.name;
      if (name === undefined) continue;
      gate.untie(tie, name);
      part.markUntraceable(name);
      const headline =
        "anchors its emits to tuples that it keeps holding, so after a failure its results may be repeated";
      services.faults.once("warn", name, headline);
      services.scheduler.requestStep();
    }
  }
}
