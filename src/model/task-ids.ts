import type { Topology } from "./topology.ts";

/** Numbers the tasks as Storm does: from 1, through the components sorted by name in UTF-16 order. */
export function taskIds(topology: Topology): ReadonlyMap<string, readonly number[]> {
  const components = [...topology.spouts, ...topology.bolts].sort((a, b) => (a.name < b.name ? -1 : 1));
  let next = 1;
  return new Map(components.map(({ name, parallelism }) => [name, Array.from({ length: parallelism }, () => next++)]));
}
