import { counted, grouped } from "../../base/number-text.ts";
import { printable } from "../../base/printable.ts";
import type { Summary } from "../../model/summary.ts";
import { table } from "../observe/table.ts";
import type { Audit } from "./audit.ts";
import type { FaultKind } from "./schedule.ts";
import type { Comparison, Difference } from "./sinks.ts";

const MOST_SHOWN = 10;
const LONGEST_SHOWN = 200;

export interface Findings {
  readonly seed: number;
  readonly faults: Readonly<Record<FaultKind, number>>;
  readonly audit: Audit;
  readonly summary: Summary;
  readonly comparison: Comparison | undefined;
}

/**
 * Returns the report and the exit code of a run with injected faults. The code is normally the run's own. It is 3 if
 * the run exited 0 although a root was lost, or although its output differs from that of the run it is compared with.
 */
export function verdict({ seed, faults, audit, summary, comparison }: Findings): { text: string; exitCode: number } {
  const open = audit.open().map(({ source, values, count }) => ({ tuple: `${source} ${values}`, count }));
  const drained = summary.status === "completed" || summary.status === "stopped";
  const replayed = Object.values(summary.components).reduce((sum, component) => sum + component.replayed, 0);
  const faultCount = Object.values(faults).reduce((sum, count) => sum + count);
  const lines = [
    `seed ${seed}: ${counted(faultCount, "fault")} (${faults.kill} killed, ${faults.hang} frozen past liveness, ${faults.freeze} frozen briefly, ${faults.slow} slowed)`,
    table(
      ["roots", drained ? "lost" : "unfinished", "replayed", "handed back", "set aside"],
      [[audit.roots, total(open), replayed, audit.handedBack, summary.dead_letters]],
    ),
    ...(drained ? listed("lost", open) : []),
  ];
  if (faultCount === 0) lines.push("the run met no fault, so it shows nothing; raise --rate, or give it more input");
  let isWrong = open.length > 0;
  if (comparison) {
    const { missing, extra } = comparison.differences();
    const differs = missing.length + extra.length > 0;
    isWrong ||= differs;
    lines.push(
      differs
        ? `the sinks received other tuples than the undisturbed run's ${grouped(comparison.expected)}:`
        : `the sinks received the same ${counted(comparison.expected, "tuple")} as in the undisturbed run`,
      ...listed("missing", missing),
      ...listed("extra", extra),
    );
    if (missing.length === 0 && differs) lines.push("a replay may repeat output, unless a bolt uses `state`");
  }
  return { text: lines.join("\n"), exitCode: summary.exit_code || (isWrong ? 3 : 0) };
}

function total(differences: readonly Difference[]): number {
  return differences.reduce((sum, { count }) => sum + count, 0);
}

function listed(heading: string, differences: readonly Difference[]): string[] {
  if (differences.length === 0) return [];
  const shown = differences.slice(0, MOST_SHOWN).map(({ tuple, count }) => {
    const text = tuple.length > LONGEST_SHOWN ? `${tuple.slice(0, LONGEST_SHOWN)}…` : tuple;
    return `  ${printable(text)}${count > 1 ? ` (${counted(count, "time")})` : ""}`;
  });
  const more = differences.length > MOST_SHOWN ? ["  …"] : [];
  return [`${heading}: ${counted(total(differences), "tuple")}`, ...shown, ...more];
}
