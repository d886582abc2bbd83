import type { VNode } from "preact";
import type { ComponentDescription, EdgeDescription } from "../../../host/monitor/description.ts";
import type { ComponentFigures } from "../../../host/monitor/figures.ts";
import { edgeLabel, implementationLabel, shortened } from "../labels.ts";
import type { PlacedEdge, PlacedNode, Point, Size, Spacing } from "../layout.ts";
import { compact, orDash, rate } from "./format.ts";
import { Badge, Bar, Busy, badgeFor, Swatch } from "./parts.tsx";
import type { Tapped } from "./tap-view.tsx";
import { figuresOf, type Run } from "./use-run.ts";

const LONGEST_LABEL = 26;
const CHARACTER_WIDTH = 6.2;
const RATE_WIDTH = 48;

interface PartProps<Placed> {
  readonly run: Run;
  readonly placed: Placed;
  readonly isChosen: boolean;
}

interface ButtonProps<Placed> extends PartProps<Placed> {
  readonly isDense: boolean;
  readonly focus: { readonly tabIndex: number; onFocus(): void };
}

interface NodeContentProps {
  readonly component: ComponentDescription;
  readonly figures: ComponentFigures | undefined;
}

type Tapping = { onTap(tapped: Tapped): void };

export function spacing(isDense: boolean): Spacing {
  return {
    node: () => (isDense ? { width: 166, height: 28 } : { width: 176, height: 92 }),
    label(edge) {
      const caption = captionOf(edge, isDense).length * CHARACTER_WIDTH;
      return isDense
        ? { width: RATE_WIDTH + caption, height: 18 }
        : { width: Math.max(RATE_WIDTH, caption) + 12, height: 36 };
    },
    gap: isDense ? 9 : 24,
  };
}

export function NodeButton(props: ButtonProps<PlacedNode> & { onComponent(name: string): void }): VNode {
  const { run, placed, isChosen, isDense, focus, onComponent } = props;
  const { component } = placed;
  const { name, role } = component;
  const figures = figuresOf(run, name);
  const badge = badgeFor(run, name);
  const implementation = implementationLabel(component, figures?.tasks);
  const Content = isDense ? DenseNodeContent : FullNodeContent;
  return (
    <button
      type="button"
      class={`node ${role} ${badge?.tone ?? ""} ${isChosen ? "chosen" : ""}`}
      style={boxStyle(placed)}
      title={`${name}: ${component.source}`}
      aria-label={[name, implementation, badge?.text ?? []].flat().join(", ")}
      onClick={() => onComponent(name)}
      {...focus}
    >
      {badge && !(isDense && badge.tone === "plain") && <Badge {...badge} />}
      <Content component={component} figures={figures} />
    </button>
  );
}

function FullNodeContent({ component, figures }: NodeContentProps): VNode {
  const { failed = 0, emitted, acked } = figures?.rates ?? {};
  const queued = figures?.queued ?? 0;
  return (
    <>
      <span class="line">
        <strong>{component.name}</strong>
        <span>{orDash(component.role === "spout" ? emitted : acked, rate)}</span>
      </span>
      <span class="line minor">
        <span>
          <Swatch component={component} />
          {implementationLabel(component, figures?.tasks)}
        </span>
        {failed > 0 && <span class="failures">{rate(failed)} fail</span>}
        {failed === 0 && queued > 0 && <span>{compact(queued)} queued</span>}
      </span>
      <Busy share={figures?.capacity ?? 0} />
    </>
  );
}

function DenseNodeContent({ component, figures }: NodeContentProps): VNode {
  const failed = figures?.rates.failed ?? 0;
  return (
    <>
      <span class="line">
        <strong>
          <Swatch component={component} />
          {component.name}
        </strong>
        <span class={failed > 0 ? "minor failures" : "minor"}>
          {failed > 0 ? `${rate(failed)} fail` : implementationLabel(component, figures?.tasks)}
        </span>
      </span>
      <Bar share={figures?.capacity ?? 0} />
    </>
  );
}

export function EdgeLine({ run, placed: { edge, path }, isChosen, onTap }: PartProps<PlacedEdge> & Tapping): VNode {
  const perSecond = rateOf(run, edge) ?? 0;
  // The width changes in steps, so that the browser need not repaint the edge for small changes of rate.
  const width = 1.25 + Math.floor(Math.log10(perSecond + 1)) * 0.4;
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the edge's label is the button for the keyboard
    <g
      class={`edge ${isChosen ? "chosen" : ""} ${perSecond > 0 ? "" : "idle"}`}
      onClick={() => onTap({ component: edge.from, stream: edge.stream })}
    >
      <path class="target" d={path} />
      <path class="edge-line" d={path} stroke-width={width} marker-end="url(#arrow)" />
    </g>
  );
}

export function EdgeButton({ run, placed, isChosen, isDense, focus, onTap }: ButtonProps<PlacedEdge> & Tapping): VNode {
  const { edge, label } = placed;
  const caption = captionOf(edge, isDense);
  const name = `Tap ${edge.from} to ${edge.to}, ${edgeLabel(edge)}`;
  return (
    <button
      type="button"
      class={`edge-label ${isChosen ? "chosen" : ""}`}
      style={boxStyle({ ...label, x: label.x - label.width / 2, y: label.y - label.height / 2 })}
      title={name}
      aria-label={name}
      onClick={() => onTap({ component: edge.from, stream: edge.stream })}
      {...focus}
    >
      <strong>{orDash(rateOf(run, edge), rate)}</strong>
      {caption && <span>{caption}</span>}
    </button>
  );
}

/**
 * Returns the text to show on an edge. In a dense graph the text `shuffle` is left out, since that is the usual
 * grouping.
 */
function captionOf(edge: EdgeDescription, isDense: boolean): string {
  const label = edgeLabel(edge);
  return isDense && label === "shuffle" ? "" : shortened(label, LONGEST_LABEL);
}

function rateOf(run: Run, edge: EdgeDescription): number | undefined {
  const streams = figuresOf(run, edge.from)?.streams;
  return streams && (streams.find(({ stream }) => stream === edge.stream)?.rate ?? 0);
}

function boxStyle({ x, y, width, height }: Point & Size): Record<string, string> {
  return { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` };
}
