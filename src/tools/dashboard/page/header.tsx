import type { VNode } from "preact";
import type { Figures } from "../../../host/monitor/figures.ts";
import type { Actions } from "./actions.tsx";
import { type ConnectionState, connection } from "./connection.ts";
import { bytes, percent, timeSpan } from "./format.ts";
import { Badge, type BadgeProps } from "./parts.tsx";
import type { Run } from "./use-run.ts";

const STATUSES: Record<Figures["status"], BadgeProps> = {
  starting: { text: "starting", tone: "plain" },
  flowing: { text: "running", tone: "good" },
  paused: { text: "paused", tone: "warn" },
  draining: { text: "draining", tone: "plain" },
  closing: { text: "closing", tone: "plain" },
  ended: { text: "ended", tone: "plain" },
};

interface HeaderProps {
  readonly run: Run | undefined;
  readonly connectionState: ConnectionState;
  readonly actions: Actions;
  onComponent(name: string): void;
}

export function Header({ run, connectionState, actions, onComponent }: HeaderProps): VNode {
  const figures = run?.isLive ? run.figures : undefined;
  const bottleneck = figures?.bottleneck;
  return (
    <header>
      <img src="icon.svg" alt="polybolt" width="26" height="26" />
      <h1>{run?.description.name ?? "polybolt"}</h1>
      <span role="status" aria-label="Status">
        <Badge {...statusOf(run, connectionState)} />
      </span>
      {bottleneck && (
        <button type="button" class="link warn bottleneck" onClick={() => onComponent(bottleneck)}>
          Bottleneck: <strong>{bottleneck}</strong>
        </button>
      )}
      <span class="spacer" />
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
          <PauseButton status={figures.status} actions={actions} />
        </>
      )}
    </header>
  );
}

function PauseButton({ status, actions }: { status: Figures["status"]; actions: Actions }): VNode {
  const isPaused = status === "paused";
  const title = isPaused ? "Resume" : "Pause";
  return (
    <button
      type="button"
      class={isPaused ? "pause primary" : "pause"}
      disabled={status === "draining" || status === "closing"}
      onClick={() => actions.start(title, () => connection.ask(isPaused ? "resume" : "pause"))}
    >
      {title}
      {actions.isBusy(title) && "…"}
    </button>
  );
}

function statusOf(run: Run | undefined, connectionState: ConnectionState): BadgeProps {
  if (run?.summary) return STATUSES.ended;
  if (connectionState === "connecting") return { text: "connecting", tone: "plain" };
  if (connectionState === "silent") return { text: "not responding", tone: "bad" };
  if (connectionState !== "open") return { text: "disconnected", tone: "bad" };
  return STATUSES[run?.figures?.status ?? "starting"];
}
