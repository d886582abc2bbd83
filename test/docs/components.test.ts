import { symlinkSync } from "node:fs";
import tap from "tap";
import { packagePath } from "../../src/base/package-root.ts";
import { exited, project } from "../support/project.ts";
import { type Fence, fences } from "./pages.ts";

interface Language {
  readonly extension: string;
  /** Finds the name of a component's class, and whether it is a spout. */
  readonly component: RegExp;
  readonly starts: RegExp;
  /** Makes a program of a block that shows just the class. */
  complete(text: string, name: string): string;
}

const LANGUAGES: Record<string, Language> = {
  python: {
    extension: "py",
    component: /^class (\w+)\(\w*(Bolt|Spout)\)/m,
    starts: /\.run\(\)/,
    complete: (text, name) => `from polybolt import *\n${text}${name}().run()\n`,
  },
  ruby: {
    extension: "rb",
    component: /^class (\w+) < Polybolt::\w*(Bolt|Spout)/m,
    starts: /\.new\.run/,
    complete: (text, name) => `require "polybolt"\n${text}${name}.new.run\n`,
  },
  php: {
    extension: "php",
    component: /^(?:final )?class (\w+) extends \S*(Bolt|Spout)/m,
    starts: /->run\(\)/,
    complete: (text, name) => `<?php\nrequire 'polybolt.php';\n${text}(new ${name}())->run();\n`,
  },
  ts: {
    extension: "ts",
    component: /^(?:export )?class (\w+) extends \w*(Bolt|Spout)/m,
    starts: /\.run\(\)/,
    complete: (text, name) =>
      `${text.includes("polybolt/adapter") ? "" : 'import { Bolt, Spout } from "polybolt/adapter";\n'}${text}new ${name}().run();\n`,
  },
  perl: {
    extension: "pl",
    component: /^package (\w+);[\s\S]*^use parent 'Polybolt::(Bolt|Spout)'/m,
    starts: /->run;/,
    complete: (text, name) => `${text}${name}->new->run;\n`,
  },
};

/** One input with every field that the pages' bolts read. */
const SAMPLE = {
  ...{
    line: "ann: to be",
    phrase: "to be",
    text: "to be",
    word: "be",
    user: "ann",
    shop: "a",
    topic: "a",
    sensor: "a",
  },
  ...{ bank: "a", id: 1, n: 1, amount: 2, cents: 3, time: 1000, start: 1000 },
};

/** As many fields as the block's first emit has values. */
function outputsOf(text: string): string[] {
  let values = /emit(?:_?[cC]olumns)?\((.*)/.exec(text)?.[1].replace(/^\[/, "") ?? "";
  const nested = /\([^()]*\)|\[[^[\]]*\]/;
  while (nested.test(values)) values = values.replace(nested, "");
  return values
    .split(/[\])]/)[0]
    .split(/(?<!join ''),/)
    .map((_, index) => `field${index}`);
}

function check({ place, text }: Fence, language: Language, [, name, role]: RegExpExecArray): void {
  tap.test(`${place}: ${name} runs`, async (t) => {
    const script = `snippet.${language.extension}`;
    const component = { run: script, outputs: { default: outputsOf(text), late: Object.keys(SAMPLE) } };
    const source = { use: "file", with: { path: "sample.jsonl" }, outputs: Object.keys(SAMPLE) };
    const print = { use: "stdout", inputs: [{ from: "snippet" }] };
    const folder = project(t, {
      [script]: language.starts.test(text) ? text : language.complete(text, name),
      "sample.jsonl": `${JSON.stringify(SAMPLE)}\n`,
      "topology.yaml":
        role === "Spout"
          ? { spouts: { snippet: component }, bolts: { print } }
          : { spouts: { source }, bolts: { snippet: { ...component, inputs: [{ from: "source" }] }, print } },
    });
    symlinkSync(packagePath("examples/perl-adapter/lib"), folder.path("lib"));
    const run = await folder.run(role === "Spout" ? ["--for", "200ms"] : []);
    exited(t, run, 0);
    t.notMatch(run.stderr, /\berror\b/i);
    if (role === "Bolt") t.has(run.summary.components.snippet, { acked: 1, failed: 0 });
  });
}

tap.jobs = 2;
for (const fence of fences.filter(({ marks }) => !marks.file)) {
  const language = LANGUAGES[fence.language];
  const found = language?.component.exec(fence.text);
  if (found) check(fence, language, found);
}
