import { randomInt } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { counted } from "../../base/number-text.ts";
import { UserError } from "../../base/user-error.ts";
import { textLog } from "../../host/log/text-log.ts";
import type { Summary } from "../../model/summary.ts";
import type { StartTask, TaskStart } from "../../model/task-start.ts";
import { DeadLetters } from "../../storage/dead-letters.ts";
import { storedRootsOf } from "../../storage/root-records.ts";
import { Store } from "../../storage/store.ts";
import { loadTopology } from "../../topology/load.ts";
import { Audit } from "../chaos/audit.ts";
import { FaultInjector } from "../chaos/fault-injector.ts";
import { Comparison, MOST_COMPARED, withoutOutput } from "../chaos/sinks.ts";
import { type Listener, withListener } from "../chaos/task-listener.ts";
import { verdict } from "../chaos/verdict.ts";
import { type RunFlags, run } from "./run.ts";
import { onStopSignal } from "./run-ending.ts";

const MOST_FAULTS_A_SECOND = 100;

export interface ChaosFlags extends Pick<RunFlags, "summary" | "for" | "untilIdle" | "codec" | "logLevel"> {
  readonly seed?: number;
  readonly rate: number;
  readonly duration: number;
  readonly compare?: boolean;
}

type Listen = (start: TaskStart) => Listener;

export async function chaos(file: string, flags: ChaosFlags): Promise<number> {
  const { seed = randomInt(1_000_000), rate, duration: durationMs } = flags;
  await checkUsage(file, flags);
  const log = textLog(flags.logLevel);
  log(
    "warn",
    "chaos",
    `the topology's side effects are real${flags.compare ? ", and it runs twice" : ""}; only its checkpoints, dead letters and \`file\` and \`stdout\` sinks are kept apart`,
  );
  const comparison = flags.compare ? await runUndisturbed(file, flags) : undefined;

  log("info", "chaos", `running with faults, from seed ${seed}`);
  const audit = new Audit();
  const injector = new FaultInjector({ seed, rate, durationMs }, log);
  const listeners: Listen[] = [(start) => audit.listen(start), (start) => injector.listen(start)];
  if (comparison) listeners.push((start) => comparison.listen(start, "disturbed"));
  const { summary, stateDir, reachedItsEnd } = await runInTemporaryFolder(file, flags, listeners).finally(() =>
    injector.stop(),
  );
  if (comparison && !reachedItsEnd) log("warn", "chaos", "the run did not reach its end, so nothing is compared");
  if (summary.dead_letters > 0) await noteLetters(stateDir, audit);
  checkSize(comparison);
  const { text, exitCode } = verdict({
    seed,
    faults: injector.done,
    audit,
    summary,
    comparison: reachedItsEnd ? comparison : undefined,
  });
  console.log(text);
  return exitCode || (comparison && !reachedItsEnd ? 3 : 0);
}

async function checkUsage(file: string, { rate, compare }: ChaosFlags): Promise<void> {
  if (!(rate > 0 && rate <= MOST_FAULTS_A_SECOND)) {
    throw new UserError(`--rate must be a number above 0, and at most ${MOST_FAULTS_A_SECOND}`);
  }
  const { spouts, bolts } = await loadTopology(file);
  if ([...spouts, ...bolts].every(({ source }) => source.kind === "builtin")) {
    throw new UserError("the topology has only built-ins, so there is no process to disturb");
  }
  if (!compare) return;
  if (!bolts.some(({ source }) => source.kind === "builtin")) {
    throw new UserError("--compare needs a built-in sink, such as `use: stdout`, and the topology has none");
  }
  const piped = spouts.find(({ source }) => source.kind === "builtin" && source.name === "stdin");
  if (piped) throw new UserError(`--compare reads the input twice, so ${piped.name} needs \`use: file\`, not stdin`);
}

async function runUndisturbed(file: string, flags: ChaosFlags): Promise<Comparison> {
  const comparison = new Comparison();
  textLog(flags.logLevel)("info", "chaos", "running undisturbed, to compare with");
  const { reachedItsEnd } = await runInTemporaryFolder(file, flags, [
    (start) => comparison.listen(start, "undisturbed"),
  ]);
  if (!reachedItsEnd) {
    throw new UserError("the undisturbed run did not reach its end, so there is nothing to compare with", 1);
  }
  checkSize(comparison);
  return comparison;
}

/** Runs the topology in a temporary state folder. The folder is kept only if it holds dead letters. */
async function runInTemporaryFolder(
  file: string,
  flags: ChaosFlags,
  listeners: readonly Listen[],
): Promise<{ summary: Summary; stateDir: string; reachedItsEnd: boolean }> {
  const stateDir = mkdtempSync(join(tmpdir(), "polybolt-chaos-"));
  const wrapTasks = (start: StartTask) => listeners.reduce(withListener, withoutOutput(start));
  let summary: Summary | undefined;
  let interrupted = false;
  const removeSignalListener = onStopSignal(() => {
    interrupted = true;
  });
  try {
    summary = await run(file, { ...flags, stateDir }, { wrapTasks, isOneOff: true });
    return { summary, stateDir, reachedItsEnd: !interrupted && summary.status !== "failed" };
  } finally {
    removeSignalListener();
    if (!summary?.dead_letters) rmSync(stateDir, { recursive: true, force: true });
  }
}

/**
 * Tells the audit about the stored dead letters. They are read from the disk, so that a letter that was never stored
 * counts as lost.
 */
async function noteLetters(stateDir: string, audit: Audit): Promise<void> {
  const store = await Store.open(stateDir);
  try {
    for (const letter of new DeadLetters(store).select([])) {
      if (letter.reason !== "refused") audit.setAside(storedRootsOf(letter));
    }
  } finally {
    await store.close();
  }
}

function checkSize(comparison: Comparison | undefined): void {
  if (comparison?.overflowed) {
    throw new UserError(`--compare holds at most ${counted(MOST_COMPARED, "distinct tuple")}; give it less input`, 1);
  }
}
