import type { VNode } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { counted } from "../../../base/number-text.ts";
import type { LetterPage } from "../../../host/monitor/run-monitor.ts";
import type { ReplayResult } from "../../../host/replay.ts";
import type { Actions } from "./actions.tsx";
import { connection, NoAnswer } from "./connection.ts";
import { clock } from "./format.ts";
import { Badge, Empty, ErrorText, Json } from "./parts.tsx";
import type { Run } from "./use-run.ts";

/**
 * Before the page asks for the dead letters again, it waits this many times as long as the last answer took. This
 * limits the load on the host, which is slow to read huge letters.
 */
const REFRESH_PAUSE_FACTOR = 10;

export function LettersView({ run, actions }: { run: Run; actions: Actions }): VNode {
  // One entry for each page up to the current one: the id that the page starts after, and how many letters come before it.
  const [starts, setStarts] = useState([{ after: 0, before: 0 }]);
  const { after, before } = starts[starts.length - 1];
  const { page, error } = useLetters(run, after);
  const { isLive } = run;
  // A later page becomes empty when its letters are replayed, so the view goes back to the page before it.
  useEffect(() => {
    if (page?.letters.length === 0 && starts.length > 1) setStarts(starts.slice(0, -1));
  }, [page]);

  const replay = (ids: number[]) =>
    actions.start("Replay", async () => outcomeText(await connection.ask("replay", { ids })));
  const { total = 0, letters = [] } = page ?? {};
  const following = { after: letters.at(-1)?.id ?? after, before: before + letters.length };
  const pageButton = (text: string, next: typeof starts) => (
    <button type="button" onClick={() => setStarts(next)}>
      {text}
    </button>
  );
  return (
    <>
      <div class="tools">
        <span class="muted">{page && `${counted(total, "dead letter")}, oldest first`}</span>
        <span role="status">{actions.isBusy("Replay") && "Replaying…"}</span>
        <ErrorText error={error} />
        <span class="spacer" />
        {isLive && starts.length > 1 && pageButton("Older", starts.slice(0, -1))}
        {isLive && letters.length > 0 && following.before < total && pageButton("Newer", [...starts, following])}
        <button type="button" class="primary" disabled={!isLive || total === 0} onClick={() => replay([])}>
          Replay all
        </button>
      </div>
      <div class="scroll">
        {!isLive && (total > 0 || !page) && (
          <p class="hint muted">The run is not live. Use polybolt dead-letters to list, replay or drop dead letters.</p>
        )}
        {page && total === 0 && (
          <Empty title="No dead letters">
            A root that runs out of attempts is kept here, with its cause. So is a tuple that is late, or too far in the
            future.
          </Empty>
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

/**
 * Returns the dead letters whose ids are above `after`, and asks for them again whenever new figures arrive. Watching
 * only their count would miss changes, because a letter that is replayed and fails again comes back under a new id.
 */
function useLetters(run: Run, after: number): { page?: LetterPage | undefined; error?: string } {
  const [state, setState] = useState<{ page?: LetterPage; error?: string }>({});
  const version = useRef<string | undefined>(undefined);
  const nextRefresh = useMemo(() => ({ at: 0 }), [after, run.isLive]);
  useEffect(() => {
    const askedAt = performance.now();
    if (!run.isLive || askedAt < nextRefresh.at) return;
    connection.ask("letters", { after, version: version.current }).then(
      (page) => {
        nextRefresh.at = askedAt + REFRESH_PAUSE_FACTOR * (performance.now() - askedAt);
        if (!page) return;
        version.current = page.version;
        setState({ page });
      },
      (error: Error) => {
        version.current = undefined;
        // A failed connection is not shown here, because the notice at the top of the page reports it.
        if (!(error instanceof NoAnswer)) setState((before) => ({ ...before, error: error.message }));
      },
    );
  }, [after, run.figures?.time, run.isLive]);
  return run.summary ? { page: run.finalLetters ?? undefined } : state;
}

function Letter({ letter }: { letter: LetterPage["letters"][number] }): VNode {
  const { values, source, fields, reason, component, task, attempts, time, error } = letter;
  // A tuple that a bolt rejected for its event time is never retried, so its attempts are left out.
  const isRejected = reason === "late" || reason === "future";
  const failure = isRejected
    ? `rejected by ${component}[${task}]`
    : `${component}[${task}] · ${counted(attempts, "attempt")}`;
  return (
    <details>
      <summary>
        <Json text={values} />
        <span class="muted cause">
          <Badge text={reason} tone="bad" /> {failure} · from {source}({fields.join(", ")}) ·{" "}
          {new Date(time).toLocaleDateString()} {clock(time)}
        </span>
      </summary>
      <pre class="traceback">{error.trimEnd() || "No cause was given."}</pre>
    </details>
  );
}

function outcomeText({ replayed, failedAgain, late, skipped }: ReplayResult): string {
  const left = Object.entries(skipped).map(([cause, count]) => ` ${count} left as they are: ${cause}.`);
  const closed = late > 0 ? ` ${counted(late, "tuple")} could not count, because the window had closed.` : "";
  return `Replayed ${replayed}; ${failedAgain || "none"} failed again.${closed}${left.join("")}`;
}
