import { unicodeEscape } from "../wire/json.ts";
import type { Reporter } from "./reporter.ts";

export const json: Reporter = {
  end({ ok, seconds, stale, notRun, results }) {
    // ASCII only, since `printable` has escapes that JSON lacks.
    const text = JSON.stringify({ version: 1, ok, seconds, stale, not_run: notRun, results }, null, 2);
    return `${text.replace(/[^\n -~]/g, unicodeEscape)}\n`;
  },
};
