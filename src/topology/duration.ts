import { quote } from "../base/suggest.ts";

const UNIT_MS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

export const DURATION_PATTERN = /^(\d+(?:\.\d+)?)(ms|s|m|h|d)$/;

/** The longest duration that a setting may have. Node's timers cannot wait for as long as 25 days. */
export const MAX_DURATION_MS = 24 * UNIT_MS.d;

/**
 * Converts a duration such as `250ms` or `5s` to milliseconds. Returns undefined if the text is not a duration from 1ms
 * to 24d.
 */
export function parseDuration(text: string): number | undefined {
  const match = DURATION_PATTERN.exec(text);
  if (!match) return undefined;
  const ms = Math.round(Number(match[1]) * UNIT_MS[match[2]]);
  return ms >= 1 && ms <= MAX_DURATION_MS ? ms : undefined;
}

/** Returns a message that says why `parseDuration` refused the text, and what to write instead. */
export function explainDuration(text: string): string {
  if (DURATION_PATTERN.test(text)) return `the duration ${text} is out of range; it must be from 1ms to 24d`;
  if (DURATION_PATTERN.test(`${text}s`)) {
    return `the duration ${text} has no unit; write ${text}s or ${text}ms`;
  }
  return `${quote(text)} is not a duration; write a number and one of ms, s, m, h or d, as in 250ms or 5s`;
}
