import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseDocument } from "yaml";
import type { BuiltinUse, Component, Topology } from "../../../model/topology.ts";
import { type ProjectFiles, within } from "../project-files.ts";
import { containsLiteralSecret } from "../secrets.ts";
import { APP } from "../start-script.ts";
import { type BuiltinSpec, portableBuiltin } from "./spec.ts";

const LOCAL = ["file", "stdin", "stdout"];

/** Returns the spec from which a worker runs this built-in, or the reasons why it cannot run on Storm. */
export function packBuiltin(
  topology: Topology,
  component: Component,
  source: BuiltinUse,
  { topologyFile, files }: { topologyFile: string; files: ProjectFiles },
): BuiltinSpec | string[] {
  const { name, role } = component;
  const builtin = portableBuiltin(role, source.name);
  if (!builtin) {
    const cause = LOCAL.includes(source.name) ? "which is local to one machine" : "which runs only in polybolt's host";
    return [`is the ${source.name} built-in, ${cause}; use kafka or redis, or a program of your own`];
  }

  const written = writtenOptions(topologyFile, component);
  const options: Record<string, unknown> = {};
  const templates: Record<string, string> = {};
  const refusals: string[] = [];
  for (const [key, value] of Object.entries(source.options)) {
    const { secret, type } = builtin.options[key];
    const inner = type === "path" ? within(topology.dir, value as string) : undefined;
    if (secret) {
      templates[key] = String(written?.[key] ?? value);
      if (containsLiteralSecret(templates[key])) {
        refusals.push(`has a secret written in with.${key}; write \${NAME} there, and set NAME on the workers`);
      }
    } else if (inner !== undefined && !files.packed.has(inner)) {
      refusals.push(`needs ${inner} for with.${key}, which is not packed; give its absolute path on the workers`);
    } else {
      options[key] = inner === undefined ? value : join(APP, inner);
    }
  }
  if (refusals.length > 0) return refusals;
  const outputs = [...component.outputs];
  return {
    version: 1,
    topologyName: topology.name,
    component: name,
    role,
    use: source.name,
    outputs,
    options,
    templates,
  };
}

/** Returns a component's `with` as it was written, before variables were substituted. An imported topology has none. */
function writtenOptions(topologyFile: string, { role, name }: Component): Record<string, unknown> | undefined {
  const document = parseDocument(readFileSync(topologyFile, "utf8"), { merge: true });
  return document.errors.length > 0 ? undefined : document.toJS()?.[`${role}s`]?.[name]?.with;
}
