import type { Crew } from "../run/crew.ts";
import type { RunContext } from "../run/run-context.ts";

const LONGEST_WARM_UP_MS = 2000;

/**
 * Whether a topology uses state shows only when its bolts run. So at the start, sinks and `after_commit` bolts wait until
 * the first tuples have been through the others: nothing is written then that a rollback would have to take back.
 */
export class WarmUp {
  over = false;
  private readonly run: RunContext;
  private readonly crew: Crew;
  private waitingSince: number | undefined;

  constructor(run: RunContext, crew: Crew) {
    this.run = run;
    this.crew = crew;
    this.over = run.round.active;
  }

  /** Call it after the other bolts were fed. */
  step(now: number): void {
    const { crew, run } = this;
    if (this.over) return;
    const gated = crew.bolts.filter((worker) => worker.inbox.committed && worker.inbox.count > 0);
    if (run.round.active) {
      for (const { inbox } of gated) {
        run.tracer.withheld(inbox.task);
        for (const { origin, rows, nodes } of inbox.drain()) {
          run.round.withhold(origin, inbox, rows, nodes);
          run.trees.release(nodes);
        }
      }
      this.over = true;
    } else if (!crew.bolts.some((worker) => worker.traits?.durable && !worker.inbox.committed)) this.over = true;
    else if (gated.length > 0) {
      this.waitingSince ??= now;
      const untried = crew.bolts.filter((worker) => !worker.inbox.committed && worker.traits?.durable && !worker.tried);
      const aboutToShow = untried.some(({ bolt }) =>
        crew.atOrAbove(bolt.name, (worker) => worker.working || worker.holding),
      );
      this.over = !aboutToShow || run.alarm.reached(this.waitingSince + LONGEST_WARM_UP_MS);
    }
    if (this.over) run.alarm.poke();
  }
}
