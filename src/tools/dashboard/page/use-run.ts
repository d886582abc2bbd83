import { useEffect, useState } from "preact/hooks";
import type { Description } from "../../../host/monitor/description.ts";
import type { ComponentFigures, Figures } from "../../../host/monitor/figures.ts";
import { type LogEntry, RecentLog } from "../../../host/monitor/recent-log.ts";
import type { LetterPage } from "../../../host/monitor/run-monitor.ts";
import type { HistoryPoint } from "../../../host/monitor/sampler.ts";
import type { Summary } from "../../../model/summary.ts";
import type { FeedMessage } from "../messages.ts";
import { averageFigures } from "./average-figures.ts";
import { type ConnectionState, connection } from "./connection.ts";

const HISTORY_POINTS = 300;
const SECONDS_AVERAGED = 4;

/** Everything that the host has reported about one run. */
interface ReportedRun {
  readonly id: number;
  readonly description: Description;
  readonly history: readonly HistoryPoint[];
  readonly log: readonly LogEntry[];
  /** The last few figures, as the host sent them. */
  readonly recent: readonly Figures[];
  /** The figures to show: the average of `recent`, or the final figures once the run has ended. */
  readonly figures?: Figures;
  readonly summary?: Summary;
  /** The oldest dead letters at the end of the run. */
  readonly finalLetters?: LetterPage | null;
}

export interface Run extends ReportedRun {
  /** True if the run has not ended and its host is answering. */
  readonly isLive: boolean;
}

export function useRun(): { run: Run | undefined; connectionState: ConnectionState } {
  const [run, setRun] = useState<ReportedRun>();
  const [connectionState, setConnectionState] = useState<ConnectionState>("connecting");
  useEffect(() => {
    connection.start({ onState: setConnectionState, onMessage: (message) => setRun((run) => updated(run, message)) });
  }, []);
  return { run: run && { ...run, isLive: connectionState === "open" && !run.summary }, connectionState };
}

export function figuresOf({ figures }: Run, name: string): ComponentFigures | undefined {
  return figures?.components.find((component) => component.name === name);
}

function updated(run: ReportedRun | undefined, message: FeedMessage): ReportedRun | undefined {
  if (message.type === "run") {
    const { runId, description, history } = message;
    return { id: runId, description, history, log: [], recent: [] };
  }
  if (!run) return run;
  if (message.type === "log") {
    const log = new RecentLog();
    for (const entry of [...run.log, ...message.entries]) log.add(entry);
    return { ...run, log: log.entries() };
  }
  const { figures } = message;
  if (message.type === "end") return { ...run, figures, summary: message.summary, finalLetters: message.letters };
  const isKnown = run.history.at(-1)?.time === figures.time;
  const history = isKnown ? run.history : [...run.history, figures].slice(-HISTORY_POINTS);
  const recent = [...run.recent.filter(({ status }) => status === figures.status), figures].slice(-SECONDS_AVERAGED);
  return { ...run, history, recent, figures: averageFigures(recent) };
}
