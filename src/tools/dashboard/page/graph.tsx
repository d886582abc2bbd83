import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { EdgeDescription } from "../../../host/monitor/description.ts";
import { layOut, type Size } from "../layout.ts";
import { EdgeButton, EdgeLine, NodeButton, spacing } from "./graph-parts.tsx";
import type { Tapped } from "./tap-view.tsx";
import type { Run } from "./use-run.ts";
import { useWindowSize } from "./use-window-size.ts";

/** With more components than this, each box shrinks to one line. */
const MOST_FULL_NODES = 12;
const SMALLEST_LEGIBLE_SCALE = 0.7;
const LOWEST_HEIGHT = 190;
const WINDOW_SHARE = 0.6;
const ZOOM_STEP = 1.25;
const DIRECTIONS: Record<string, readonly [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

interface GraphProps {
  readonly run: Run;
  readonly chosen: string | undefined;
  readonly tapped: Tapped | undefined;
  onComponent(name: string): void;
  onTap(tapped: Tapped): void;
}

export function Graph({ run, chosen, tapped, onComponent, onTap }: GraphProps): VNode {
  const { description } = run;
  const isDense = description.components.length > MOST_FULL_NODES;
  const layout = useMemo(() => layOut(description, spacing(isDense)), [description, isDense]);
  const viewport = useRef<HTMLDivElement>(null);
  const page = useWindowSize();
  const [zoom, setZoom] = useState<number>();
  // The Tab key reaches only one button of the graph, and the arrow keys move between the buttons. `stop` is the index
  // of the button that the Tab key reaches.
  const [stop, setStop] = useState(0);

  const available = { width: page.width, height: page.height * WINDOW_SHARE };
  const fitting = fit(layout, available);
  const defaultScale = Math.max(SMALLEST_LEGIBLE_SCALE, fitting);
  const scale = zoom ?? defaultScale;
  const height = Math.max(LOWEST_HEIGHT, Math.min(available.height, layout.height * defaultScale) + 2);
  const zoomBy = (factor: number) => setZoom(Math.min(2, Math.max(Math.min(fitting, 0.4), scale * factor)));
  useLayoutEffect(() => {
    if (chosen)
      viewport.current?.querySelector(".node.chosen")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }, [chosen]);

  const isTapped = ({ from, stream }: EdgeDescription) => from === tapped?.component && stream === tapped.stream;
  const focusProps = (index: number) => ({ tabIndex: index === stop ? 0 : -1, onFocus: () => setStop(index) });
  return (
    <section class={`graph ${isDense ? "dense" : ""} ${run.isLive ? "" : "stale"}`} aria-label="Graph">
      <div class="viewport" ref={viewport} style={{ height: `${height}px` }}>
        <div
          class="drawing"
          role="toolbar"
          aria-label="Components and streams; the arrow keys move among them"
          style={{ width: `${layout.width}px`, height: `${layout.height}px`, zoom: String(scale) }}
          onKeyDown={(event) => moveFocus(event, event.currentTarget)}
        >
          <svg width={layout.width} height={layout.height} aria-hidden="true">
            <marker
              id="arrow"
              viewBox="0 0 8 8"
              refX="7"
              refY="4"
              markerUnits="userSpaceOnUse"
              markerWidth="9"
              markerHeight="9"
              orient="auto"
            >
              <path d="M0,0L8,4L0,8z" />
            </marker>
            {layout.edges.map((placed) => (
              <EdgeLine
                key={placed}
                {...{ run, placed, onTap }}
                isChosen={isTapped(placed.edge) || placed.edge.from === chosen || placed.edge.to === chosen}
              />
            ))}
          </svg>
          {layout.nodes.map((placed, index) => (
            <NodeButton
              key={placed}
              {...{ run, placed, isDense, onComponent }}
              isChosen={placed.component.name === chosen}
              focus={focusProps(index)}
            />
          ))}
          {layout.edges.map((placed, index) => (
            <EdgeButton
              key={placed}
              {...{ run, placed, isDense, onTap }}
              isChosen={isTapped(placed.edge)}
              focus={focusProps(layout.nodes.length + index)}
            />
          ))}
        </div>
      </div>
      <div class="zoom">
        <button type="button" aria-label="Zoom out" onClick={() => zoomBy(1 / ZOOM_STEP)}>
          −
        </button>
        <button type="button" onClick={() => setZoom(fitting)}>
          Fit
        </button>
        <button type="button" aria-label="Zoom in" onClick={() => zoomBy(ZOOM_STEP)}>
          +
        </button>
      </div>
    </section>
  );
}

function fit(drawing: Size, available: Size): number {
  return Math.min(1, (available.width - 2) / drawing.width, available.height / drawing.height);
}

/** Moves the focus to the nearest button in an arrow key's direction, preferring buttons that are straight ahead. */
function moveFocus(event: KeyboardEvent, drawing: HTMLElement): void {
  if (!Object.hasOwn(DIRECTIONS, event.key)) return;
  event.preventDefault();
  const [dx, dy] = DIRECTIONS[event.key];
  const centre = (element: Element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return { x: x + width / 2, y: y + height / 2 };
  };
  const here = centre(event.target as Element);
  const ahead = [...drawing.querySelectorAll("button")].flatMap((button) => {
    const { x, y } = centre(button);
    const along = (x - here.x) * dx + (y - here.y) * dy;
    const across = Math.abs((x - here.x) * dy + (y - here.y) * dx);
    return along > 1 ? [{ button, distance: along + 2 * across }] : [];
  });
  ahead.sort((a, b) => a.distance - b.distance)[0]?.button.focus();
}
