import { resolve } from "node:path";
import { printable } from "../../base/printable.ts";
import { shellWord } from "../../base/shell-word.ts";
import { parseLanguages } from "../init/languages.ts";
import { starter } from "../init/starter.ts";
import { writeStarter } from "../init/write.ts";

/** Writes a starter project, and says what to type next. */
export function init(dir: string, { lang }: { lang: string }): void {
  const { files, commands } = starter(parseLanguages(lang));
  const kept = writeStarter(dir, files);
  const written = files.map(({ name }) => name).filter((name) => !kept.includes(name));
  const enter = resolve(dir) === process.cwd() ? [] : [`cd ${shellWord(dir.replace(/^-/, "./-"))}`];
  const lines = [
    `Wrote a word count to ${dir}: ${written.join(", ")}`,
    ...kept.map((name) => `Kept your ${name}.${name === ".gitignore" ? " Add .polybolt/ to it." : ""}`),
    "",
    "Run it, and then its unit tests:",
    ...[...enter, ...commands].map((command) => `  ${command}`),
  ];
  console.log(lines.map(printable).join("\n"));
}
