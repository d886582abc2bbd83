import { suggest } from "../base/suggest.ts";
import { UserError } from "../base/user-error.ts";
import type { Bolt, Component, Input, Spout, Topology } from "../model/topology.ts";
import { componentNamed, splitStreamName } from "../topology/lookup.ts";

/**
 * The setup for `polybolt try`: a topology with the component under test (`subject`), in which built-ins replace the
 * components before and after it.
 */
export interface Trial {
  readonly topology: Topology;
  readonly subject: Component;
  /** The bolt's input whose tuples are read from standard input instead. Undefined if the component is a spout. */
  readonly input: (Input & { readonly fields: readonly string[] }) | undefined;
}

/**
 * Builds the topology in which `polybolt try` runs the component `name` alone. For a bolt, `from` chooses the input
 * that standard input replaces, as `COMPONENT` or `COMPONENT:STREAM`. The default is the bolt's first input.
 */
export function trialOf(topology: Topology, name: string, from: string | undefined): Trial {
  const component = componentNamed(topology, name);
  refuseConnector(component);
  const single = { parallelism: 1, attempts: 1 };
  const printers = printersFor(component, topology);
  if (component.role === "spout") {
    if (from !== undefined) throw new UserError(`${name} is a spout, which has no input for --from to choose`);
    const subject = { ...component, ...single, after: [] };
    return { topology: { ...topology, spouts: [subject], bolts: printers }, subject, input: undefined };
  }
  const input = chooseInput(component, from);
  const fields = componentNamed(topology, input.from).outputs.get(input.stream) ?? [];
  const feeder: Spout = {
    ...standIn(input.from === name ? `${name}-input` : input.from, "stdin", component),
    role: "spout",
    outputs: new Map([[input.stream, fields]]),
    maxPending: undefined,
    after: [],
    capabilities: { hasProcesses: false, input: "unknown" },
  };
  const grouping = input.grouping.type === "direct" ? ({ type: "global" } as const) : input.grouping;
  const subject = { ...component, ...single, inputs: [{ ...input, from: feeder.name, grouping }] };
  return {
    topology: { ...topology, spouts: [feeder], bolts: [subject, ...printers] },
    subject,
    input: { ...input, from: feeder.name, fields },
  };
}

function refuseConnector(component: Component): void {
  const { name, source } = component;
  if (source.kind !== "builtin" || (component.role === "spout" && component.capabilities.input === "finite")) return;
  throw new UserError(`${name} is the built-in ${source.name}, and trying it would touch its real data`);
}

function chooseInput({ name, inputs }: Bolt, from: string | undefined): Input {
  if (from === undefined) return inputs[0];
  const { component, stream } = splitStreamName(from);
  const chosen = inputs.find((input) => input.from === component && input.stream === (stream ?? input.stream));
  if (chosen) return chosen;
  const names = inputs.map((input) => `${input.from}:${input.stream}`);
  throw new UserError(`${name} does not read ${from}; ${suggest(from, names)}`);
}

/**
 * Returns the bolts that print what `component` emits. Each bolt that reads a direct stream is replaced by a printer
 * with the same name and number of tasks, because the component looks those tasks up. One more printer reads all the
 * other streams.
 */
function printersFor(component: Component, { bolts }: Topology): Bolt[] {
  const printer = (name: string, inputs: readonly Input[], parallelism = 1): Bolt => ({
    ...standIn(name, "stdout", component),
    role: "bolt",
    capabilities: { hasProcesses: false, isSink: true, prints: true },
    parallelism,
    inputs,
    tickMs: undefined,
    timeoutMs: component.livenessMs,
    afterCommit: true,
    idleInputMs: component.livenessMs,
    idleAdvance: false,
    maxFutureMs: Infinity,
    timezone: "UTC",
    batch: undefined,
    concurrency: 1,
  });
  const direct = bolts.flatMap(({ name, inputs, parallelism }) => {
    const read = inputs.filter(({ from, grouping }) => from === component.name && grouping.type === "direct");
    return read.length > 0 && name !== component.name ? printer(name, read, parallelism) : [];
  });
  const others = [...component.outputs.keys()]
    .filter((stream) => !direct.some(({ inputs }) => inputs.some((input) => input.stream === stream)))
    .map((stream): Input => ({ from: component.name, stream, grouping: { type: "global" }, groupingNamed: true }));
  return others.length > 0 ? [...direct, printer(`${component.name}-output`, others)] : direct;
}

function standIn(name: string, builtin: string, { livenessMs, startupMs }: Component) {
  const source = { kind: "builtin", name: builtin, options: { format: "lines" } } as const;
  return { name, source, parallelism: 1, outputs: new Map(), config: {}, livenessMs, startupMs, attempts: 1 };
}
