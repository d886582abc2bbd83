import type { Health } from "../failure/health.ts";
import type { RunContext } from "../run/run-context.ts";
import type { Trees } from "../tracking/trees.ts";
import type { Batch, Inbox } from "./inbox.ts";

/** Chooses a bolt task's next batch: full enough, if it may wait, and with suspected roots kept apart. */
export class Feeder {
  /** A group of suspects is in the task, and nothing may join it. */
  isolating = false;
  private readonly run: RunContext;
  private readonly inbox: Inbox;
  private readonly health: Health;
  private fillingSince: number | undefined;

  constructor(run: RunContext, inbox: Inbox, health: Health) {
    this.run = run;
    this.inbox = inbox;
    this.health = health;
  }

  /** `isClear`: the task has let go of earlier tuples. `fillMs`: how long a batch may wait to fill, as things stand. */
  next(isClear: () => boolean, fillMs: () => number): Batch | undefined {
    const { trees } = this.run;
    const careful = this.health.suspicious && trees.limited > 0;
    const suspect = careful && trees.groupLimit(this.inbox.nextNode()) > 0;
    if ((suspect || this.isolating) && !isClear()) return undefined;
    if (!suspect && this.isFilling(fillMs)) return undefined;
    this.isolating = suspect;
    const batch = this.inbox.take(careful ? (suspect ? suspectGroup : unsuspected)(trees) : undefined);
    // A batch has one sender and stream, and what the others sent has waited just as long.
    if (this.inbox.count === 0 || batch.nodes.length >= this.inbox.pace.batchSize) this.fillingSince = undefined;
    return batch;
  }

  private isFilling(fillMs: () => number): boolean {
    if (this.inbox.count >= this.inbox.pace.batchSize || this.inbox.room === 0) return false;
    const waitMs = fillMs();
    if (waitMs === 0) return false;
    this.fillingSince ??= this.run.clock.now();
    return !this.run.alarm.reached(this.fillingSince + waitMs);
  }
}

/** Admits tuples until the first one whose root is under suspicion. */
function unsuspected(trees: Trees): (node: number) => boolean {
  return (node) => trees.groupLimit(node) === 0;
}

/** Admits tuples of suspected roots, as many roots as the strictest of them may share a task with. */
function suspectGroup(trees: Trees): (node: number) => boolean {
  const members = new Set<number>();
  let limit = Infinity;
  return (node) => {
    if (members.has(node)) return true;
    const stricter = Math.min(limit, trees.groupLimit(node));
    if (members.size >= stricter) return false;
    limit = stricter;
    members.add(node);
    return true;
  };
}
