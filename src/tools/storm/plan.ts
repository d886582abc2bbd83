import { readFileSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { packagePath } from "../../base/package-root.ts";
import { UserError } from "../../base/user-error.ts";
import type { Component, Topology } from "../../model/topology.ts";
import { loadTopology } from "../../topology/load.ts";
import { packBuiltin } from "./builtin/pack.ts";
import { fluxFile } from "./flux.ts";
import { type ProjectFiles, projectFiles } from "./project-files.ts";
import { programRefusals, settingRefusals } from "./refusals.ts";
import { SecretFinder } from "./secrets.ts";
import * as start from "./start-script.ts";

/** The Flux file's name, at the jar's root. */
export const FLUX_FILE = "topology.yaml";

export interface PlanOptions {
  readonly exclude?: readonly string[];
  readonly workers?: number;
}

/** Everything that goes into a jar, except Flux itself. */
export interface Plan {
  readonly topology: Topology;
  readonly files: ProjectFiles;
  /** The interpreters whose adapters are packed. */
  readonly adapters: readonly string[];
  readonly entries: ReadonlyMap<string, Uint8Array>;
}

/**
 * Reads a topology and plans its jar. Throws a `UserError` that lists everything that would not work the same on Storm.
 */
export async function planJar(topologyFile: string, { exclude = [], workers }: PlanOptions = {}): Promise<Plan> {
  const topology = await loadTopology(topologyFile);
  const components = [...topology.spouts, ...topology.bolts];
  const adapters = [
    ...new Set(components.flatMap(({ source }) => (source.kind === "program" ? start.adaptersFor(source) : []))),
  ];
  const secrets = new SecretFinder(topology.secrets);
  const files = projectFiles(topology.dir, { topologyFile, secrets, exclude, usesNode: adapters.includes("node") });
  const stem = (component: Component) => `${start.RUNTIME}/start/${components.indexOf(component) + 1}`;
  const resources = new Map<string, string | Buffer>([[`${start.RUNTIME}/package.json`, '{ "type": "module" }\n']]);
  const runtime = adapters.flatMap((adapter) => start.ADAPTER_FILES[adapter]);

  const refusals = /[.:]/.test(topology.name)
    ? ['the name has "." or ":", which Storm forbids; set another "name"']
    : [];
  for (const component of components) {
    const { source, role, name } = component;
    const own = settingRefusals(topology, component, secrets);
    if (source.kind === "program") {
      own.push(...(await programRefusals(topology, component, source, files)));
      resources.set(`${stem(component)}.sh`, start.programScript(topology, source));
    } else {
      const spec = packBuiltin(topology, component, source, { topologyFile, files });
      if (Array.isArray(spec)) own.push(...spec);
      resources.set(`${stem(component)}.json`, JSON.stringify(spec, null, 2));
      resources.set(`${stem(component)}.sh`, start.builtinScript(`${stem(component)}.json`));
      runtime.push(start.BUILTIN_RUNNER, "dist/storm-licenses.txt");
    }
    refusals.push(...own.map((refusal) => `${role} ${name}: ${refusal}`));
  }
  if (refusals.length > 0)
    throw new UserError([`${topologyFile} cannot run on Storm as it is:`, ...refusals].join("\n  "));

  for (const [name, content] of files.packed) resources.set(join(start.APP, name), content);
  for (const name of globSync(runtime, { cwd: packagePath() })) {
    resources.set(join(start.RUNTIME, name), readFileSync(packagePath(name)));
  }
  const flux = fluxFile(topology, (component) => ["sh", `${stem(component)}.sh`], workers);
  const entries = new Map<string, Uint8Array>([[FLUX_FILE, Buffer.from(flux)]]);
  for (const [name, content] of resources) entries.set(`resources/${name}`, Buffer.from(content));
  return { topology, files, adapters, entries };
}
