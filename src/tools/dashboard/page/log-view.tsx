import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { LogEntry } from "../../../host/monitor/recent-log.ts";
import { clock } from "./format.ts";
import { Badge, Choice, Empty, type Tone } from "./parts.tsx";
import type { Run } from "./use-run.ts";

const ENTRIES_SHOWN = 200;
const TONES: Record<LogEntry["level"], Tone> = {
  trace: "plain",
  debug: "plain",
  info: "plain",
  warn: "warn",
  error: "bad",
};
const LEVELS = Object.keys(TONES);
const THRESHOLDS = [
  ["trace", "All levels"],
  ["info", "Info and above"],
  ["warn", "Warnings and errors"],
  ["error", "Errors"],
] as const;

export function LogView({ run }: { run: Run }): VNode {
  const [component, setComponent] = useState("");
  const [threshold, setThreshold] = useState("info");
  const [search, setSearch] = useState("");
  const [frozen, setFrozen] = useState<Run["log"]>();
  const log = frozen ?? run.log;
  const rows = useMemo(() => {
    const fits = ({ level, source, message }: LogEntry) =>
      LEVELS.indexOf(level) >= LEVELS.indexOf(threshold) &&
      (component === "" || source === component || source.replace(/\[\d+\]$/, "") === component) &&
      message.toLowerCase().includes(search.toLowerCase());
    return log.filter(fits).slice(-ENTRIES_SHOWN).reverse().map(entryRow);
  }, [log, component, threshold, search]);
  const names = run.description.components.map(({ name }) => [name, name] as const);
  return (
    <>
      <div class="tools">
        <Choice
          label="Component"
          value={component}
          options={[["", "All components"], ...names]}
          onChange={setComponent}
        />
        <Choice label="Level" value={threshold} options={THRESHOLDS} onChange={setThreshold} />
        <input
          type="search"
          aria-label="Search the log"
          placeholder="Search…"
          value={search}
          onInput={(event) => setSearch(event.currentTarget.value)}
        />
        <span class="muted">
          Newest first{rows.length === ENTRIES_SHOWN && `; the latest ${ENTRIES_SHOWN} that match`}
        </span>
        <span class="spacer" />
        <button type="button" onClick={() => setFrozen(frozen ? undefined : run.log)}>
          {frozen ? "Follow" : "Freeze"}
        </button>
      </div>
      <div class="scroll">
        {rows.length === 0 && <Empty title={log.length === 0 ? "Nothing has been logged" : "No entry matches"} />}
        <ol class="lines log" aria-label="Log entries">
          {rows}
        </ol>
      </div>
    </>
  );
}

function entryRow({ id, time, level, source, message }: LogEntry): VNode {
  return (
    <li key={id}>
      <time>{clock(time)}</time>
      <span class="level">
        <Badge text={level} tone={TONES[level]} />
      </span>
      <span class="source">{source}</span>
      <pre>{message.trimEnd()}</pre>
    </li>
  );
}
