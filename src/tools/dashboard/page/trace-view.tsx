import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { counted } from "../../../base/number-text.ts";
import type { Held, TraceHop, TraceTree } from "../../../host/monitor/trace.ts";
import type { Actions } from "./actions.tsx";
import { connection } from "./connection.ts";
import { orDash, timeSpan } from "./format.ts";
import { Badge, Choice, Empty, Json, Table, type Tone } from "./parts.tsx";
import type { Run } from "./use-run.ts";

const TONES: Record<TraceHop["status"] | TraceTree["outcome"], Tone> = {
  acked: "good",
  failed: "bad",
  held: "warn",
  unfinished: "warn",
  queued: "plain",
  withheld: "plain",
};

export function TraceView({ run, actions }: { run: Run; actions: Actions }): VNode {
  const [from, setFrom] = useState("");
  const [match, setMatch] = useState("");
  const [result, setResult] = useState(
    <Empty title="Follow one tuple through the topology">
      A trace shows each hop of the next root: its task, its values, its time, and who failed it or still holds it.
    </Empty>,
  );
  const show = (find: () => Promise<VNode>) => actions.start("Trace", async () => setResult(await find()));
  const onSubmit = (event: Event) => {
    event.preventDefault();
    show(async () => <Tree tree={await connection.ask("trace", { from, match })} />);
  };
  const spouts = run.description.components.flatMap(({ name, role }) =>
    role === "spout" ? [[name, name] as const] : [],
  );
  return (
    <>
      <form class="tools" onSubmit={onSubmit}>
        <Choice label="Spout" value={from} options={[["", "Any spout"], ...spouts]} onChange={setFrom} />
        <input
          type="search"
          aria-label="Values contain"
          placeholder="Values contain…"
          value={match}
          onInput={(event) => setMatch(event.currentTarget.value)}
        />
        <button type="submit" class="primary" disabled={!run.isLive}>
          Trace the next root
        </button>
        <span class="muted" role="status">
          {actions.isBusy("Trace") && "Waiting…"}
        </span>
        <span class="spacer" />
        <button
          type="button"
          disabled={!run.isLive}
          onClick={() => show(async () => <HeldTuples held={await connection.ask("held")} />)}
        >
          Show held tuples
        </button>
      </form>
      <div class="scroll trace">{result}</div>
    </>
  );
}

function Tree({ tree }: { tree: TraceTree | null }): VNode {
  if (!tree) return <Empty title="No root came">The spouts are paused, idle or blocked, or no root matched.</Empty>;
  const { label, values, outcome, elapsed_ms, omitted } = tree;
  const span = (kind: string, start: number, end: number) => {
    const share = (ms: number) => `${(100 * ms) / elapsed_ms}%`;
    return <span class={kind} style={{ left: share(start), width: share(end - start) }} />;
  };
  const hopRows = (hop: TraceHop, depth: number): (VNode | string)[][] => {
    const { status, queued_ms, sent_ms, settled_ms } = hop;
    const [sent, settled] = [sent_ms ?? elapsed_ms, settled_ms ?? elapsed_ms];
    const cells = [
      <span key="task" style={{ paddingLeft: `${depth * 16}px` }}>
        <span class="muted">└ </span>
        {hop.label} {hop.stream !== "default" && <span class="muted">on {hop.stream}</span>}
      </span>,
      <div key="values">
        <Json text={hop.values} />
        {hop.error && <pre class="traceback">{hop.error}</pre>}
      </div>,
      <Badge key="status" text={status} tone={TONES[status]} />,
      timeSpan(sent - queued_ms),
      orDash(sent_ms === null ? null : settled - sent, timeSpan),
      <div key="time" class="timeline">
        {span("waiting", queued_ms, sent)}
        {sent_ms !== null && span(TONES[status], sent, settled)}
      </div>,
    ];
    return [cells, ...hop.children.flatMap((child) => hopRows(child, depth + 1))];
  };
  const root = [
    <strong key="task">{label}</strong>,
    <Json key="values" text={values} />,
    <Badge key="status" text={outcome} tone={TONES[outcome]} />,
    "",
    timeSpan(elapsed_ms),
    <div key="time" class="timeline">
      {span(TONES[outcome], 0, elapsed_ms)}
    </div>,
  ];
  const rows = [root, ...tree.hops.flatMap((hop) => hopRows(hop, 0))].map((cells, key) => ({ key, cells }));
  return (
    <>
      <Table label="Hops" titles={["Task", "Values", "Outcome", "#Queued", "#Took", "Timeline"]} rows={rows} />
      {omitted > 0 && <Empty title={`${counted(omitted, "more hop")}, not followed`} />}
    </>
  );
}

function HeldTuples({ held }: { held: readonly Held[] }): VNode {
  if (held.length === 0) return <Empty title="No task holds a tuple" />;
  const rows = held.map(({ label, held_ms, root }) => ({
    key: label,
    cells: [
      label,
      root ? <Json text={root.values} /> : "untracked, or failed already",
      root?.component,
      timeSpan(held_ms),
    ],
  }));
  return <Table label="Held tuples" titles={["Task", "Root of its oldest tuple", "From", "#Held for"]} rows={rows} />;
}
