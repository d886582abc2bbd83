import { readFileSync } from "node:fs";
import { packagePath } from "../../../src/base/package-root.ts";
import { PYTHON, report } from "../helpers.ts";

export const PAGE = packagePath("docs/conformance.md");
/** The generated part of that page. */
export const TABLES = /(?<=<!-- tables -->\n)[\s\S]*?(?=<!-- end of tables -->)/;

const testee = (name) => packagePath("test/conform/foreign", name);

/** `causes` explains each case that does not pass. Add one only after reading the adapter's source. */
export const ADAPTERS = {
  pystorm: {
    command: [PYTHON, "-B", testee("pystorm_testee.py")],
    causes: {
      "framing/stray-prints":
        "It redirects `print` only if its own wrapper of stdout equals `sys.stdout`, which on Python 3 it never does",
      "framing/grandchild": "It speaks on descriptors 0 and 1, which the programs that it starts inherit",
    },
  },
  "storm.py": {
    command: [PYTHON, "-B", testee("storm_testee.py")],
    causes: {
      "values/ascii-locale": "It reads `sys.stdin` in the locale's encoding, unless Python's UTF-8 mode is on",
      "bolt/anchors": "In a `BasicBolt`, `emitBolt` replaces the given anchors with the current input",
    },
  },
  "storm.rb": { command: ["ruby", testee("storm_testee.rb")], causes: {} },
  "storm.js": {
    command: [process.execPath, testee("storm-testee.cjs")],
    causes: {
      "spout/one-sync-a-turn":
        "The default `ack`, `fail`, `activate` and `deactivate` never call `done`, so a spout that omits one hangs",
      "errors/reports-and-goes-on": "`fail` drops the error that it is given",
    },
  },
};

const STATUSES = ["passed", "failed", "warned", "skipped"];

/** Runs the kit on each adapter, and gives the results as Markdown. */
export async function makeTables() {
  const totals = [];
  const findings = [];
  for (const [adapter, { command, causes }] of Object.entries(ADAPTERS)) {
    const { results } = await report(command);
    // Counted as a pass, so that the table is the same on a system without /proc.
    const statuses = results.map(({ status, note }) => (note === "needs /proc" ? "passed" : status));
    const lacks = new Set(results.flatMap(({ note }) => /lacks (.*)/.exec(note ?? "")?.[1].split(" and ") ?? []));
    const counts = STATUSES.map((wanted) => statuses.filter((status) => status === wanted).length);
    totals.push([adapter, ...counts, [...lacks].sort().join(", ")]);
    for (const { name, finding } of results.filter((result) => result.finding !== undefined)) {
      const theCase = name.replace("classic/", "");
      if (!(theCase in causes)) throw new Error(`${adapter} fails ${name} for no known cause: ${finding.actual}`);
      findings.push([adapter, `\`${theCase}\``, `${finding.rule.name} (${finding.rule.strength})`, causes[theCase]]);
    }
  }
  return [
    markdown(["Adapter", "Passed", "Failed", "Warned", "Skipped", "Lacks"], totals),
    markdown(["Adapter", "Case", "Rule", "Cause"], findings),
    versions(),
  ].join("\n");
}

function markdown(headings, rows) {
  return [headings, headings.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |\n`).join("");
}

function versions() {
  const pinned = (file, pattern) => pattern.exec(readFileSync(packagePath("scripts/setup", file), "utf8"))[1];
  const pystorm = pinned("requirements.txt", /^pystorm==(\S+)/m);
  const storm = pinned("pom.xml", /<storm\.version>([^<]+)/);
  return `These are pystorm ${pystorm} and the adapters of Storm ${storm}.\n`;
}
