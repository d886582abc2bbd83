import { UserError } from "../../../base/user-error.ts";
import type { Role } from "../../../subprocess/inspect/checks/message.ts";
import type { Command } from "../../../subprocess/process/child.ts";
import { splitStreamName } from "../../../topology/lookup.ts";
import { type Case, loadCases } from "./cases.ts";
import { askDeclaration, lacking } from "./declaration.ts";
import { TESTEE_TOPOLOGY, TICK_KEY, tickSeconds } from "./handshake-context.ts";
import type { Subject } from "./host.ts";
import { CAN_WATCH_PROCESSES } from "./idle.ts";
import { readConfig, readSamples } from "./user-file.ts";

/** An ordinary component gets this long to start, since it may load something large before it answers. */
const COMPONENT_START_MS = 12_000;
const DEFAULT_SAMPLES = [["the quick brown fox"], ["jumps over the lazy dog"], ["the end"]];

/** The cases that apply to a program, and the setting in which they run. */
export interface Plan extends Pick<Subject, "topology" | "startTimeoutMs" | "samples"> {
  readonly cases: readonly Case[];
  readonly whySkip: (theCase: Case) => string | undefined;
}

export interface ComponentOptions {
  readonly input?: string;
  readonly fields?: string;
  readonly name?: string;
  readonly from?: string;
  readonly config?: string;
}

export async function planTestee(command: Command): Promise<Plan> {
  const declaration = await askDeclaration(command);
  return {
    cases: loadCases("testee").filter(({ level }) => declaration.levels.includes(level.name)),
    topology: TESTEE_TOPOLOGY,
    // A start may take longer than the `declare` command took, because several test programs start at once, and each
    // has more to load.
    startTimeoutMs: (timeoutMs) => timeoutMs + 4 * declaration.startMs,
    whySkip({ level, needs, script }) {
      if (!CAN_WATCH_PROCESSES && script.some((action) => action.get("check") === "idle")) return "needs /proc";
      const missing = lacking(declaration, level, needs);
      return missing.length === 0 ? undefined : `the testee lacks ${missing.join(" and ")}`;
    },
  };
}

export function planComponent(role: Role, options: ComponentOptions): Plan {
  const named = options.fields?.split(",").map((field) => field.trim());
  const invented = DEFAULT_SAMPLES.map(([text]) => (named ?? [text]).map(() => text));
  const samples = options.input === undefined ? invented : readSamples(options.input);
  const fields = named ?? samples[0].map((_, i) => `field${i + 1}`);
  if (fields.length !== samples[0].length) {
    throw new UserError(
      `--fields names ${fields.length}, but the tuples of ${options.input} have ${samples[0].length}.`,
    );
  }
  const conf = readConfig(options.config ?? "{}");
  const { component: comp, stream = "default" } = splitStreamName(options.from ?? TESTEE_TOPOLOGY.source.comp);
  const source = { ...TESTEE_TOPOLOGY.source, comp, stream };
  return {
    cases: loadCases("component").flatMap((theCase) => (theCase.role === role ? [{ ...theCase, conf }] : [])),
    topology: { component: options.name ?? TESTEE_TOPOLOGY.component, outputs: undefined, source, fields },
    startTimeoutMs: (timeoutMs) => Math.max(timeoutMs, COMPONENT_START_MS),
    samples,
    whySkip({ script }) {
      // A host sends ticks only to a bolt that asks for them, so other bolts need not expect one.
      const isUnasked = script.some((action) => action.get("send") === "tick") && tickSeconds(conf) === undefined;
      return isUnasked ? `--config does not set ${TICK_KEY}` : undefined;
    },
  };
}

/**
 * Returns the cases that match one of the filters. A filter is part of a case's name, or the name of its rule. Throws
 * if a filter matches no case.
 */
export function selectCases(cases: readonly Case[], filters: readonly string[]): Case[] {
  const hits = (filter: string, { name, rule }: Case) => name.includes(filter) || rule === filter;
  const unused = filters.find((filter) => !cases.some((theCase) => hits(filter, theCase)));
  if (unused !== undefined) {
    throw new UserError(
      `--filter ${unused} matches no case at this program's levels. Give a rule, such as ${cases[0].rule}, or part ` +
        `of a name, such as ${cases[0].name}.`,
    );
  }
  return cases.filter((theCase) => filters.length === 0 || filters.some((filter) => hits(filter, theCase)));
}
