import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { counted } from "../../engine/words.ts";
import type { ReplayResult } from "../../host/replay.ts";
import type { LetterPage } from "../../observe/run-monitor.ts";
import { shortened } from "../labels.ts";
import { LONGEST_TUPLE } from "../messages.ts";
import { ask } from "./api.ts";
import { clock } from "./format.ts";
import { Badge, Empty, Json, Problem } from "./parts.tsx";
import { useAction } from "./use-action.ts";
import type { Run } from "./use-run.ts";

export function LettersView({ run }: { run: Run }): VNode {
  /** For each page turned: the id that it starts after, and how many letters come before it. */
  const [starts, setStarts] = useState([{ after: 0, before: 0 }]);
  const { after, before } = starts[starts.length - 1];
  const [page, setPage] = useState<LetterPage>();
  const [error, setError] = useState<string>();
  const [outcome, setOutcome] = useState("");
  const action = useAction();
  const { isLive } = run;
  useEffect(() => {
    if (!isLive) return;
    ask("letters", { after }).then(
      (found) => {
        setPage(found);
        setError(undefined);
      },
      ({ message }: Error) => setError(message),
    );
  }, [after, run.figures?.dead_letters, action.isBusy, isLive]);

  const replay = (ids: number[]) => action.start(async () => setOutcome(outcomeText(await ask("replay", { ids }))));
  const { total = 0, letters = [] } = page ?? {};
  const following = { after: letters.at(-1)?.id ?? after, before: before + letters.length };
  const turn = (text: string, next: typeof starts) => (
    <button type="button" disabled={!isLive} onClick={() => setStarts(next)}>
      {text}
    </button>
  );
  return (
    <>
      <div class="tools">
        <span class="muted">{page && `${counted(total, "dead letter")}, oldest first`}</span>
        <span role="status">{action.isBusy ? "Replaying…" : outcome}</span>
        <Problem error={action.error ?? error} />
        <span class="spacer" />
        {starts.length > 1 && turn("Older", starts.slice(0, -1))}
        {letters.length > 0 && following.before < total && turn("Newer", [...starts, following])}
        <button type="button" class="primary" disabled={!isLive || total === 0} onClick={() => replay([])}>
          Replay all
        </button>
      </div>
      <div class="scroll">
        {!isLive && <Empty title="The run is not live">Use polybolt dead-letters to list, replay or drop them.</Empty>}
        {isLive && page && total === 0 && (
          <Empty title="No dead letters">A root that runs out of attempts is kept here, with its cause.</Empty>
        )}
        <ol class="lines letters" aria-label="Dead letters">
          {letters.map((letter) => (
            <li key={letter.id}>
              <span class="muted id">#{letter.id}</span>
              <Letter letter={letter} />
              <button
                type="button"
                aria-label={`Replay ${letter.id}`}
                disabled={!isLive}
                onClick={() => replay([letter.id])}
              >
                Replay
              </button>
            </li>
          ))}
        </ol>
      </div>
    </>
  );
}

function Letter({ letter }: { letter: LetterPage["letters"][number] }): VNode {
  const { values, source, fields, reason, component, task, attempts, time, error } = letter;
  return (
    <details>
      <summary>
        <Json text={shortened(values.slice(0, 2 * LONGEST_TUPLE), LONGEST_TUPLE)} />
        <span class="muted cause">
          <Badge text={reason} tone="bad" /> {component}[{task}] · {counted(attempts, "attempt")} · from {source}(
          {fields.join(", ")}) · {new Date(time).toLocaleDateString()} {clock(time)}
        </span>
      </summary>
      <pre class="traceback">{error.trimEnd() || "No cause was given."}</pre>
    </details>
  );
}

function outcomeText({ replayed, failedAgain, skipped }: ReplayResult): string {
  const left = Object.entries(skipped).map(([cause, count]) => ` ${count} left as they are: ${cause}.`);
  return `Replayed ${replayed}; ${failedAgain || "none"} failed again.${left.join("")}`;
}
