import { readFileSync } from "node:fs";
import { extname } from "node:path";

const STATE_BY_EXTENSION: Readonly<Record<string, RegExp>> = {
  ".py": /\bself\.state\b/,
  ".rb": /(?<![\w.@:$])(self\.)?state(\[|\.\w)/,
  ".php": /\$this->state\b/,
};
const SCRIPT_STATE = /\bthis\.state\b/;
const TIMERS = /\b(set_timer|setTimer|on_timer|onTimer)\b|(def|function) (event_time|eventTime)\b/;
const WINDOWS = /\bWindowBolt\b/;
const COMMENT = /^\s*(#|\/\/|\/?\*)/;
/**
 * Matches the definition of a bolt or spout class. Only files with such a class are searched for features, since any
 * other class may have its own member called `state`.
 */
const DEFINES_COMPONENT = /^\s*(\w+ )*class\b.*(Bolt|Spout)\b/m;

export type Feature = "state" | "timers" | "windows";

/**
 * Finds the features in a component's source that need the host's checkpoints. Returns the file and line of each
 * feature's first use.
 */
export function featuresInSource(files: readonly string[]): Map<Feature, { file: string; line: number }> {
  const found = new Map<Feature, { file: string; line: number }>();
  for (const file of files) {
    const source = readFileSync(file, "utf8");
    if (!DEFINES_COMPONENT.test(source)) continue;
    const lines = source.split("\n");
    const patterns = { state: STATE_BY_EXTENSION[extname(file)] ?? SCRIPT_STATE, timers: TIMERS, windows: WINDOWS };
    for (const [feature, pattern] of Object.entries(patterns) as [Feature, RegExp][]) {
      const index = lines.findIndex((line) => pattern.test(line) && !COMMENT.test(line));
      if (index >= 0 && !found.has(feature)) found.set(feature, { file, line: index + 1 });
    }
  }
  return found;
}
