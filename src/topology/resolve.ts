import { readsFiniteFiles } from "../model/capabilities.ts";
import { MAX_PARALLELISM } from "../model/limits.ts";
import type { Bolt, Spout, Topology } from "../model/topology.ts";
import { checkSharedFiles, checkSharedStdin } from "./builtin-use.ts";
import { boltCapabilities, spoutCapabilities } from "./capabilities.ts";
import type { Context, Declaration } from "./context.ts";
import { readEventTimeSettings } from "./event-time-settings.ts";
import { Wiring } from "./inputs.ts";
import { resolveOutputs } from "./outputs.ts";
import { findSecrets } from "./secrets.ts";
import { readBatch, readSettings } from "./settings.ts";
import { resolveSource } from "./sources.ts";
import { checkStartOrder } from "./start-order.ts";

const DEFAULT_TIMEOUT_MS = 30_000;
const DEFAULT_STARTUP_MS = 300_000;
const DEFAULT_CHECKPOINT_MS = 1000;
const DEFAULT_IDLE_INPUT_MS = 60_000;
const DEFAULT_ATTEMPTS = 3;
const MAX_TASKS = 4 * MAX_PARALLELISM;

/**
 * Applies the defaults, and checks that the parts of the topology fit together. If a problem is found, parts of the
 * result may be missing, so it must not be run.
 */
export async function resolveTopology(context: Context): Promise<Topology> {
  const { top, dir, problems } = context;
  const declarations = declare(context);
  const outputs = new Map(declarations.map((declared) => [declared.name, resolveOutputs(declared, problems)]));
  const wiring = new Wiring(outputs, context);
  const topSettings = readSettings(top, [], problems);
  const topEventTime = readEventTimeSettings(top, [], problems);
  const attempts = top.attempts ?? DEFAULT_ATTEMPTS;
  const spouts: Spout[] = [];
  const bolts: Bolt[] = [];

  for (const declaration of declarations) {
    const { name, role, spec, path } = declaration;
    const settings = { ...topSettings, ...readSettings(spec, path, problems) };
    if (role === "bolt" && !settings.tick) requireInputs(declaration, context);
    const inputs = await wiring.connect(declaration);
    const source = resolveSource(declaration, context);
    if (!source) continue;

    const timeoutMs = settings.timeout ?? DEFAULT_TIMEOUT_MS;
    const common = {
      name,
      source,
      parallelism: spec.parallelism ?? 1,
      outputs: outputs.get(name) ?? new Map(),
      config: { ...top.config, ...spec.config },
      livenessMs: settings.liveness ?? timeoutMs,
      startupMs: settings.startup ?? DEFAULT_STARTUP_MS,
      attempts: spec.attempts ?? attempts,
    };
    if (role === "spout")
      spouts.push({
        ...common,
        role,
        capabilities: spoutCapabilities(source, spec.resumes ?? false),
        after: spec.after ?? [],
        maxPending: settings.max_pending ?? undefined,
      });
    else
      bolts.push({
        ...common,
        source: source.kind === "builtin" && readsFiniteFiles(spouts) ? { ...source, hasFiniteInput: true } : source,
        role,
        capabilities: boltCapabilities(source),
        inputs,
        tickMs: settings.tick ?? undefined,
        timeoutMs,
        afterCommit: spec.after_commit ?? false,
        idleInputMs: settings.idle_input ?? DEFAULT_IDLE_INPUT_MS,
        ...readEventTimeSettings(spec, path, problems, topEventTime),
        batch: readBatch(spec, path, problems),
        concurrency: spec.concurrency ?? 1,
      });
  }

  checkSharedFiles([...spouts, ...bolts], problems);
  checkSharedStdin(spouts, problems);
  checkStartOrder(declarations, problems);
  return {
    name: top.name ?? "",
    dir,
    secrets: findSecrets([...spouts, ...bolts], context.variableUses ?? []),
    checkpointMs: topSettings.checkpoint ?? DEFAULT_CHECKPOINT_MS,
    incremental: top.incremental ?? false,
    spouts,
    bolts,
  };
}

function declare({ top, problems }: Context): Declaration[] {
  const declarations = new Map<string, Declaration>();
  for (const role of ["spout", "bolt"] as const) {
    for (const [name, spec] of Object.entries(top[`${role}s`] ?? {})) {
      const path = [`${role}s`, name];
      if (declarations.has(name)) problems.addAtKey(path, "a spout already has this name; rename one of the two");
      else declarations.set(name, { name, role, spec, path });
    }
  }
  if (Object.keys(top.spouts ?? {}).length === 0 && !problems.explains([]) && !problems.explains(["spouts"])) {
    problems.add(["spouts"], 'a topology needs at least one spout, such as "lines: { use: stdin }"');
  }
  const tasks = [...declarations.values()].reduce((sum, { spec }) => sum + (spec.parallelism ?? 1), 0);
  if (tasks > MAX_TASKS) problems.add([], `the topology has ${tasks} tasks, and the limit is ${MAX_TASKS}`);
  return [...declarations.values()];
}

function requireInputs({ spec, path }: Declaration, { problems }: Context): void {
  const excused = [path, [...path, "inputs"], [...path, "tick"]].some((place) => problems.explains(place));
  if (!spec.inputs?.length && !excused) {
    problems.addAtKey(path, 'this bolt would never get anything; add "inputs: [{ from: NAME }]", or a "tick"');
  }
}
