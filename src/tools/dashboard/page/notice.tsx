import type { VNode } from "preact";
import { counted } from "../../../base/number-text.ts";
import type { Summary } from "../../../model/summary.ts";
import type { ConnectionState } from "./connection.ts";
import { clock, timeSpan } from "./format.ts";
import type { Run } from "./use-run.ts";

const ENDINGS: Record<Summary["status"], string> = {
  completed: "completed",
  stopped: "was stopped",
  aborted: "was aborted",
  "output-closed": "lost the reader of its output",
  failed: "failed",
};

const CONNECTION_PROBLEMS: Partial<Record<ConnectionState, readonly [headline: string, detail: string]>> = {
  silent: [
    "polybolt is not responding.",
    "It may be frozen, or the connection to it may have stalled. This page keeps trying.",
  ],
  lost: ["The connection to polybolt is lost.", "It may have been killed. This page keeps trying."],
  exited: ["polybolt has exited.", "Its log says why."],
  refused: [
    "This link's token is missing or out of date.",
    "Open the whole link that polybolt printed when it started.",
  ],
};

/** Shows why the page has stopped updating: the run has ended, or the connection to the host has failed. */
export function Notice({
  run,
  connectionState,
}: {
  run: Run | undefined;
  connectionState: ConnectionState;
}): VNode | null {
  if (run?.summary) return <Ending summary={run.summary} />;
  const [headline, detail] = CONNECTION_PROBLEMS[connectionState] ?? [];
  if (!headline) return null;
  return (
    <div class="notice bad" role="alert">
      <strong>{headline}</strong> {detail}
      {run?.figures && ` The figures are from ${clock(run.figures.time)}.`}
    </div>
  );
}

function Ending({ summary }: { summary: Summary }): VNode {
  const { status, exit_code, seconds, dead_letters, unfinished, losses, resumes, error } = summary;
  const facts = [
    `Exit code ${exit_code}.`,
    dead_letters > 0 && `It made ${counted(dead_letters, "dead letter")}.`,
    unfinished > 0 && `It left ${counted(unfinished, "root")} unfinished.`,
    resumes && "The next run carries on from its checkpoint.",
    "Counts are final, and rates cover the last seconds of the run.",
  ];
  const details = [error ?? [], losses].flat().join("\n");
  return (
    <div class={`notice ${{ 0: "good", 1: "bad", 3: "warn" }[exit_code]}`} role="alert">
      <strong>
        The run {ENDINGS[status]} after {timeSpan(seconds * 1000)}.
      </strong>{" "}
      {facts.filter(Boolean).join(" ")}
      {details && <pre>{details}</pre>}
    </div>
  );
}
