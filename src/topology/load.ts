import { isMap, isSeq } from "yaml";
import { UserError } from "../base/user-error.ts";
import type { Topology } from "../model/topology.ts";
import type { Codec } from "../values/rows.ts";
import { type ImportOptions, importFlags } from "./import-options.ts";
import { resolveTopology } from "./resolve.ts";
import { checkShape } from "./shape.ts";
import { TopologyFile, type WrittenTopology } from "./topology-file.ts";
import { readText, YamlFile } from "./yaml-file.ts";

export interface LoadOptions extends ImportOptions {
  /** The codec to use for the batch protocol. It overrides the `codec` keys of the topology. */
  readonly codec?: Codec;
}

/**
 * Reads and checks a topology: YAML or JSON, a Flux file, or streamparse's `topologies/NAME.py`.
 * Throws a `UserError` that lists every problem with its line and column.
 */
export async function loadTopology(file: string, options: LoadOptions = {}): Promise<Topology> {
  const written = await read(file, { ...importFlags, ...options });
  const { data, dir, problems, variableUses } = written;
  const top = checkShape(data, problems);
  const topology = await resolveTopology({ top, dir, codec: options.codec, problems, variableUses });
  written.report(problems.found);
  return topology;
}

/**
 * Returns a topology's name and folder, which determine where its runs keep their files. This works even if the rest of
 * the topology has problems.
 */
export async function locateTopology(file: string): Promise<{ name: string; dir: string }> {
  if (isPython(file)) return (await import("./import/streamparse.ts")).locateStreamparse(file);
  const written = await read(file, importFlags);
  const { data, dir, problems } = written;
  const { name } = checkShape(data, problems);
  if (name === undefined) written.report(problems.found.filter(({ path }) => (path[0] ?? "name") === "name"));
  return { name: name as string, dir };
}

async function read(file: string, { filter, envFilter, environment }: ImportOptions): Promise<WrittenTopology> {
  const text = await readText(file);
  const yaml = isPython(file) ? undefined : new YamlFile(file, text);
  if (yaml && environment !== undefined)
    throw new UserError(`--environment is for streamparse, and ${file} is no .py file`);
  if (yaml && isFlux(yaml)) return (await import("./import/flux.ts")).readFlux(file, { filter, envFilter });
  if (filter !== undefined || envFilter)
    throw new UserError(`--filter and --env-filter are for Flux, and ${file} is no Flux file`);
  if (yaml) return new TopologyFile(yaml);
  return (await import("./import/streamparse.ts")).readStreamparse(file, environment);
}

function isPython(file: string): boolean {
  return file.endsWith(".py");
}

/**
 * Whether a YAML file is a Flux file. In Flux, `spouts` and `bolts` are lists, and in a polybolt file they are maps.
 */
function isFlux({ file, text, document: parsed }: YamlFile): boolean {
  // Flux replaces placeholders before it parses, so a Flux file may not be valid YAML until they are replaced.
  const document =
    parsed.errors.length > 0 ? new YamlFile(file, text.replace(/\$\{[^{}\n]*\}/g, "_")).document : parsed;
  if (!isMap(document.contents)) return false;
  const sections = [document.get("spouts"), document.get("bolts")];
  if (sections.some(isMap)) return false;
  const hasFluxKey = ["streams", "includes", "components", "topologySource"].some((key) => document.has(key));
  return hasFluxKey || (sections.some(isSeq) && text.includes("className"));
}
