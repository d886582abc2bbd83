import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import type { HistoryPoint } from "../../../host/monitor/sampler.ts";
import { clock, orDash } from "./format.ts";

const DARK = matchMedia("(prefers-color-scheme: dark)");
const HEIGHT = 132;
const FONT = "11px Inter, system-ui, sans-serif";

export interface ChartKind {
  readonly title: string;
  /** The y axis always reaches at least this value. */
  readonly lowestMaximum: number;
  /** Values are divided by this unit before they are plotted, so that the axis gets round ticks. */
  readonly unit?: number;
  readonly series: readonly {
    readonly label: string;
    /** The name of a CSS variable. */
    readonly colour: string;
    read(point: HistoryPoint["components"][number]): number | null | undefined;
  }[];
  format(value: number): string;
}

interface ChartProps {
  readonly kind: ChartKind;
  readonly history: readonly HistoryPoint[];
  readonly component: string;
}

export function Chart({ kind, history, component }: ChartProps): VNode {
  const container = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | undefined>(undefined);
  const [hovered, setHovered] = useState<number | null>(null);
  const points = history.map(({ components }) => components.find(({ name }) => name === component));
  const columns = kind.series.map(({ read }) => points.map((point) => (point && read(point)) ?? null));

  useLayoutEffect(() => {
    const element = container.current as HTMLElement;
    const size = () => ({ width: element.clientWidth, height: HEIGHT });
    const chart = new uPlot({ ...options(kind, setHovered), ...size() }, [[]], element);
    const observer = new ResizeObserver(() => chart.setSize(size()));
    observer.observe(element);
    const redraw = () => chart.redraw(false);
    DARK.addEventListener("change", redraw);
    plot.current = chart;
    return () => {
      DARK.removeEventListener("change", redraw);
      observer.disconnect();
      chart.destroy();
    };
  }, [kind]);
  useLayoutEffect(() => {
    const scaled = columns.map((column) => column.map((value) => value && value / (kind.unit ?? 1)));
    plot.current?.setData([history.map(({ time }) => time / 1000), ...scaled]);
  }, [history, component]);

  return (
    <figure class="card">
      <figcaption>
        <h3>{kind.title}</h3>
        {kind.series.map(({ label, colour }, index) => (
          <span key={label}>
            <span class="swatch" style={{ background: `var(${colour})` }} />
            {label} <strong>{orDash(columns[index].at(hovered ?? -1), kind.format)}</strong>
          </span>
        ))}
      </figcaption>
      <div ref={container} style={{ height: `${HEIGHT}px` }} />
    </figure>
  );
}

function options(kind: ChartKind, onHover: (index: number | null) => void): Omit<uPlot.Options, "width" | "height"> {
  const { series, lowestMaximum, format, unit = 1 } = kind;
  // Colours are read again for each drawing, so that the chart follows a change of theme.
  const colourOf = (name: string) => () => getComputedStyle(document.body).getPropertyValue(name);
  const axis = { font: FONT, stroke: colourOf("--muted"), ticks: { show: false } };
  return {
    legend: { show: false },
    padding: [8, 24, 0, 0],
    cursor: { y: false, drag: { x: false, y: false }, points: { show: false } },
    hooks: { setCursor: [({ cursor }) => onHover(cursor.idx ?? null)] },
    scales: {
      x: { range: (_, first, last) => [Math.min(first, last - 10), last] },
      y: { range: (_, __, highest) => [0, Math.max(lowestMaximum, (highest ?? 0) * 1.1)] },
    },
    axes: [
      { ...axis, size: 22, space: 80, grid: { show: false }, values: (_, ticks) => ticks.map((s) => clock(s * 1000)) },
      {
        ...axis,
        size: 56,
        space: 26,
        grid: { stroke: colourOf("--line"), width: 1 },
        values: (_, ticks) => ticks.map((tick) => (tick === 0 ? "0" : format(tick * unit))),
      },
    ],
    series: [
      {},
      ...series.map(({ colour }, index) => ({
        stroke: colourOf(colour),
        fill: index === 0 ? () => `${colourOf(colour)()}1f` : undefined,
        width: 1.5,
        points: { show: false },
      })),
    ],
  };
}
