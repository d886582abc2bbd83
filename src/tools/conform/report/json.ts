import { unicodeEscape } from "../../../subprocess/inspect/decode/json.ts";
import type { Reporter } from "./reporter.ts";

export const json: Reporter = {
  end({ ok, seconds, stale, notRun, results }) {
    // Characters outside ASCII get JSON escapes here. The report later passes through `printable`, which would
    // otherwise replace some of them with escapes that are not valid in JSON.
    const text = JSON.stringify({ version: 1, ok, seconds, stale, not_run: notRun, results }, null, 2);
    return `${text.replace(/[^\n -~]/g, unicodeEscape)}\n`;
  },
};
