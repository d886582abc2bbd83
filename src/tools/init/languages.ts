import { quote, suggest } from "../../base/suggest.ts";
import { UserError } from "../../base/user-error.ts";

export interface Language {
  /** Also its folder of templates. */
  readonly name: string;
  readonly title: string;
  readonly interpreter: string;
  readonly script: (bolt: string) => string;
  readonly test: (bolt: string) => string;
  /** Files that its tests need. */
  readonly support?: readonly string[];
  /** Its bolt when two earlier languages already count and split. */
  readonly extraBolt?: string;
}

/** Bolts are dealt out in this order. */
const LANGUAGES: readonly Language[] = [
  {
    name: "python",
    title: "Python",
    interpreter: "python3",
    script: (bolt) => `${bolt}.py`,
    test: (bolt) => `test_${bolt}.py`,
  },
  {
    name: "ruby",
    title: "Ruby",
    interpreter: "ruby",
    script: (bolt) => `${bolt}.rb`,
    test: (bolt) => `${bolt}_test.rb`,
  },
  {
    name: "php",
    title: "PHP",
    interpreter: "php",
    script: (bolt) => `${bolt}.php`,
    test: (bolt) => `${bolt}_test.php`,
    support: ["expect.php"],
    extraBolt: "lower",
  },
  {
    name: "typescript",
    title: "TypeScript",
    interpreter: "node",
    script: (bolt) => `${bolt}.ts`,
    test: (bolt) => `${bolt}.test.ts`,
    extraBolt: "sift",
  },
];

/** Reads a list such as `python,ruby`. */
export function parseLanguages(list: string): Language[] {
  const known = LANGUAGES.map(({ name }) => name);
  const names: string[] = list.toLowerCase().match(/[^,\s]+/g) ?? [""];
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new UserError(`--lang: there is no language ${quote(unknown)}; ${suggest(unknown, known)}`);
  }
  return LANGUAGES.filter(({ name }) => names.includes(name));
}
