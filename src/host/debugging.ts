import { UserError } from "../base/user-error.ts";
import type { Component, Topology } from "../model/topology.ts";
import { componentNamed } from "../topology/lookup.ts";

/** Returns the spout that reads the host's standard input, if there is one. */
export function stdinReader({ spouts }: Topology): Component | undefined {
  return spouts.find(
    ({ source }) => source.kind === "builtin" && (source.name === "stdin" || source.options.path === "/dev/stdin"),
  );
}

/** Returns the topology with only one task of this component, so that only one debugger uses the terminal. */
export function forDebugging(topology: Topology, name: string): Topology {
  if (componentNamed(topology, name).source.kind === "builtin")
    throw new UserError(`${name} is a built-in, so it has no code of yours to debug`);
  const reader = stdinReader(topology);
  if (reader) {
    throw new UserError(
      `the debugger's prompt needs standard input, which ${reader.name} reads. Put the input in a file, and read that with "use: file".`,
    );
  }
  const single = <Kind extends Component>(component: Kind) =>
    component.name === name ? { ...component, parallelism: 1 } : component;
  return { ...topology, spouts: topology.spouts.map(single), bolts: topology.bolts.map(single) };
}
