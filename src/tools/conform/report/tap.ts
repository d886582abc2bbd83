import { stringify } from "yaml";
import type { Finding } from "../kit/run-case.ts";
import { endOfStderr, type Reporter, STALE_ADVICE } from "./reporter.ts";

export const tap: Reporter = {
  begin: "TAP version 13\n",

  result({ status, name, note, finding }, number) {
    const directive = {
      passed: "",
      failed: "",
      skipped: ` # SKIP ${note}`,
      warned: " # TODO recommended",
      known: " # TODO known failure",
    }[status];
    return `${finding ? "not ok" : "ok"} ${number} - ${name}${directive}\n${finding ? diagnostics(finding) : ""}`;
  },

  end({ results, stale }) {
    const points = stale.map((name, i) => `not ok ${results.length + i + 1} - ${name} ${STALE_ADVICE}\n`);
    return `${points.join("")}1..${results.length + stale.length}\n`;
  },
};

function diagnostics(finding: Finding): string {
  const { rule, expected, actual, transcript } = finding;
  const fields = { rule: rule.name, text: rule.text, expected, actual, wire: transcript, stderr: endOfStderr(finding) };
  return `${`---\n${stringify(fields, { lineWidth: 0 })}...`.replace(/^/gm, "  ")}\n`;
}
