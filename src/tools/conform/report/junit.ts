import type { Result } from "../kit/run-case.ts";
import { countOf, explain, type Reporter, STALE_ADVICE } from "./reporter.ts";

export const junit: Reporter = {
  end({ results, stale, seconds }) {
    const staleCases = stale.map((name) =>
      element(
        "testcase",
        { classname: "known-failures", name },
        element("failure", { message: `${name} ${STALE_ADVICE}` }),
      ),
    );
    const totals = {
      name: "polybolt conform",
      tests: results.length + stale.length,
      failures: countOf(results, "failed") + stale.length,
      skipped: countOf(results, "skipped", "known"),
      time: seconds.toFixed(3),
    };
    const suite = element("testsuite", totals, `\n${[...results.map(testcase), ...staleCases].join("\n")}\n`);
    return `<?xml version="1.0" encoding="UTF-8"?>\n${element("testsuites", {}, suite)}\n`;
  },
};

function testcase({ name, level, status, ms, note = "", finding }: Result): string {
  const details = finding === undefined ? "" : escaped(explain(finding));
  const body = {
    passed: "",
    failed: element("failure", { type: finding?.rule.name ?? "", message: finding?.rule.text ?? "" }, details),
    warned: element("system-out", {}, details),
    skipped: element("skipped", { message: note }),
    known: element("skipped", { message: "known failure" }),
  }[status];
  return element("testcase", { classname: level, name, time: ms / 1000 }, body);
}

function element(tag: string, attributes: Record<string, string | number>, body = ""): string {
  const written = Object.entries(attributes).map(([key, value]) => ` ${key}="${escaped(String(value))}"`);
  return `<${tag}${written.join("")}>${body}</${tag}>`;
}

function escaped(text: string): string {
  return text.replace(/[<>&"]/g, (character) => `&#${character.charCodeAt(0)};`);
}
