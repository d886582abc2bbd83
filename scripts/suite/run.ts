import { execa } from "execa";
import { packagePath } from "../../src/base/package-root.ts";
import type { Outcome } from "./outcomes.ts";
import { mostlyWaits, type Step } from "./steps.ts";

const STEPS_AT_ONCE = 2;
const TEST_LIMIT_SECONDS = 300;
const STEP_LIMIT_SECONDS = 900;
const MOST_LINES_SHOWN = 150;

/** Runs the steps whose names contain one of the words, or all steps if there are no words. Returns the exit code. */
export async function runSuite(steps: Step[], words: string[], print: (text: string) => void): Promise<number> {
  const matches = (step: Step, word: string) => step.name.toLowerCase().includes(word.toLowerCase());
  const stray = words.find((word) => !steps.some((step) => matches(step, word)));
  if (stray !== undefined) {
    print(`No step matches "${stray}". The steps are:\n${steps.map(({ name }) => `  ${name}`).join("\n")}`);
    return 2;
  }

  const chosen = steps.filter((step) => words.length === 0 || words.some((word) => matches(step, word)));
  const outcomes = new Map<Step, Outcome>();
  const work = async (queue: Step[]) => {
    for (let step = queue.shift(); step; step = queue.shift()) {
      const started = performance.now();
      const outcome = await runStep(step);
      const seconds = ((performance.now() - started) / 1000).toFixed(1).padStart(5);
      const total = outcome.passed + outcome.failed;
      print(`${outcome.failed > 0 ? "FAIL" : "ok  "} ${seconds}s  ${step.name} (${outcome.passed}/${total})`);
      outcomes.set(step, outcome);
    }
  };
  // Steps that mostly wait all start at once, because they use little CPU. The other steps share one queue.
  const waiting = chosen.filter(({ name }) => mostlyWaits(name)).map((step) => [step]);
  const shared = chosen.filter(({ name }) => !mostlyWaits(name));
  await Promise.all([...waiting, ...Array(STEPS_AT_ONCE).fill(shared)].map(work));

  for (const [{ name }, { failed, failures }] of outcomes) if (failed > 0) print(`\n── ${name}\n${shorten(failures)}`);
  const sum = (key: "passed" | "failed" | "skipped") => [...outcomes.values()].reduce((n, each) => n + each[key], 0);
  print(`\n${sum("passed")} passed, ${sum("failed")} failed${sum("skipped") > 0 ? `, ${sum("skipped")} skipped` : ""}`);
  return sum("failed") > 0 ? 1 : 0;
}

async function runStep({ name, argv: [program, ...args], cwd, read }: Step): Promise<Outcome> {
  const result = await execa(program, args, {
    cwd: packagePath(cwd),
    // Node parses the extra certificates every time it starts, and the tests start it thousands of times. Only the
    // tests that install packages need the certificates.
    env: {
      TAP_TIMEOUT: String(TEST_LIMIT_SECONDS),
      ...(!name.includes("test/package/") && { NODE_EXTRA_CA_CERTS: undefined }),
    },
    stdin: "ignore",
    timeout: STEP_LIMIT_SECONDS * 1000,
    reject: false,
  });
  const { stdout = "", stderr = "" } = result;
  const outcome = read({ succeeded: !result.failed, stdout, stderr });

  // A runner that dies, or finds no test, has failed even though it counted no failure.
  const ending = result.shortMessage ?? (outcome.passed === 0 ? "No test ran." : undefined);
  return {
    ...outcome,
    failed: outcome.failed || Number(ending !== undefined),
    failures: outcome.failures ?? [stdout, stderr, ending].filter(Boolean).join("\n"),
  };
}

function shorten(text = ""): string {
  const lines = text.trimEnd().split("\n");
  const half = MOST_LINES_SHOWN / 2;
  if (lines.length > MOST_LINES_SHOWN) {
    lines.splice(half, lines.length - MOST_LINES_SHOWN, `… ${lines.length - MOST_LINES_SHOWN} lines left out …`);
  }
  return lines.join("\n");
}
