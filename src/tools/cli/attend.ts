import type { Log } from "../../base/log.ts";
import { counted } from "../../base/number-text.ts";
import { printableLines } from "../../base/printable.ts";
import { shellWord } from "../../base/shell-word.ts";
import type { Host } from "../../host/host.ts";
import type { Summary } from "../../model/summary.ts";
import { table } from "../observe/table.ts";

/** Two interrupts this close are one Ctrl-C: `npm` and `npx` pass on the signal that the terminal already sent. */
const SAME_INTERRUPT_MS = 100;

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Returns a function that stops listening. */
export function onStopSignal(listener: (signal: NodeJS.Signals) => void): () => void {
  for (const signal of STOP_SIGNALS) process.on(signal, listener);
  return () => {
    for (const signal of STOP_SIGNALS) process.off(signal, listener);
  };
}

/** Waits for a run at the command line: the first signal drains it, and a second Ctrl-C ends it at once. */
export function attend(host: Host, log: Log): Promise<Summary> {
  let stoppedAt: number | undefined;
  const forgetSignals = onStopSignal((signal) => {
    if (stoppedAt === undefined) {
      stoppedAt = performance.now();
      log("info", "polybolt", "stopping the spouts and draining; press Ctrl-C again to stop at once");
      host.stop();
    } else if (signal === "SIGINT" && performance.now() - stoppedAt > SAME_INTERRUPT_MS) host.abort();
  });
  // After a signal the listener stays, so that the echo of that signal cannot cut the report short.
  return host.finished.finally(() => stoppedAt === undefined && forgetSignals());
}

/** Prints the closing table and what went wrong. `where` is how to name the topology to another command. */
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
