import { graphlib, layout } from "@dagrejs/dagre";
import type { ComponentDescription, Description, EdgeDescription } from "../../host/monitor/description.ts";

const MARGIN = 24;

export interface Point {
  readonly x: number;
  readonly y: number;
}

export interface Size {
  readonly width: number;
  readonly height: number;
}

export interface Spacing {
  node(component: ComponentDescription): Size;
  label(edge: EdgeDescription): Size;
  /** The vertical distance between boxes. */
  readonly gap: number;
}

/** A component's box. `x` and `y` give its top left corner. */
export interface PlacedNode extends Point, Size {
  readonly component: ComponentDescription;
}

export interface PlacedEdge {
  readonly edge: EdgeDescription;
  /** SVG path data. */
  readonly path: string;
  /** The label's box. `x` and `y` give its centre. */
  readonly label: Point & Size;
}

export interface Layout extends Size {
  readonly nodes: readonly PlacedNode[];
  readonly edges: readonly PlacedEdge[];
}

/** Lays out a topology from left to right. */
export function layOut({ components, edges }: Description, spacing: Spacing): Layout {
  const graph = new graphlib.Graph({ multigraph: true });
  const { gap } = spacing;
  graph.setGraph({ rankdir: "LR", nodesep: gap, edgesep: gap / 2, ranksep: 52, marginx: MARGIN, marginy: MARGIN });
  // Dagre uses ids as keys of plain objects, where a name such as "constructor" would clash. So ids are generated.
  const ids = new Map(components.map(({ name }, index) => [name, `n${index}`]));
  const idOf = (name: string) => ids.get(name) as string;
  const keys = edges.map(({ from, to }, index) => ({ v: idOf(from), w: idOf(to), name: `e${index}` }));
  for (const component of components) graph.setNode(idOf(component.name), { ...spacing.node(component) });
  for (const [index, edge] of edges.entries()) graph.setEdge(keys[index], { ...spacing.label(edge), labelpos: "c" });
  layout(graph);

  const boxOf = (name: string) => graph.node(idOf(name)) as Point & Size;
  const { width, height } = graph.graph() as Size;
  return {
    width,
    height,
    nodes: components.map((component) => {
      const { x, y, width, height } = boxOf(component.name);
      return { component, x: x - width / 2, y: y - height / 2, width, height };
    }),
    edges: edges.map((edge, index) => {
      const { points, x, y, width, height } = graph.edge(keys[index]) as Point & Size & { points: Point[] };
      const label = { x, y, width, height };
      const [from, to] = [boxOf(edge.from), boxOf(edge.to)];
      return { edge, label, path: from === to ? loop(from, label) : curve(route(from, to, points, label)) };
    }),
  };
}

/**
 * Returns the points that an edge passes through. An edge from left to right joins the middles of the two boxes' facing
 * sides, and runs horizontally under its label. Any other edge keeps its `points`.
 */
function route(from: Point & Size, to: Point & Size, points: readonly Point[], label: Point & Size): readonly Point[] {
  if (to.x <= from.x) return points;
  const level = [-1, 1].map((side) => ({ x: label.x + (side * label.width) / 2, y: label.y }));
  const between = points.slice(1, -1).flatMap((point) => (point.x === label.x ? level : [point]));
  return [{ x: from.x + from.width / 2, y: from.y }, ...between, { x: to.x - to.width / 2, y: to.y }];
}

/** Draws the edge of a bolt that reads itself. It leaves the bottom of the box, passes through the label, and returns. */
function loop(box: Point & Size, label: Point): string {
  const [right, left] = [box.x + box.width * 0.4, box.x - box.width * 0.4];
  const underside = box.y + box.height / 2;
  return `M${right},${underside}Q${right},${label.y} ${label.x},${label.y}Q${left},${label.y} ${left},${underside}`;
}

function curve(points: readonly Point[]): string {
  const at = (x: number, y: number) => `${x.toFixed(1)},${y.toFixed(1)}`;
  return points
    .map(({ x, y }, index) => {
      if (index === 0) return `M${at(x, y)}`;
      const before = points[index - 1];
      const middle = (before.x + x) / 2;
      return `C${at(middle, before.y)} ${at(middle, y)} ${at(x, y)}`;
    })
    .join("");
}
