import type { Log, LogLevel } from "../../base/log.ts";
import { printableLines } from "../../base/printable.ts";

export const LOG_LEVELS: readonly LogLevel[] = ["trace", "debug", "info", "warn", "error"];

const MARKS: Record<LogLevel, string> = {
  trace: "trace: ",
  debug: "debug: ",
  info: "",
  warn: "warning: ",
  error: "error: ",
};

/** Returns a log that writes each entry at or above the level `threshold` to stderr, as text. */
export function textLog(threshold: LogLevel = "info", write = toStderr): Log {
  return atLeast(threshold, (level, source, message) =>
    write(`${MARKS[level]}${source}: ${printableLines(message, "    ")}\n`),
  );
}

/** Like `textLog`, but writes one JSON object a line. */
export function jsonLog(threshold: LogLevel = "info"): Log {
  return atLeast(threshold, writeJsonEntry);
}

export function writeJsonEntry(level: LogLevel, source: string, message: string, more: object = {}): void {
  toStderr(`${safeJson({ time: new Date(), level, source, message, ...more })}\n`);
}

/** Returns JSON with every control character escaped, so that a terminal cannot interpret any of them. */
export function safeJson(value: unknown): string {
  return JSON.stringify(value).replace(/\p{Cc}/gu, (control) => `\\u00${control.charCodeAt(0).toString(16)}`);
}

function atLeast(threshold: LogLevel, log: Log): Log {
  const shown = new Set(LOG_LEVELS.slice(LOG_LEVELS.indexOf(threshold)));
  return (level, source, message) => shown.has(level) && log(level, source, message);
}

function toStderr(text: string): void {
  process.stderr.write(text);
}
