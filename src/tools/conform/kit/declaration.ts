import { execa } from "execa";
import { printable, printableLines } from "../../../base/printable.ts";
import { UserError } from "../../../base/user-error.ts";
import { clip } from "../../../subprocess/inspect/decode/value.ts";
import type { Command } from "../../../subprocess/process/child.ts";
import { LEVELS, type Level, protocolOf } from "./levels.ts";

export const LANGUAGE_FEATURES = ["pid", "map-order", "int64", "whole-floats", "signals", "descriptors"];
/**
 * An adapter under test may lack these features at the `classic` level, as Storm's own adapters do. It must have them
 * at the other levels.
 */
export const CLASSIC_FEATURES = ["escapes", "recovery", "close", "log-levels", "metrics", "print-guard"];
export const OPTIONAL_FEATURES = ["process_many", "concurrency", "profile"];

/**
 * How long the test program has to print its declaration. It is long enough for a command such as `go run` to compile
 * the program first.
 */
const DECLARE_TIMEOUT_MS = 30_000;
const MAX_OUTPUT_BYTES = 1024 * 1024;

export interface Declaration {
  readonly levels: readonly string[];
  readonly lacks: readonly string[];
  /** How long the adapter's test program took to start and print its declaration. */
  readonly startMs: number;
}

export async function askDeclaration({ argv, cwd, env }: Command): Promise<Declaration> {
  const result = await execa(argv[0], [...argv.slice(1), "declare"], {
    cwd,
    env,
    extendEnv: false,
    stdin: "ignore",
    reject: false,
    timeout: DECLARE_TIMEOUT_MS,
    maxBuffer: MAX_OUTPUT_BYTES,
  });
  const declared = parse(result.stdout);
  if (declared === undefined) {
    const said = printableLines(`${result.stdout}\n${result.stderr.slice(-2000)}`.trim());
    throw new UserError(
      `The testee did not declare its levels. Given the argument "declare", it has to print something like ` +
        `{"levels":["classic"],"lacks":[]} (see protocol/testee.md). To check an ordinary component, use --as bolt or ` +
        `--as spout.\n${result.shortMessage ?? "It printed:"}\n${clip(said, 4000) || "(nothing)"}`,
      1,
    );
  }
  const levelNames = LEVELS.map(({ name }) => name);
  checkKnown("levels", declared.levels, levelNames);
  checkKnown("lacks", declared.lacks, [...LANGUAGE_FEATURES, ...CLASSIC_FEATURES, ...OPTIONAL_FEATURES]);
  return { ...declared, startMs: result.durationMs };
}

/** Returns the features in `needs` that the adapter declares it lacks, and that it is allowed to lack at this level. */
export function lacking({ lacks }: Declaration, level: Level, needs: readonly string[]): string[] {
  const excused = (feature: string) => protocolOf(level) === "classic" || !CLASSIC_FEATURES.includes(feature);
  return needs.filter((feature) => lacks.includes(feature) && excused(feature));
}

function parse(text: string): { levels: string[]; lacks: string[] } | undefined {
  try {
    const { levels, lacks = [] } = JSON.parse(text);
    return Array.isArray(levels) && levels.length > 0 && Array.isArray(lacks) ? { levels, lacks } : undefined;
  } catch {
    return undefined;
  }
}

function checkKnown(key: string, entries: readonly string[], known: readonly string[]): void {
  const unknown = entries.find((entry) => !known.includes(entry));
  if (unknown === undefined) return;
  const entry = printable(JSON.stringify(unknown));
  throw new UserError(`The testee lists ${entry} under "${key}". The choices are ${known.join(", ")}.`, 1);
}
