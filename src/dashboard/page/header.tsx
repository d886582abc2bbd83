import type { VNode } from "preact";
import type { Figures } from "../../observe/figures.ts";
import { ask } from "./api.ts";
import { bytes, percent, timeSpan } from "./format.ts";
import { Badge, Problem, type Remark } from "./parts.tsx";
import { useAction } from "./use-action.ts";
import type { Connection, Run } from "./use-run.ts";

const STATUSES: Record<Figures["status"], Remark> = {
  starting: { text: "starting", tone: "plain" },
  flowing: { text: "running", tone: "good" },
  paused: { text: "paused", tone: "warn" },
  draining: { text: "draining", tone: "warn" },
  closing: { text: "closing", tone: "plain" },
  ended: { text: "ended", tone: "plain" },
};

interface HeaderProps {
  readonly run: Run | undefined;
  readonly connection: Connection;
  onComponent(name: string): void;
}

export function Header({ run, connection, onComponent }: HeaderProps): VNode {
  const action = useAction();
  const figures = run?.isLive ? run.figures : undefined;
  const bottleneck = figures?.bottleneck;
  const isPaused = figures?.status === "paused";
  return (
    <header>
      <img src="icon.svg" alt="polybolt" width="26" height="26" />
      <h1>{run?.description.name ?? "polybolt"}</h1>
      <span role="status" aria-label="Status">
        <Badge {...statusOf(run, connection)} />
      </span>
      {bottleneck && (
        <button type="button" class="link warn" onClick={() => onComponent(bottleneck)}>
          Bottleneck: <strong>{bottleneck}</strong>
        </button>
      )}
      <span class="spacer" />
      <Problem error={action.error} />
      {figures && (
        <>
          <dl>
            <dt>Up</dt>
            <dd>{timeSpan(figures.seconds * 1000)}</dd>
            <dt>Host CPU</dt>
            <dd>{percent(figures.host.cpu)}</dd>
            <dt>Host memory</dt>
            <dd>{bytes(figures.host.memory_bytes)}</dd>
          </dl>
          <button
            type="button"
            class={isPaused ? "pause primary" : "pause"}
            onClick={() => action.start(() => ask(isPaused ? "resume" : "pause"))}
          >
            {isPaused ? "Resume" : "Pause"}
          </button>
        </>
      )}
    </header>
  );
}

function statusOf(run: Run | undefined, connection: Connection): Remark {
  if (run?.summary) return STATUSES.ended;
  if (connection === "lost" || connection === "refused") return { text: "disconnected", tone: "bad" };
  return STATUSES[run?.figures?.status ?? "starting"];
}
