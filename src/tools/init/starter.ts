import { readFileSync } from "node:fs";
import { packagePath } from "../../base/package-root.ts";
import type { Language } from "./languages.ts";

export interface StarterFile {
  readonly name: string;
  readonly text: string;
  /** True if the project works without this file. An existing file of the same name is then kept, and is no error. */
  readonly optional?: boolean;
}

export interface Starter {
  readonly files: readonly StarterFile[];
  /** The commands that run the project and then its tests, from the project's folder. */
  readonly commands: readonly string[];
}

interface StarterBolt {
  readonly name: string;
  readonly language: Language;
}

/** Returns the files and commands of a word-count project in which each of the languages has at least one bolt. */
export function starter(languages: readonly Language[]): Starter {
  const [first, second = first, ...others] = languages;
  const bolts: StarterBolt[] = [
    { name: "split", language: second },
    ...others.map((language) => ({ name: language.extraBolt as string, language })),
    { name: "count", language: first },
  ];
  const commands = [
    "polybolt run topology.yaml",
    ...bolts.map(({ name, language }) => `polybolt exec -- ${language.interpreter} ${language.test(name)}`),
  ];
  const copy = (language: Language, name: string) => ({ name, text: template(`${language.name}/${name}`) });
  const files = [
    { name: "topology.yaml", text: topology(bolts) },
    { name: "topology.schema.json", text: readFileSync(packagePath("dist/topology.schema.json"), "utf8") },
    { name: "sample.txt", text: template("sample.txt") },
    ...bolts.flatMap(({ name, language }) =>
      [language.script(name), language.test(name)].map((file) => copy(language, file)),
    ),
    ...languages.flatMap((language) => language.support?.map((file) => copy(language, file)) ?? []),
    { name: "README.md", text: readme(bolts, commands), optional: true },
    // The template has no dot in its name, because npm leaves files named .gitignore out of a package.
    { name: ".gitignore", text: template("gitignore"), optional: true },
  ];
  return { files, commands };
}

function topology(bolts: readonly StarterBolt[]): string {
  const entries = bolts.map(({ name, language }, index) => {
    const from = bolts[index - 1]?.name ?? "lines";
    const settings =
      name === "count"
        ? ["parallelism: 2", `inputs: [{ from: ${from}, grouping: fields, fields: [word] }]`, "outputs: [word, count]"]
        : [`inputs: [{ from: ${from} }]`, "outputs: [word]"];
    return [`  ${name}:`, `run: ${language.script(name)}`, ...settings].join("\n    ");
  });
  return template("topology.yaml").replace("  # BOLTS", entries.join("\n"));
}

function readme(bolts: readonly StarterBolt[], commands: readonly string[]): string {
  const rows = bolts.map(
    ({ name, language }) => `| \`${language.script(name)}\` | ${language.title} | \`${language.test(name)}\` |`,
  );
  return template("README.md").replace("COMMANDS", commands.join("\n")).replace("| BOLTS |", rows.join("\n"));
}

function template(path: string): string {
  return readFileSync(packagePath("src/tools/init/templates", path), "utf8");
}
