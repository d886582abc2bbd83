import { quote, suggest } from "../../base/suggest.ts";
import { UserError } from "../../base/user-error.ts";

export interface Language {
  /** The name that `--lang` takes. It is also the name of the language's folder of templates. */
  readonly name: string;
  readonly title: string;
  readonly interpreter: string;
  readonly script: (bolt: string) => string;
  readonly test: (bolt: string) => string;
  /** The other files that the language's tests need. */
  readonly support?: readonly string[];
  /** The bolt that this language gets when two earlier languages already have the `count` and `split` bolts. */
  readonly extraBolt?: string;
}

/** The starter's bolts are assigned to the chosen languages in this order. */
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

/** Returns the languages in a list such as `python,ruby`. Throws a `UserError` if one of them is unknown. */
export function parseLanguages(list: string): Language[] {
  const known = LANGUAGES.map(({ name }) => name);
  const names: string[] = list.toLowerCase().match(/[^,\s]+/g) ?? [""];
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new UserError(`--lang: there is no language ${quote(unknown)}; ${suggest(unknown, known)}`);
  }
  return LANGUAGES.filter(({ name }) => names.includes(name));
}
