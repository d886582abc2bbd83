import type { Finding, Result, Status } from "../kit/run-case.ts";

export interface Run {
  readonly results: readonly Result[];
  /** How many cases were left out because the run stopped at a failure. */
  readonly notRun: number;
  /** Entries of the known-failures file that do not fail. */
  readonly stale: readonly string[];
  readonly ok: boolean;
  readonly seconds: number;
}

/**
 * Formats the results of `polybolt conform`. Each member gives the text to print at the start, after one case, or at
 * the end.
 */
export interface Reporter {
  readonly begin?: string;
  result?(result: Result, number: number): string;
  end(run: Run): string;
}

export const STALE_ADVICE = "is listed as a known failure, but does not fail. Remove it from the list.";

const STDERR_LINES = 20;

export function countOf(results: readonly Result[], ...statuses: Status[]): number {
  return results.filter(({ status }) => statuses.includes(status)).length;
}

export function endOfStderr({ stderr }: Finding): string[] {
  return stderr.trim() === "" ? [] : stderr.trimEnd().split("\n").slice(-STDERR_LINES);
}

/**
 * Formats a case's failure as aligned lines: the broken rule, what was expected, what happened, the transcript and the
 * end of stderr.
 */
export function explain(finding: Finding): string {
  const { rule, expected, actual, transcript } = finding;
  const sections = {
    rule: [`${rule.name} (${rule.page}): ${rule.text}`],
    expected: [expected],
    actual: [actual],
    wire: transcript,
    stderr: endOfStderr(finding),
  };
  return Object.entries(sections)
    .flatMap(([title, lines]) => lines.map((line, i) => `  ${(i === 0 ? title : "").padEnd(8)}  ${line}\n`))
    .join("");
}
