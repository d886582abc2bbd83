import type { Result, Status } from "../kit/run-case.ts";
import { countOf, explain, type Reporter, STALE_ADVICE } from "./reporter.ts";

const MARKS: Record<Status, string> = { passed: "ok", failed: "FAIL", warned: "WARN", skipped: "skip", known: "known" };

export const text: Reporter = {
  result({ status, name, note, finding }) {
    const line = `${MARKS[status].padEnd(5)} ${name}${note === undefined ? "" : ` (${note})`}\n`;
    return finding === undefined || status === "known" ? line : `${line}${explain(finding)}\n`;
  },

  end({ results, notRun, stale, seconds }) {
    const levels = [...new Set(results.map(({ level }) => level))];
    const at = (name: string) => results.filter(({ level }) => level === name);
    const failed = results.filter(({ status }) => status === "failed");
    const lines = [
      "",
      ...failed.map(({ name, finding }) => `FAIL  ${name} breaks ${finding?.rule.name}`),
      ...stale.map((name) => `STALE ${name} ${STALE_ADVICE}`),
      ...(notRun > 0
        ? [`The run stopped at that failure, with ${notRun} more to go. --filter picks other cases.`]
        : []),
      ...levels.map((level) => `${`${level}:`.padEnd(8)} ${totals(at(level))}`),
      `${totals(results)} in ${seconds.toFixed(1)} s`,
    ];
    return `${lines.join("\n")}\n`;
  },
};

function totals(results: readonly Result[]): string {
  const statuses = Object.keys(MARKS) as Status[];
  return statuses
    .filter((status) => status === "passed" || status === "failed" || countOf(results, status) > 0)
    .map((status) => `${countOf(results, status)} ${status}`)
    .join(", ");
}
