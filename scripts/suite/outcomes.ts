import { type FinalResults, Parser, type Result } from "tap-parser";
import { stringify } from "yaml";

export interface Outcome {
  readonly passed: number;
  readonly failed: number;
  readonly skipped: number;
  /** The text to show if the step failed. Without it, all of the step's output is shown. */
  readonly failures?: string;
}

export interface Output {
  readonly succeeded: boolean;
  readonly stdout: string;
  readonly stderr: string;
}

export type OutcomeReader = (output: Output) => Outcome;

/** A linter or type checker counts as one test. */
export const readCheck: OutcomeReader = ({ succeeded }) => ({
  passed: Number(succeeded),
  failed: Number(!succeeded),
  skipped: 0,
});

export const readPytest: OutcomeReader = ({ stdout }) => {
  const count = counter(stdout, /^.*\d+ \w+.* in [\d.]+s.*$/gm);
  return {
    passed: count(/(\d+) passed/),
    failed: count(/(\d+) failed/) + count(/(\d+) error/),
    skipped: count(/(\d+) skipped/) + count(/(\d+) xfailed/),
  };
};

export const readMinitest: OutcomeReader = ({ stdout }) => {
  const count = counter(stdout, /^\d+ runs, .*$/gm);
  const failed = count(/(\d+) failures/) + count(/(\d+) errors/);
  const skipped = count(/(\d+) skips/);
  return { passed: count(/(\d+) runs/) - failed - skipped, failed, skipped };
};

export const readPhpunit: OutcomeReader = ({ stdout }) => {
  const count = counter(stdout, /^(OK \(|Tests: ).*$/gm);
  const failed = count(/Failures: (\d+)/) + count(/Errors: (\d+)/);
  const skipped = count(/Skipped: (\d+)/) + count(/Incomplete: (\d+)/);
  return { passed: count(/(?:OK \(|Tests: )(\d+)/) - failed - skipped, failed, skipped };
};

/** Reads numbers from a runner's closing line, which is the last one that matches. */
function counter(output: string, closingLine: RegExp): (pattern: RegExp) => number {
  const line = output.match(closingLine)?.at(-1) ?? "";
  return (pattern) => Number(pattern.exec(line)?.[1] ?? 0);
}

/** Counts a file's top-level tests, not their assertions. */
export const readTap: OutcomeReader = ({ stdout, stderr }) => {
  const failures: string[] = [];
  const parser = new Parser();
  parser.on("result", (result: Result) => {
    if (!result.ok && !result.todo && !result.skip) failures.push(describeFailure(result));
  });
  const tests: Result[] = [];
  parser.on("assert", (result: Result) => tests.push(result));
  parser.end(stdout);

  const ran = tests.filter(({ skip, todo }) => !skip && !todo);
  const failed = ran.filter(({ ok }) => !ok).length;
  return {
    passed: ran.length - failed,
    failed: failed || Number(!(parser.results as FinalResults).ok),
    skipped: tests.length - ran.length,
    failures: failures.length > 0 ? [...failures, stderr].join("\n") : undefined,
  };
};

function describeFailure({ fullname, diag }: Result): string {
  const { at, source: _source, stack, ...details } = diag ?? {};
  const place = at?.fileName ? ` (${at.fileName}:${at.lineNumber})` : "";
  const shown = details.type || details.tapCaught ? { ...details, stack } : details;
  return `✗ ${fullname}${place}\n${Object.keys(shown).length > 0 ? stringify(shown, { lineWidth: 0 }) : ""}`;
}
