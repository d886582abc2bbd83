import { quote, suggest } from "../base/suggest.ts";
import { UserError } from "../base/user-error.ts";
import type { Component, Topology } from "../model/topology.ts";

export function componentNamed({ spouts, bolts }: Topology, name: string): Component {
  const components = new Map([...spouts, ...bolts].map((component) => [component.name, component]));
  const component = components.get(name);
  if (component) return component;
  throw new UserError(`the topology has no component ${quote(name)}; ${suggest(name, components.keys())}`);
}

/** Finds a component's stream. Without a name, it returns the `default` stream, or the component's only stream. */
export function streamNamed(
  component: Component,
  wanted: string | undefined,
): { stream: string; fields: readonly string[] } {
  const { name, outputs } = component;
  if (outputs.size === 0) {
    const sources = component.role === "bolt" ? component.inputs.map(({ from }) => from) : [];
    throw new UserError(
      `${name} emits nothing${sources.length > 0 ? `; its input comes from ${sources.join(", ")}` : ""}`,
    );
  }
  const stream = wanted ?? (outputs.size === 1 ? [...outputs.keys()][0] : "default");
  const fields = outputs.get(stream);
  if (!fields) throw new UserError(`${name} has no stream ${quote(stream)}; ${suggest(stream, outputs.keys())}`);
  return { stream, fields };
}

/** Parses `COMPONENT` or `COMPONENT:STREAM`. */
export function splitStreamName(text: string): { component: string; stream: string | undefined } {
  const [component, ...rest] = text.split(":");
  return { component, stream: rest.length > 0 ? rest.join(":") : undefined };
}
