import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { causeOf } from "../../../base/cause-of.ts";
import { printable } from "../../../base/printable.ts";
import { UserError } from "../../../base/user-error.ts";
import { unescapeValue } from "../../../subprocess/inspect/decode/escapes.ts";
import { JsonText } from "../../../subprocess/inspect/decode/json.ts";
import type { Value, ValueMap } from "../../../subprocess/inspect/decode/value.ts";

const MAX_SAMPLES = 100_000;
const MAX_FILE_BYTES = 32 * 1024 * 1024;

export function readLines(file: string, option: string): string[] {
  try {
    const bytes = readFileSync(file);
    if (bytes.length > MAX_FILE_BYTES) throw new Error("it is larger than 32 MiB");
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes).split(/\r\n?|\n/);
  } catch (error) {
    throw new UserError(`Cannot read ${option} ${file}: ${causeOf(error)}`);
  }
}

/** Reads a component's configuration. `given` is a JSON object, or the name of a YAML or JSON file that holds one. */
export function readConfig(given: string): ValueMap {
  const fileText = /^\s*[{[]/.test(given) ? undefined : readLines(given, "--config").join("\n");
  try {
    const value =
      fileText === undefined ? new JsonText(given).value : parse(fileText, { intAsBigInt: true, mapAsMap: true });
    if (value instanceof Map) return value;
    throw new Error("this is no object");
  } catch (error) {
    const usage = `--config takes a JSON object, such as '{"threshold":3}', or a YAML or JSON file that holds one`;
    throw new UserError(`${usage}: ${(error as Error).message}.`);
  }
}

/** Reads the sample tuples in a file, which has one JSON array a line. All the arrays must have the same length. */
export function readSamples(file: string): Value[][] {
  const samples: Value[][] = [];
  for (const [index, line] of readLines(file, "--input").entries()) {
    if (line.trim() === "") continue;
    try {
      const sample = unescapeValue(new JsonText(line).value);
      if (!Array.isArray(sample)) throw new Error("this is no array");
      const width = (samples[0] ?? sample).length;
      if (sample.length !== width) throw new Error(`this tuple has ${sample.length} values, and the first ${width}`);
      samples.push(sample);
    } catch (error) {
      const advice = `Write each tuple as a JSON array on a line of its own, such as ["a word", 1].`;
      throw new UserError(printable(`${file}:${index + 1}: ${(error as Error).message}. ${advice}`));
    }
  }
  if (samples.length === 0 || samples.length > MAX_SAMPLES) {
    throw new UserError(`${file} holds ${samples.length} tuples; --input takes from 1 to ${MAX_SAMPLES}.`);
  }
  return samples;
}
