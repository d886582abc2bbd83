import type { ServerResponse } from "node:http";
import type { RunMonitor } from "../observe/run-monitor.ts";
import { Refusal } from "./guard.ts";
import { LineStream } from "./line-stream.ts";
import { LONGEST_TUPLE, TAP_RATE, type TapMessage } from "./messages.ts";

const TAP_INTERVAL_MS = 1000;

export type Arguments = Readonly<Record<string, unknown>>;
type Command = (monitor: RunMonitor, args: Arguments, signal: AbortSignal) => unknown;

/** What the page can ask for at `/api/NAME`, each with one JSON answer. */
export const COMMANDS = {
  pause: (monitor) => monitor.pause(),
  resume: (monitor) => monitor.resume(),
  scale: (monitor, { component, tasks }) => monitor.scale(text(component), wholeNumber(tasks)),
  trace: (monitor, { from, match }, signal) =>
    monitor.trace({ from: text(from) || undefined, match: text(match) || undefined }, signal),
  held: (monitor) => monitor.held(),
  letters: (monitor, { after }) => monitor.deadLetters(wholeNumber(after)),
  replay: (monitor, { ids }) => monitor.replayDeadLetters(list(ids).map(wholeNumber)),
} satisfies Record<string, Command>;

export type Answer<Name extends keyof typeof COMMANDS> = Awaited<ReturnType<(typeof COMMANDS)[Name]>>;

/** Sends a sample of a stream's tuples until the page leaves or the run ends. */
export async function tap(monitor: RunMonitor, args: Arguments, response: ServerResponse): Promise<void> {
  const tuples: string[] = [];
  const cut = (line: string) => (line.length > LONGEST_TUPLE ? `${line.slice(0, LONGEST_TUPLE)}…` : line);
  const open = monitor.tap(
    { component: text(args.component), stream: text(args.stream), rate: TAP_RATE },
    { write: (lines) => tuples.push(...lines.trimEnd().split("\n").map(cut)) },
  );
  const page = new LineStream<TapMessage>(response);
  const flush = () => page.send({ tuples: tuples.splice(0), skipped: open.skipped });
  const timer = setInterval(flush, TAP_INTERVAL_MS);
  await Promise.race([page.closed, monitor.ended]);
  clearInterval(timer);
  open.close();
  flush();
  await page.end();
}

function text(value: unknown): string {
  if (typeof value !== "string") throw new Refusal(400, "a text argument is missing");
  return value;
}

function wholeNumber(value: unknown): number {
  if (!Number.isSafeInteger(value)) throw new Refusal(400, "an argument must be a whole number");
  return value as number;
}

function list(value: unknown): unknown[] {
  if (!Array.isArray(value)) throw new Refusal(400, "an argument must be a list");
  return value;
}
