import { parseLines } from "dot-properties";
import { quote, suggest } from "../../base/suggest.ts";
import type { ImportOptions } from "../import-options.ts";
import { readText } from "../yaml-file.ts";
import type { Translation } from "./translation.ts";

const PLACEHOLDER = /\$\{([^{}]+)\}/g;
const COMMENT = /(^|\s)#/;
const SHELL_VARIABLE = /^[A-Z_][A-Z\d_]*(:[-=?+].*)?$/;

type Lookup = { readonly text: string } | { readonly fault: string };

/** Replaces placeholders such as `${key}` in a Flux file. As in Flux, this is done on the text before it is parsed. */
export class FluxFilter {
  private readonly options: ImportOptions;
  private readonly properties: ReadonlyMap<string, string>;

  static async open(options: ImportOptions): Promise<FluxFilter> {
    const lines = options.filter === undefined ? [] : parseLines(await readText(options.filter));
    return new FluxFilter(options, new Map(lines.filter((line) => Array.isArray(line)) as [string, string][]));
  }

  private constructor(options: ImportOptions, properties: ReadonlyMap<string, string>) {
    this.options = options;
    this.properties = properties;
  }

  apply(file: string, text: string, translation: Translation): string {
    const applyToLine = (line: string, index: number) =>
      line.replace(PLACEHOLDER, (placeholder, key: string, offset: number) => {
        const found = this.lookUp(key);
        if ("text" in found) return found.text;
        if (SHELL_VARIABLE.test(key) || COMMENT.test(line.slice(0, offset))) return placeholder;
        translation.refuseLine(
          { file, line: index + 1, column: offset + 1 },
          `${placeholder} has no value: ${found.fault}`,
        );
        // Replace the placeholder, which has no value, with plain text of the same length. The rest of the file can
        // then be checked, and its column numbers stay right.
        return "_".repeat(placeholder.length);
      });
    return text.split("\n").map(applyToLine).join("\n");
  }

  private lookUp(key: string): Lookup {
    const { filter, envFilter } = this.options;
    if (key.startsWith("ENV-") && (envFilter || !this.properties.has(key))) {
      if (!envFilter) return { fault: "add --env-filter to take it from the environment" };
      const text = process.env[key.slice("ENV-".length)];
      return typeof text === "string" ? { text } : { fault: "that environment variable is not set" };
    }
    if (filter === undefined) return { fault: "name a properties file with --filter" };
    const [, name = key, index] = /^(.+)\[(\d+)\]$/.exec(key) ?? [];
    const text = this.properties.get(name);
    if (text === undefined)
      return { fault: `${filter} lacks ${quote(name)}; ${suggest(name, this.properties.keys())}` };
    if (index === undefined) return { text };
    const item = /^\[(.*)\]$/s.exec(text.trim())?.[1].split(",")[Number(index)];
    return item === undefined
      ? { fault: `${quote(name)} is no list such as [a, b] that has an item ${index}` }
      : { text: item.trim() };
  }
}
