import { EventEmitter, once } from "node:events";
import { mkdtempSync } from "node:fs";
import { availableParallelism, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { Reaper } from "../../../subprocess/process/reaper.ts";
import type { Case } from "./cases.ts";
import type { Subject } from "./host.ts";
import type { Plan } from "./plan.ts";
import { CaseRunner, type Result, skipped } from "./run-case.ts";

const DEFAULT_TIMEOUT_MS = 2000;
/**
 * When the load average for each core is above this, the default timeout grows in proportion to the load, up to
 * `MAX_STRETCH` times its usual length.
 */
const ORDINARY_LOAD = 1.5;
const MAX_STRETCH = 5;

export interface RunOptions extends Pick<Subject, "command" | "serializer"> {
  readonly jobs: number;
  readonly timeoutMs: number | undefined;
  /** Whether the later cases are left out if this case times out. Each of them might otherwise wait just as long. */
  readonly stopsAfterTimeout?: (theCase: Case) => boolean;
}

/**
 * Runs several cases at a time, and yields their results in order. If a timeout stops the run, the cases that were not
 * run yield no result. To stop early, stop iterating.
 */
export async function* runCases(plan: Plan, cases: readonly Case[], options: RunOptions): AsyncGenerator<Result> {
  const pidDir = mkdtempSync(join(tmpdir(), "polybolt-conform-"));
  const reaper = new Reaper(pidDir);
  const subject = { ...plan, ...options, pidDir, reaper, timeoutMs: () => options.timeoutMs ?? defaultTimeoutMs() };
  const finished = new Map<Case, Result | undefined>();
  const progress = new EventEmitter();
  const waiting = chains(cases);
  let stopped = false;
  let timedOut = false;

  const resultOf = async (theCase: Case, runner: CaseRunner): Promise<Result> => {
    const reason = plan.whySkip(theCase);
    if (reason !== undefined) return skipped(theCase, reason);
    const result = await runner.run(theCase);
    if (runner.timedOut && result.status === "failed" && options.stopsAfterTimeout?.(theCase)) timedOut = true;
    return result;
  };
  const work = async (): Promise<void> => {
    for (let chain = waiting.shift(); chain !== undefined; chain = waiting.shift()) {
      const runner = new CaseRunner(subject);
      for (const theCase of chain) {
        if (stopped) break;
        finished.set(theCase, timedOut ? undefined : await resultOf(theCase, runner));
        progress.emit("result");
      }
      await runner.stop();
    }
  };
  const workers = Promise.all(Array.from({ length: Math.min(options.jobs, waiting.length) }, work));
  try {
    for (const theCase of cases) {
      while (!finished.has(theCase)) await Promise.race([once(progress, "result"), workers]);
      const result = finished.get(theCase);
      if (result !== undefined) yield result;
    }
  } finally {
    stopped = true;
    await reaper.stop();
    await workers;
  }
}

/**
 * Groups the cases that can run one after another in one process, because they have the same level and test program.
 * This saves time, since starting a process is most of a case's cost.
 */
function chains(cases: readonly Case[]): Case[][] {
  const byStart = new Map<string, Case[]>();
  for (const theCase of cases) {
    const key = theCase.alone ? theCase.name : `${theCase.level.name} ${theCase.testee}`;
    byStart.set(key, [...(byStart.get(key) ?? []), theCase]);
  }
  return [...byStart.values()];
}

function defaultTimeoutMs(): number {
  const stretch = loadavg()[0] / availableParallelism() / ORDINARY_LOAD;
  return DEFAULT_TIMEOUT_MS * Math.min(Math.max(stretch, 1), MAX_STRETCH);
}
