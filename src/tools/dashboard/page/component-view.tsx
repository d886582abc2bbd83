import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { counted } from "../../../base/number-text.ts";
import type { ComponentDescription } from "../../../host/monitor/description.ts";
import type { ComponentFigures } from "../../../host/monitor/figures.ts";
import { languageOf } from "../labels.ts";
import type { Actions } from "./actions.tsx";
import { Chart, type ChartKind } from "./chart.tsx";
import { connection } from "./connection.ts";
import { bytes, compact, percent, rate, timeSpan, whole } from "./format.ts";
import { Badge, Busy, badgeFor, Choice, Swatch, Table } from "./parts.tsx";
import { figuresOf, type Run } from "./use-run.ts";
import { Watermarks } from "./watermarks.tsx";

const CHARTS: readonly ChartKind[] = [
  {
    title: "Tuples a second",
    lowestMaximum: 4,
    format: (value) => compact(Math.round(value)),
    series: [
      { label: "in", colour: "--accent", read: ({ rates }) => rates.received },
      { label: "out", colour: "--second", read: ({ rates }) => rates.emitted },
      { label: "failed", colour: "--bad", read: ({ rates }) => rates.failed },
    ],
  },
  {
    title: "Latency",
    lowestMaximum: 0.1,
    format: timeSpan,
    series: [
      { label: "p50", colour: "--accent", read: ({ latency_ms }) => latency_ms?.p50 },
      { label: "p99", colour: "--second", read: ({ latency_ms }) => latency_ms?.p99 },
    ],
  },
  {
    title: "Load",
    lowestMaximum: 1.1,
    format: percent,
    series: [
      { label: "busy", colour: "--accent", read: ({ capacity }) => capacity },
      { label: "CPU", colour: "--second", read: ({ cpu }) => cpu },
    ],
  },
  {
    title: "Queue",
    lowestMaximum: 4,
    format: compact,
    series: [{ label: "tuples", colour: "--accent", read: ({ queued }) => queued }],
  },
  {
    title: "Memory",
    lowestMaximum: 4,
    unit: 2 ** 20,
    format: bytes,
    series: [{ label: "resident", colour: "--accent", read: ({ memory_bytes }) => memory_bytes }],
  },
];

interface ComponentViewProps {
  readonly run: Run;
  readonly actions: Actions;
  readonly component: ComponentDescription;
  onComponent(name: string): void;
}

export function ComponentView({ run, actions, component, onComponent }: ComponentViewProps): VNode {
  const { name, role, source } = component;
  const figures = figuresOf(run, name);
  const badge = badgeFor(run, name);
  const facts = [
    `${languageOf(component).title} ${role}`,
    source,
    figures?.codec && figures.protocol !== "builtin" && `${figures.protocol}/${figures.codec}`,
    figures?.stateful && "keeps state",
    figures?.restarts && counted(figures.restarts, "restart"),
    figures?.progress && `${percent(figures.progress.share)} read`,
  ];
  const options = run.description.components.map(({ name }) => [name, name] as const);
  return (
    <>
      <div class="tools">
        <Choice label="Component" value={name} options={options} onChange={onComponent} />
        <span class="muted">
          <Swatch component={component} />
          {facts.filter(Boolean).join(" · ")}
        </span>
        {badge && <Badge {...badge} />}
        <span class="spacer" />
        {figures && run.isLive && role === "bolt" && <Scale key={name} figures={figures} actions={actions} />}
      </div>
      <div class="scroll cards">
        {figures && <Watermarks components={[figures]} />}
        {CHARTS.map((kind) => (
          <Chart key={kind.title} kind={kind} history={run.history} component={name} />
        ))}
        {figures && <Details figures={figures} />}
      </div>
    </>
  );
}

/**
 * A form that changes a bolt's number of tasks. Its input box shows what the user has typed until the `scale` command
 * is over. At other times it shows the bolt's real number of tasks.
 */
function Scale({ figures: { name, tasks }, actions }: { figures: ComponentFigures; actions: Actions }): VNode {
  const [typed, setTyped] = useState<string>();
  const title = `Scaling ${name}`;
  const onSubmit = (event: Event) => {
    event.preventDefault();
    actions.start(title, () =>
      connection.ask("scale", { component: name, tasks: Number(typed ?? tasks) }).finally(() => setTyped(undefined)),
    );
  };
  return (
    <form onSubmit={onSubmit}>
      <label>
        Tasks{" "}
        <input type="number" min="1" required value={typed ?? tasks} onInput={(e) => setTyped(e.currentTarget.value)} />
      </label>
      <button type="submit">{actions.isBusy(title) ? "Scaling…" : "Scale"}</button>
    </form>
  );
}

function Details({ figures: { task_list, streams, metrics } }: { figures: ComponentFigures }): VNode {
  const tables = [
    {
      label: "Tasks",
      titles: ["Task", "State", "#Queued", "#Pending", "#Busy"],
      rows: task_list.map(({ label, phase, blocked, queued, pending, capacity }) => ({
        key: label,
        cells: [
          label,
          blocked ? "blocked" : phase,
          whole(queued),
          whole(pending),
          <Busy key="busy" share={capacity} />,
        ],
      })),
    },
    {
      label: "Streams",
      titles: ["Stream", "#Sent", "#Rate"],
      rows: streams.map((one) => ({ key: one.stream, cells: [one.stream, whole(one.sent), rate(one.rate)] })),
    },
    {
      label: "Metrics",
      titles: ["Metric", "#Last", "#Sum", "#Reports"],
      rows: metrics.map(({ name, last, sum, count }) => ({ key: name, cells: [name, last, sum, whole(count)] })),
    },
  ];
  return (
    <div class="card tables">
      {tables.map((table) => table.rows.length > 0 && <Table key={table.label} {...table} />)}
    </div>
  );
}
