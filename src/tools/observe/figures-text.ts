import { counted } from "../../base/number-text.ts";
import { printable } from "../../base/printable.ts";
import type { ComponentFigures, EventTimeFigures, Figures } from "../../host/monitor/figures.ts";
import { heldBackText, lagText, watermarkText } from "./event-time-text.ts";
import { type Cell, measure, percent, table, timeSpan } from "./table.ts";

const LONGEST_BAR = 40;
const WATERMARK_TITLES = ["bolt", "watermark", "lag", "behind newest", "late", "held back because"];

interface Column {
  readonly title: string;
  /** When the window is too narrow, the columns with the highest rank are left out first. */
  readonly rank: number;
  cell(component: ComponentFigures, figures: Figures): Cell;
}

const COLUMNS: readonly Column[] = [
  { title: "component", rank: 0, cell: ({ name }) => name },
  { title: "tasks", rank: 6, cell: ({ tasks }) => tasks },
  { title: "in/s", rank: 1, cell: ({ rates }) => Math.round(rates.received) },
  { title: "out/s", rank: 1, cell: ({ rates }) => Math.round(rates.emitted) },
  { title: "acked", rank: 8, cell: ({ acked }) => acked },
  { title: "failed", rank: 3, cell: ({ failed }) => failed },
  { title: "queued", rank: 4, cell: ({ queued }) => queued },
  { title: "p50", rank: 11, cell: ({ latency_ms }) => measure(latency_ms?.p50, timeSpan) },
  { title: "p99", rank: 5, cell: ({ latency_ms }) => measure(latency_ms?.p99, timeSpan) },
  { title: "busy", rank: 2, cell: ({ capacity }) => measure(capacity, percent) },
  { title: "cpu", rank: 7, cell: ({ cpu }) => measure(cpu, percent) },
  { title: "memory", rank: 9, cell: ({ memory_bytes }) => measure(memory_bytes, mebibytes) },
  { title: "restarts", rank: 10, cell: ({ restarts }) => restarts },
  { title: "", rank: 3, cell: conditionOf },
];

/** Returns the headline, the progress bars and the table. Columns that do not fit in `width` are left out. */
export function figuresLines(figures: Figures, width = Infinity): string[] {
  const bars = figures.components.flatMap((component) => progressLine(component, width));
  return [headline(figures), ...bars, ...fittingTable(figures, width)];
}

/** Returns tables of the watermarks, of the streams, and of the metrics that the components report. */
export function detailLines({ components }: Figures): string[] {
  const watermarks = components.flatMap(({ name, event_time }) => (event_time ? [watermarkRow(name, event_time)] : []));
  const streams = components.flatMap(({ name, streams }) =>
    streams.map(({ stream, sent, rate }) => [`${name}:${stream}`, sent, Math.round(rate)]),
  );
  const metrics = components.flatMap((component) =>
    component.metrics.map(({ name, last, sum, count }) => [component.name, name, last, sum, count]),
  );
  return [
    ...(watermarks.length > 0 ? ["", table(WATERMARK_TITLES, watermarks)] : []),
    ...(streams.length > 0 ? ["", table(["stream", "sent", "sent/s"], streams)] : []),
    ...(metrics.length > 0 ? ["", table(["component", "metric", "last", "sum", "reports"], metrics)] : []),
  ];
}

function watermarkRow(name: string, figures: EventTimeFigures): Cell[] {
  const lags = [figures.lag_seconds, figures.behind_newest_seconds].map((seconds) => measure(seconds, lagText));
  return [name, watermarkText(figures), ...lags, figures.late, heldBackText(figures)];
}

function headline({ name, status, seconds, dead_letters, host }: Figures): string {
  const letters = dead_letters > 0 ? `, ${counted(dead_letters, "dead letter")}` : "";
  const use = `host ${percent(host.cpu)} cpu, ${mebibytes(host.memory_bytes)}`;
  return printable(`${name}: ${status}, up ${timeSpan(seconds * 1000)}${letters}; ${use}`);
}

function fittingTable(figures: Figures, width: number): string[] {
  for (let rank = Math.max(...COLUMNS.map((column) => column.rank)); ; rank--) {
    const columns = COLUMNS.filter((column) => column.rank <= rank);
    const rows = figures.components.map((component) => columns.map(({ cell }) => cell(component, figures)));
    const titles = columns.map(({ title }) => title);
    const lines = table(titles, rows).split("\n");
    if (rank === 1 || lines.every((line) => line.length <= width)) return lines;
  }
}

function conditionOf({ name, down, blocked }: ComponentFigures, { bottleneck }: Figures): string {
  if (down) return "failing";
  if (name === bottleneck) return "bottleneck";
  return blocked ? "blocked" : "";
}

function progressLine({ name, progress }: ComponentFigures, width: number): string[] {
  if (!progress) return [];
  const { share, seconds_left } = progress;
  const left = seconds_left === null || share === 1 ? "" : `, ${timeSpan(seconds_left * 1000)} left`;
  const length = Math.min(LONGEST_BAR, width - `${name} [] 100%, 10m 10s left`.length);
  const bar = length < 5 ? "" : ` [${"#".repeat(Math.floor(share * length)).padEnd(length, ".")}]`;
  return [printable(`${name}${bar} ${Math.floor(share * 100)}%${left}`)];
}

function mebibytes(bytes: number): string {
  return `${Math.round(bytes / 2 ** 20)} MiB`;
}
