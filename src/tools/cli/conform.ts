import { availableParallelism } from "node:os";
import { printable } from "../../base/printable.ts";
import { UserError } from "../../base/user-error.ts";
import { resolveLaunch } from "../../subprocess/process/launch.ts";
import type { Case } from "../conform/kit/cases.ts";
import { KnownFailures } from "../conform/kit/known-failures.ts";
import { planComponent, planTestee, selectCases } from "../conform/kit/plan.ts";
import type { Result } from "../conform/kit/run-case.ts";
import { runCases } from "../conform/kit/run-cases.ts";
import { json } from "../conform/report/json.ts";
import { junit } from "../conform/report/junit.ts";
import { countOf } from "../conform/report/reporter.ts";
import { tap } from "../conform/report/tap.ts";
import { text } from "../conform/report/text.ts";
import type { ConformOptions } from "./conform-options.ts";

const REPORTERS = { text, tap, junit, json };

/**
 * Runs `polybolt conform`, and returns the exit code. `argv` starts an adapter's test program (its testee) or, with the
 * option `as`, an ordinary component.
 */
export async function conform(
  argv: string[],
  options: ConformOptions,
  write: (text: string) => void = (output) => process.stdout.write(output),
): Promise<number> {
  checkUsage(argv, options);
  const started = performance.now();
  const { knownFailures: knownFile, updateKnownFailures: update = false, serializer = "json" } = options;
  const known = knownFile === undefined ? undefined : new KnownFailures(knownFile, update);
  const program = { run: argv, cwd: process.cwd(), env: {}, serializer, codec: undefined };
  const command = resolveLaunch({ kind: "program", protocol: "batch", ...program });
  const plan = options.as === undefined ? await planTestee(command) : planComponent(options.as, options);
  const cases = selectCases(plan.cases, options.filter ?? []);
  // An ordinary component runs one case at a time by default, because its copies might use the same port or file.
  const jobs = options.jobs ?? (options.as === undefined ? availableParallelism() + 1 : 1);
  // When an ordinary component times out in a case, the later cases are not run. They do run if that case is a known
  // failure, or if the list of known failures is being updated.
  const stopsAfterTimeout = ({ name }: Case) => options.as !== undefined && !update && !known?.lists(name);

  const reporter = REPORTERS[options.reporter ?? "text"];
  const print = (output = "") => write(output.split("\n").map(printable).join("\n"));
  const results: Result[] = [];
  print(reporter.begin);
  const runOptions = { command, serializer, jobs, timeoutMs: options.timeout, stopsAfterTimeout };
  for await (const outcome of runCases(plan, cases, runOptions)) {
    const result = known?.mark(outcome) ?? outcome;
    results.push(result);
    print(reporter.result?.(result, results.length));
    if (options.bail && result.status === "failed") break;
  }

  const existing = plan.cases.map(({ name }) => name);
  if (update) known?.update(results, existing);
  const stale = update ? [] : (known?.stale(results, existing) ?? []);
  const ok = countOf(results, "failed") === 0 && stale.length === 0;
  const seconds = Math.round(performance.now() - started) / 1000;
  print(reporter.end({ results, notRun: cases.length - results.length, stale, ok, seconds }));
  return ok || update ? 0 : 1;
}

function checkUsage(argv: readonly string[], options: ConformOptions): void {
  if (argv.length === 0) throw new UserError("Name the program to test, as in: polybolt conform -- python3 testee.py");
  const requirements = [
    ["--input", options.input, "--as bolt", options.as === "bolt"],
    ["--fields", options.fields, "--as bolt", options.as === "bolt"],
    ["--from", options.from, "--as bolt", options.as === "bolt"],
    ["--name", options.name, "--as", options.as],
    ["--config", options.config, "--as", options.as],
    ["--serializer", options.serializer, "--as", options.as],
    ["--update-known-failures", options.updateKnownFailures, "--known-failures FILE", options.knownFailures],
  ];
  for (const [option, given, other, met] of requirements) {
    if (given !== undefined && !met) throw new UserError(`${option} needs ${other}.`);
  }
}
