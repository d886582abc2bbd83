import { realpathSync } from "node:fs";
import { relative } from "node:path";
import { sourceFiles } from "../../host/source-files.ts";
import type { Bolt, Component, Program, Spout, Topology } from "../../model/topology.ts";
import { resolveCommand } from "../../subprocess/process/command.ts";
import type { Acceptance } from "../../subprocess/wire/handshake.ts";
import { sharedConfig } from "./flux.ts";
import { probe } from "./probe.ts";
import { type ProjectFiles, within } from "./project-files.ts";
import type { SecretFinder } from "./secrets.ts";
import { type Feature, featuresInSource } from "./source-scan.ts";

const OR_USE_KAFKA = "or scale out over Kafka";
const INSTEAD_OF: Readonly<Record<Feature, string>> = {
  state: `keep the data in a database, ${OR_USE_KAFKA}. If it may be lost, set "polybolt.state: true" in its config`,
  timers: `use "tick" and process_tick, ${OR_USE_KAFKA}`,
  windows: `gather tuples yourself and emit on a "tick", ${OR_USE_KAFKA}`,
};

/**
 * Returns the settings of a component that Storm cannot support. Each message continues a sentence that starts with the
 * component's name.
 */
export function settingRefusals(topology: Topology, component: Component, secrets: SecretFinder): string[] {
  const { source, config } = component;
  const shared = sharedConfig(topology);
  const settings = source.kind === "program" ? { config, env: source.env, run: source.run } : { config };
  return [
    ...(component.role === "bolt" ? boltRefusals(component) : spoutRefusals(component)),
    ...Object.entries(settings)
      .flatMap(([place, value]) => secrets.placesIn(value, place))
      .map((place) => `${place} looks like a secret; remove it, and read it from the workers' environment`),
    ...Object.keys(config)
      .filter((key) => config[key] === null && !Object.hasOwn(shared, key) && !key.startsWith("topology."))
      .map((key) => `config.${key} is null, which Flux cannot give to one component; remove it, or give it a value`),
  ];
}

function spoutRefusals({ after }: Spout): string[] {
  return after.length > 0
    ? ['has "after", but Storm starts all spouts together; load the table in the bolt\'s set-up hook']
    : [];
}

function boltRefusals({ concurrency, tickMs = 0, inputs }: Bolt): string[] {
  return [
    concurrency > 1 && 'has "concurrency", but Storm gives a bolt one tuple at a time; raise "parallelism" instead',
    tickMs % 1000 !== 0 && `has a "tick" of ${tickMs}ms, but Storm counts whole seconds; make it 1s or a multiple`,
    inputs.length === 0 && "has no inputs, so Flux would leave it out; make it a spout",
    ...inputs.map(
      ({ from, grouping }) =>
        grouping.type === "custom" &&
        `has a custom grouping from ${from}, which is JavaScript; emit a key and group by "fields", or use "direct"`,
    ),
  ].filter((refusal) => refusal !== false);
}

/** Returns what Storm cannot support in a program, as found in its files, its handshake and its source code. */
export async function programRefusals(
  topology: Topology,
  component: Component,
  program: Program,
  files: ProjectFiles,
): Promise<string[]> {
  const root = realpathSync(topology.dir);
  const sources = sourceFiles(program);
  const refusals = [
    ...(program.serializer === "msgpack" ? ['has "serializer: msgpack", but Storm ships only JSON; remove it'] : []),
    ...placeRefusals(topology, program, sources, files),
  ];
  let accepted: Acceptance | undefined;
  try {
    accepted = await probe(topology, component, program);
  } catch (error) {
    return [...refusals, (error as Error).message];
  }
  if (!accepted) return refusals;

  const features = featuresInSource(sources);
  if (component.config["polybolt.state"] === true) features.delete("state");
  for (const [feature, { file, line }] of features) {
    refusals.push(`uses ${feature} (${relative(root, file)}:${line}), which Storm cannot save; ${INSTEAD_OF[feature]}`);
  }
  // An adapter declares the `finish` hook by itself for windows and event time, and `flush` for concurrency. Those
  // features get their own error messages, so the hooks are not reported for them as well.
  if (accepted.hooks.includes("finish") && !features.has("windows")) {
    refusals.push('needs "finish", but on Storm the input never ends; emit results on a "tick" instead');
  }
  const hasNoTick = component.role === "bolt" && component.tickMs === undefined && component.concurrency === 1;
  if (accepted.hooks.includes("flush") && hasNoTick) {
    refusals.push('holds tuples until "flush", which Storm never calls; add a "tick" and settle them in process_tick');
  }
  return refusals;
}

function placeRefusals({ dir }: Topology, program: Program, sources: string[], files: ProjectFiles): string[] {
  const { script, executable } = resolveCommand(program);
  const root = realpathSync(dir);
  const outside = [program.cwd, ...(script === undefined ? [] : [script])].filter(
    (it) => within(dir, it) === undefined,
  );
  if (outside.length > 0) return outside.map((path) => `needs ${path}, outside the topology's folder; move it inside`);

  const needed = [
    ...sources.map((file) => within(root, file) ?? (script === undefined ? "" : relative(root, file))),
    executable.startsWith("/") ? (within(dir, executable) ?? "") : "",
  ];
  return [...new Set(needed)]
    .filter((name) => name !== "" && !files.packed.has(name))
    .map((name) => {
      const [, reason] = [...files.leftOut].find(([path]) => `${name}/`.startsWith(`${path}/`)) ?? [];
      return `needs ${name}, which is not packed (${reason ?? "outside the topology's folder"}); change that, or do without it`;
    });
}
