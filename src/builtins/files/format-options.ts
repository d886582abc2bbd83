import type { BuiltinOption, OptionProblem, Options } from "../builtin.ts";
import { withoutCompressedExtension } from "./compression.ts";

export const FORMATS = ["lines", "jsonl", "csv"] as const;
export type FormatName = (typeof FORMATS)[number];

export function formatByExtension(path: string): FormatName | undefined {
  const name = withoutCompressedExtension(path);
  if (/\.(jsonl|ndjson)$/i.test(name)) return "jsonl";
  return /\.[ct]sv$/i.test(name) ? "csv" : undefined;
}

export function formatOption(description: string): BuiltinOption {
  return { type: "string", choices: FORMATS, description };
}

export function checkDelimiter({ delimiter }: Options): OptionProblem[] {
  if (delimiter === undefined || /^[\t -!#-~]$/.test(delimiter as string)) return [];
  return [{ option: "delimiter", message: 'expected one ASCII character other than a quote, such as ";" or "\\t"' }];
}
