import type { RunContext } from "../tasks/run-context.ts";
import { FIRST_TRY, Roots } from "../tracking/roots.ts";
import type { TaskGraph } from "./task-graph.ts";

/** Takes up what the resumed checkpoint holds beside state: which bolts are protected, and the roots that it carries. */
export function resumeRoots(tasks: TaskGraph, { parts, protection, failures }: RunContext): void {
  const { resumed } = parts.store;
  if (!resumed) return;
  if (resumed.progress.transactional) {
    protection.addStatefulBolts(resumed.progress.stateful.filter((name) => parts.breakers.has(name)));
  }
  for (const stored of resumed.carried.toSorted((a, b) => (a.order?.serial ?? 0) - (b.order?.serial ?? 0))) {
    const { rows, attempts, order } = stored;
    const { route, source, refusal } = tasks.routeFor(stored);
    const serial = parts.serials.take(rows.count);
    const history = { ...FIRST_TRY, failures: attempts, isRetry: true, keepsOrder: order !== undefined };
    const roots = new Roots({ source, route, rows, serial }, history);
    source.cover(serial + rows.count);
    if (refusal === undefined) parts.retries.now(roots);
    else failures.refuse(roots, refusal);
  }
}
