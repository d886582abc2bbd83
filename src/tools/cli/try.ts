import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Log } from "../../base/log.ts";
import { startHost } from "../../host/host.ts";
import { textLog } from "../../host/log/text-log.ts";
import { trialOf } from "../../host/trial.ts";
import { trialTasks } from "../../host/trial-tasks.ts";
import type { Summary } from "../../model/summary.ts";
import { DeadLetters } from "../../storage/dead-letters.ts";
import { Store } from "../../storage/store.ts";
import { loadTopology } from "../../topology/load.ts";
import { waitForRun } from "./run-ending.ts";
import type { RunFlags } from "./session.ts";

type TryFlags = Pick<RunFlags, "for" | "untilIdle" | "codec" | "logLevel"> & { readonly from?: string };

/** Runs one component on tuples from standard input, with a temporary state folder. Returns the exit code. */
export async function tryComponent(file: string, name: string, flags: TryFlags): Promise<number> {
  const trial = trialOf(await loadTopology(file, { codec: flags.codec }), name, flags.from);
  const { topology, input } = trial;
  const print = textLog(flags.logLevel);
  // Dead letters are deleted with the temporary folder, so the log must not mention them. The failed tuples are listed
  // at the end instead.
  const log: Log = (level, source, message) => {
    if (!message.includes("set aside as a dead letter")) print(level, source, message);
  };
  if (input && process.stdin.isTTY)
    log("info", "polybolt", `type tuples of ${input.from} as JSON, [${input.fields.join(", ")}]; Ctrl-D ends`);
  let sawBadLine = false;
  const onBadLine = (message: string) => {
    sawBadLine = true;
    log("error", "standard input", message);
  };
  const stateDir = mkdtempSync(join(tmpdir(), "polybolt-try-"));
  try {
    const host = await startHost(topology, {
      stateDir,
      log,
      forMs: flags.for,
      untilIdleMs: flags.untilIdle,
      wrapTasks: (start) => trialTasks(start, trial, onBadLine),
    });
    const summary = await waitForRun(host, log);
    if (summary.dead_letters > 0) await reportFails(stateDir, log);
    reportEnding(summary, name, log);
    return sawBadLine && summary.exit_code !== 1 ? 2 : summary.exit_code;
  } finally {
    rmSync(stateDir, { recursive: true, force: true });
  }
}

/** Lists the tuples that failed. Their tracebacks are left out, because the log has shown them already. */
async function reportFails(stateDir: string, log: Log): Promise<void> {
  const store = await Store.open(stateDir);
  for (const { component, values, reason } of new DeadLetters(store).select())
    log("error", component, `failed ${values} (${reason})`);
  await store.close();
}

function reportEnding({ components, losses, error, status }: Summary, name: string, log: Log): void {
  for (const loss of losses) log("warn", "polybolt", loss);
  if (error !== undefined) log("error", "polybolt", error);
  else if (status !== "output-closed") {
    const { received, emitted, acked, failed } = components[name];
    log("info", name, `received ${received}, emitted ${emitted}, acked ${acked}, failed ${failed}`);
  }
}
