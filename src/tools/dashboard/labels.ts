import type { ComponentDescription, EdgeDescription } from "../../host/monitor/description.ts";

const LANGUAGES = new Map([
  ["python", { title: "Python", colour: "#3b82f6" }],
  ["ruby", { title: "Ruby", colour: "#e5484d" }],
  ["php", { title: "PHP", colour: "#9b6cf0" }],
  ["typescript", { title: "TypeScript", colour: "#12a5b8" }],
  ["javascript", { title: "JavaScript", colour: "#c9a400" }],
  ["builtin", { title: "built-in", colour: "#8b93a1" }],
]);
const OTHER_COLOUR = "#30a46c";

export function languageOf({ language }: ComponentDescription): { title: string; colour: string } {
  return LANGUAGES.get(language) ?? { title: language, colour: OTHER_COLOUR };
}

/** Returns a label such as `Python ×2`, or `file spout` for a built-in. */
export function implementationLabel(component: ComponentDescription, tasks = component.parallelism): string {
  const { language, source, role } = component;
  const name = language === "builtin" ? source : languageOf(component).title;
  return `${name}${role === "spout" ? " spout" : ""}${tasks === 1 ? "" : ` ×${tasks}`}`;
}

/** Returns a label such as `shuffle` or `errors: fields(code)`. */
export function edgeLabel({ stream, grouping, fields }: EdgeDescription): string {
  return `${stream === "default" ? "" : `${stream}: `}${grouping}${fields.length > 0 ? `(${fields.join(", ")})` : ""}`;
}

export function shortened(text: string, most: number): string {
  const characters = [...text];
  return characters.length > most ? `${characters.slice(0, most - 1).join("")}…` : text;
}
