import { readdirSync, readFileSync } from "node:fs";
import t from "tap";
import { packagePath } from "../../src/base/package-root.ts";
import { allRules } from "../../src/subprocess/inspect/rules.ts";
import { loadCases, readCaseFile } from "../../src/tools/conform/kit/cases.ts";
import { CLASSIC_FEATURES, LANGUAGE_FEATURES, OPTIONAL_FEATURES } from "../../src/tools/conform/kit/declaration.ts";
import { LEVELS } from "../../src/tools/conform/kit/levels.ts";

const testeeCases = loadCases("testee");
const cases = [...testeeCases, ...loadCases("component")];
const written = ["testee", "component"].flatMap((folder) =>
  readdirSync(packagePath("protocol/cases", folder)).flatMap((file) => readCaseFile(folder, file)),
);
const outside = (used, known) => [...new Set(used)].filter((name) => !known.includes(name));
const documented = (page) => readFileSync(packagePath("protocol", page), "utf8").match(/(?<=`)[a-z][\w-]*/g);

t.test("each case cites a rule that binds a child, on the protocol that it runs under", async (t) => {
  const childRules = allRules().flatMap(({ name, binds }) => (binds === "child" ? [name] : []));
  const cited = cases.map(({ rule }) => rule);
  t.strictSame(outside(cited, childRules), []);

  const classicText = readFileSync(packagePath("protocol/classic.md"), "utf8");
  const misplaced = cases.filter(({ level, rule }) =>
    level.name === "classic" ? rule.startsWith("B") : rule.startsWith("C") && !classicText.includes(`**${rule}** ∀`),
  );
  t.strictSame(misplaced, []);
});

t.test("each MUST of a child has a case", async (t) => {
  const musts = allRules().flatMap(({ name, binds, strength }) =>
    binds === "child" && strength === "MUST" ? [name] : [],
  );
  const cited = testeeCases.map(({ rule }) => rule);
  t.strictSame(outside(musts, cited), []);
});

t.test("names are unique", async (t) => {
  t.equal(new Set(testeeCases.map(({ name }) => name)).size, testeeCases.length);
});

t.test("a misspelt word cannot make a case check nothing", async (t) => {
  const actions = written.flatMap((entry) => entry.get("script"));
  const maps = [...written, ...actions, ...actions.flatMap((action) => action.get("expect") ?? [])];
  const keys = maps.flatMap((map) => [...map.keys()]);
  t.strictSame(outside(keys, ["name", "script", ...documented("cases/README.md")]), []);

  const levels = written.flatMap((entry) => entry.get("levels"));
  const levelNames = LEVELS.map(({ name }) => name);
  t.strictSame(outside(levels, levelNames), []);

  const features = [...LANGUAGE_FEATURES, ...CLASSIC_FEATURES, ...OPTIONAL_FEATURES];
  const needs = cases.flatMap((theCase) => theCase.needs);
  t.strictSame(outside(needs, features), []);
  t.strictSame(outside(features, needs), []);
  t.strictSame(outside(features, documented("testee.md")), []);
});
