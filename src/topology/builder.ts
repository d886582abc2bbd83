import { resolve } from "node:path";
import type { Bolt, Topology } from "../model/topology.ts";
import { describeProblem, Problems, problemsError } from "./problems.ts";
import { resolveTopology } from "./resolve.ts";
import { checkShape } from "./shape.ts";
import type { BoltSpec, SpoutSpec, TopologySettings } from "./spec.ts";

export type { BoltSpec, Duration, InputSpec, SpoutSpec, TopologySettings } from "./spec.ts";

export interface BuilderOptions extends TopologySettings {
  /** The folder that relative paths start from. Defaults to the working folder. */
  dir?: string;
}

/** Builds a topology in code, from the same keys and through the same checks as a topology file. */
export class TopologyBuilder {
  private readonly name: string;
  private readonly options: BuilderOptions;
  private readonly spouts: [string, SpoutSpec][] = [];
  private readonly bolts: [string, BoltSpec][] = [];

  constructor(name: string, options: BuilderOptions = {}) {
    this.name = name;
    this.options = options;
  }

  spout(name: string, spec: SpoutSpec): this {
    this.spouts.push([name, spec]);
    return this;
  }

  bolt(name: string, spec: BoltSpec): this {
    this.bolts.push([name, spec]);
    return this;
  }

  /**
   * Checks the topology and returns it. If it has problems, the promise rejects with a `UserError` that lists them all.
   */
  async build(): Promise<Topology> {
    const { dir = ".", ...settings } = this.options;
    const problems = new Problems();
    const spouts = byName("spouts", this.spouts, problems);
    const bolts = byName("bolts", this.bolts, problems);
    const top = checkShape({ ...settings, name: this.name ?? null, spouts, bolts }, problems);
    const topology = await resolveTopology({ top, dir: resolve(dir), codec: undefined, problems });
    if (problems.found.length > 0) throw problemsError(problems.found.map(describeProblem));
    return { ...topology, spouts: structuredClone(topology.spouts), bolts: topology.bolts.map(copyBolt) };
  }
}

/**
 * Copies a bolt, so that later changes to the caller's objects do not affect it. An input with a custom grouping is not
 * copied, because it holds a function.
 */
function copyBolt({ inputs, ...bolt }: Bolt): Bolt {
  const copies = inputs.map((input) => (input.grouping.type === "custom" ? input : structuredClone(input)));
  return { ...structuredClone(bolt), inputs: copies };
}

function byName<Spec>(section: string, entries: readonly [string, Spec][], problems: Problems): Record<string, Spec> {
  const specs = new Map<string, Spec>();
  for (const [name, spec] of entries) {
    if (specs.has(name)) problems.add([section, name], "this name is used twice; rename one of the two");
    specs.set(name, spec);
  }
  return Object.fromEntries(specs);
}
