import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { execa, type ResultPromise } from "execa";
import { VIRTUALENV } from "../scripts/setup/tools.ts";
import { packagePath } from "../src/base/package-root.ts";
import type { Summary } from "../src/model/summary.ts";
import { newFolder } from "./inputs.ts";

export const ENV = {
  // The virtualenv's `python3` has msgpack and pystorm.
  PATH: `${join(VIRTUALENV, "bin")}${delimiter}${process.env.PATH}`,
  // Parsing extra certificates adds the same time to every start of Node, which would make the ratio of start-up times
  // look better than it is.
  NODE_EXTRA_CA_CERTS: undefined,
  // If this variable were set, each Python process would compile the adapter again.
  PYTHONDONTWRITEBYTECODE: undefined,
};

const INTERPRETERS: Record<string, string> = { py: "python3", rb: "ruby", php: "php" };

/** Returns the command that runs a script in bench/programs/. */
export function program(script: string, ...args: string[]): string[] {
  return [INTERPRETERS[script.split(".").at(-1) as string], packagePath("bench/programs", script), ...args];
}

/** Runs a plain program, which prints its own seconds and then its result as JSON. */
export async function runPlain([command, ...args]: string[]): Promise<{ seconds: number; result: unknown }> {
  const [seconds, result] = (await execa(command, args, { env: ENV })).stdout.split("\n");
  return { seconds: Number(seconds), result: JSON.parse(result) };
}

export interface Outcome {
  readonly summary: Summary;
  /** The time from the moment when all tasks were ready to the end of the run. */
  readonly seconds: number;
  readonly wholeSeconds: number;
  readonly hostCpuSeconds: number;
  readonly hostMegabytes: number;
  readonly rows: Record<string, never>[];
}

export interface RunOptions {
  readonly flags?: readonly string[];
  readonly exitCode?: number;
  /** This function runs while the host runs. The outcome is returned when both have finished. */
  readonly meanwhile?: (host: ResultPromise) => Promise<void>;
}

export async function runPolybolt(
  topology: object,
  { flags = [], exitCode = 0, meanwhile }: RunOptions = {},
): Promise<Outcome> {
  const cwd = newFolder();
  const read = (name: string) => JSON.parse(readFileSync(join(cwd, name), "utf8"));
  writeFileSync(join(cwd, "topology.json"), JSON.stringify(topology));
  const probe = ["--import", packagePath("bench/usage-probe.js")];
  const command = [packagePath("dist/cli.js"), "run", "topology.json", "--summary", "summary.json", ...flags];
  const host = execa(process.execPath, [...probe, ...command], { cwd, env: ENV, reject: false });
  const [ended] = await Promise.all([host, meanwhile?.(host as ResultPromise)]);
  assert.equal(ended.exitCode, exitCode, ended.stderr);
  const summary: Summary = read("summary.json");
  const usage: NodeJS.ResourceUsage = read("usage.json");
  return {
    summary,
    seconds: summary.seconds - summary.startup_seconds,
    wholeSeconds: ended.durationMs / 1000,
    hostCpuSeconds: (usage.userCPUTime + usage.systemCPUTime) / 1e6,
    hostMegabytes: usage.maxRSS / 1024,
    rows: ended.stdout
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line)),
  };
}

export const fileSpout = (path: string) => ({ use: "file", with: { path } });
export const print = (from: string, stream = "default") => ({ use: "stdout", inputs: [{ from, stream }] });
