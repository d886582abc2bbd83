import { printable } from "../../base/printable.ts";
import type { ComponentDescription, Description } from "../../host/monitor/description.ts";
import { edgeLabel, implementationLabel, languageOf } from "./labels.ts";
import { layOut, type PlacedEdge, type PlacedNode } from "./layout.ts";

/** The width of a monospaced character, as a share of its font's size. */
const CHARACTER_WIDTH = 0.62;

/** Matches every character that Mermaid might read as markup. A hyphen or underscore within a word is safe. */
const MERMAID_SYNTAX = /(?!(?<=[a-z\d])[-_][a-z\d])[^\p{L}\p{N} ,×()]/giu;

/** Each format is a function that returns the lines of the file. */
export const GRAPH_FORMATS = { mermaid, dot, svg };

function mermaid(description: Description): string[] {
  const idOf = ids(description);
  const escaped = (text: string) =>
    printable(text).replace(MERMAID_SYNTAX, (character) => `#${character.codePointAt(0)};`);
  return [
    "flowchart LR",
    ...description.components.map((component) => {
      const label = `"${escaped(component.name)}<br>${escaped(implementationLabel(component))}"`;
      return `  ${idOf(component.name)}${component.role === "spout" ? `([${label}])` : `[${label}]`}`;
    }),
    ...description.edges.map((edge) => `  ${idOf(edge.from)} -->|"${escaped(edgeLabel(edge))}"| ${idOf(edge.to)}`),
  ];
}

function dot(description: Description): string[] {
  const idOf = ids(description);
  // Graphviz reads HTML entities even in a plain label.
  const escaped = (text: string) => printable(text).replace(/["\\]/g, "\\$&").replaceAll("&", "&amp;");
  return [
    `digraph "${escaped(description.name)}" {`,
    "  rankdir=LR;",
    '  node [shape=box, style=rounded, fontname="sans-serif"];',
    '  edge [fontname="sans-serif", fontsize=10];',
    ...description.components.map((component) => {
      const label = `${escaped(component.name)}\\n${escaped(implementationLabel(component))}`;
      const shape = component.role === "spout" ? ", shape=ellipse" : "";
      return `  ${idOf(component.name)} [label="${label}", color="${languageOf(component).colour}"${shape}];`;
    }),
    ...description.edges.map(
      (edge) => `  ${idOf(edge.from)} -> ${idOf(edge.to)} [label="${escaped(edgeLabel(edge))}"];`,
    ),
    "}",
  ];
}

function svg(description: Description): string[] {
  const nodeWidth = (component: ComponentDescription) =>
    Math.max(textWidth(component.name, 14), textWidth(implementationLabel(component), 11)) + 36;
  const { width, height, nodes, edges } = layOut(description, {
    node: (component) => ({ width: nodeWidth(component), height: 52 }),
    label: (edge) => ({ width: textWidth(edgeLabel(edge), 11) + 10, height: 18 }),
    gap: 20,
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img" font-family="ui-monospace, Menlo, Consolas, monospace" font-size="11" text-anchor="middle">`,
    `<title>${xml(description.name)}</title>`,
    '<marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto"><path d="M0,0L8,4L0,8z" fill="#8b93a1"/></marker>',
    '<rect width="100%" height="100%" fill="#fff"/>',
    ...edges.map(
      ({ path }) => `<path d="${path}" fill="none" stroke="#8b93a1" stroke-width="1.5" marker-end="url(#arrow)"/>`,
    ),
    ...edges.flatMap(svgLabel),
    ...nodes.flatMap(svgNode),
    "</svg>",
  ];
}

function svgLabel({ edge, label: { x, y, width, height } }: PlacedEdge): string[] {
  return [
    `<rect x="${x - width / 2}" y="${y - height / 2}" width="${width}" height="${height}" fill="#fff"/>`,
    `<text x="${x}" y="${y + 4}" fill="#565e6c">${xml(edgeLabel(edge))}</text>`,
  ];
}

function svgNode({ component, x, y, width, height }: PlacedNode): string[] {
  const { colour } = languageOf(component);
  const radius = component.role === "spout" ? height / 2 : 8;
  return [
    `<rect x="${x}" y="${y}" width="${width}" height="${height}" rx="${radius}" fill="${colour}" fill-opacity="0.08" stroke="${colour}" stroke-width="1.5"/>`,
    `<text x="${x + width / 2}" y="${y + 23}" font-size="14" font-weight="bold" fill="#171b22">${xml(component.name)}</text>`,
    `<text x="${x + width / 2}" y="${y + 39}" fill="#565e6c">${xml(implementationLabel(component))}</text>`,
  ];
}

/**
 * Returns a function that maps a component's name to a generated id, such as `n0`. A name is not used as an id, because
 * it could be a keyword of the diagram's language.
 */
function ids({ components }: Description): (name: string) => string {
  return (name) => `n${components.findIndex((component) => component.name === name)}`;
}

/** Estimates the width of monospaced text. Most characters from U+2E80 on, such as Chinese ones, are twice as wide. */
function textWidth(text: string, fontSize: number): number {
  const columns = [...text].reduce((sum, character) => sum + (character >= "\u2e80" ? 2 : 1), 0);
  return 2 * Math.ceil((columns * fontSize * CHARACTER_WIDTH) / 2);
}

function xml(text: string): string {
  return printable(text).replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`);
}
