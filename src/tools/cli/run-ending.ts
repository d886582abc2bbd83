import type { Log } from "../../base/log.ts";
import { counted } from "../../base/number-text.ts";
import { printableLines } from "../../base/printable.ts";
import { shellWord } from "../../base/shell-word.ts";
import type { Host } from "../../host/host.ts";
import type { Summary } from "../../model/summary.ts";
import { table } from "../observe/table.ts";

/**
 * Two SIGINTs that are this close together count as one Ctrl-C. The terminal sends the signal to the host, and then
 * `npm` or `npx` forwards it a second time.
 */
const SAME_INTERRUPT_MS = 100;

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Calls the listener for each signal that asks the process to stop. Returns a function that removes the listener. */
export function onStopSignal(listener: (signal: NodeJS.Signals) => void): () => void {
  for (const signal of STOP_SIGNALS) process.on(signal, listener);
  return () => {
    for (const signal of STOP_SIGNALS) process.off(signal, listener);
  };
}

/**
 * Waits for a run to end. At the first stop signal, the run stops its spouts and finishes the tuples in flight. A
 * second Ctrl-C ends it at once.
 */
export function waitForRun(host: Host, log: Log): Promise<Summary> {
  let stoppedAt: number | undefined;
  const removeSignalListener = onStopSignal((signal) => {
    if (stoppedAt === undefined) {
      stoppedAt = performance.now();
      log("info", "polybolt", "stopping the spouts and draining; press Ctrl-C again to stop at once");
      host.stop();
    } else if (signal === "SIGINT" && performance.now() - stoppedAt > SAME_INTERRUPT_MS) host.abort();
  });
  // After a signal the listener stays in place. Otherwise the copy of the signal that `npm` forwards could end the
  // process before it has printed its report.
  return host.finished.finally(() => stoppedAt === undefined && removeSignalListener());
}

/**
 * Prints the final table, the warnings and the error of a run. `where` holds the command-line arguments that name this
 * topology, for use in the commands that the messages suggest.
 */
export function printEnding(summary: Summary, where: string): void {
  const { status, seconds, error, losses, unfinished, dead_letters } = summary;
  if (status === "output-closed" && summary.exit_code === 0) return;
  const counts = ["received", "emitted", "acked", "failed", "restarts"] as const;
  const rows = Object.entries(summary.components).map(([name, component]) => [
    name,
    component.tasks,
    [component.protocol ?? "-", component.codec].filter(Boolean).join("/"),
    ...counts.map((count) => component[count]),
  ]);
  const lines = [table(["component", "tasks", "protocol", ...counts], rows), `${status} after ${seconds.toFixed(2)}s`];
  if (summary.resumes) lines.push("the next run resumes from the last checkpoint; --fresh starts over");
  else if (unfinished > 0)
    lines.push(`warning: ${counted(unfinished, "root")} had not finished, and may be partly processed`);
  for (const loss of losses) lines.push(`warning: ${printableLines(loss)}`);
  if (dead_letters > 0) {
    lines.push(
      `warning: ${counted(dead_letters, "dead letter")}; see \`polybolt dead-letters list ${printableLines(where)}\``,
    );
  }
  if (error !== undefined) lines.push(`error: ${printableLines(error, "    ")}`);
  process.stderr.write(`\n${lines.join("\n")}\n`);
}

export function topologyArguments(file: string, stateDir: string | undefined): string {
  return (stateDir === undefined ? [file] : [file, "--state-dir", stateDir]).map(shellWord).join(" ");
}
