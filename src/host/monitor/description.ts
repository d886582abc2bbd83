import { basename } from "node:path";
import type { Component, Grouping, Topology } from "../../model/topology.ts";
import { interpreterFamily, resolveCommand } from "../../subprocess/process/command.ts";

const LANGUAGES: Readonly<Record<string, string>> = { python3: "python", node: "javascript", sh: "shell" };

/**
 * A topology's components and edges, as plain JSON. Options, arguments and environment variables are left out, because
 * they may hold secrets.
 */
export interface Description {
  readonly name: string;
  readonly components: readonly ComponentDescription[];
  readonly edges: readonly EdgeDescription[];
}

export interface ComponentDescription {
  readonly name: string;
  readonly role: Component["role"];
  /** One of `python`, `ruby`, `php`, `typescript`, `javascript` and `builtin`, or else the name of the executable. */
  readonly language: string;
  /** The name of the component's script or built-in. */
  readonly source: string;
  /**
   * The number of tasks that the topology's file asks for. The `scale` command may have changed the real number, which
   * is in the run's `Figures`.
   */
  readonly parallelism: number;
  readonly streams: readonly { readonly stream: string; readonly fields: readonly string[] }[];
}

export interface EdgeDescription {
  readonly from: string;
  readonly stream: string;
  readonly to: string;
  readonly grouping: Grouping["type"];
  /** The fields that the grouping uses as its key. Empty if it has no key. */
  readonly fields: readonly string[];
}

export function describe({ name, spouts, bolts }: Topology): Description {
  return {
    name,
    components: [...spouts, ...bolts].map((component) => ({
      name: component.name,
      role: component.role,
      ...implementation(component),
      parallelism: component.parallelism,
      streams: [...component.outputs].map(([stream, fields]) => ({ stream, fields })),
    })),
    edges: bolts.flatMap((bolt) =>
      bolt.inputs.map(({ from, stream, grouping }) => ({
        from,
        stream,
        to: bolt.name,
        grouping: grouping.type,
        fields: "fields" in grouping ? grouping.fields : [],
      })),
    ),
  };
}

function implementation({ source }: Component): { language: string; source: string } {
  if (source.kind === "builtin") return { language: "builtin", source: source.name };
  const { executable, script = executable } = resolveCommand(source);
  const family = interpreterFamily(executable);
  return { language: /\.m?ts$/.test(script) ? "typescript" : (LANGUAGES[family] ?? family), source: basename(script) };
}
