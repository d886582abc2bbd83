import { readdirSync, readFileSync } from "node:fs";
import { packagePath } from "../../base/package-root.ts";

/**
 * A numbered rule of the protocol. Rules are read from the pages in protocol/, so that each is written down only once.
 */
export interface Rule {
  readonly name: string;
  readonly strength: "MUST" | "SHOULD";
  readonly binds: "host" | "child";
  readonly text: string;
  /** The path of the page that states the rule, relative to the package's root. */
  readonly page: string;
}

const RULE = /^- \*\*([A-Z]\d+)\*\* (?:∀ )?(.*(?:\n {2}.*)*)/gm;

let loaded: readonly Rule[] | undefined;

export function allRules(): readonly Rule[] {
  loaded ??= readdirSync(packagePath("protocol"))
    .filter((file) => file.endsWith(".md"))
    .flatMap(readRules);
  return loaded;
}

export function ruleNamed(name: string): Rule {
  const rule = allRules().find((candidate) => candidate.name === name);
  if (rule === undefined) throw new Error(`The spec has no rule ${name}.`);
  return rule;
}

function readRules(file: string): Rule[] {
  const markdown = readFileSync(packagePath("protocol", file), "utf8").replaceAll("\r\n", "\n");
  return [...markdown.matchAll(RULE)].map(([, name, text]) => ({
    name,
    strength: text.includes("MUST") ? "MUST" : "SHOULD",
    binds: text.startsWith("The host") ? "host" : "child",
    text: text.replace(/\n +/g, " "),
    page: `protocol/${file}`,
  }));
}
