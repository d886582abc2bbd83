import { once } from "node:events";
import { UserError } from "../../base/user-error.ts";
import type { LetterPage, RunMonitor } from "../../host/monitor/run-monitor.ts";
import { LONGEST_TUPLE, TAP_RATE, type TapItem } from "./messages.ts";

type Arguments = Readonly<Record<string, unknown>>;

export interface CommandContext {
  /** True if the command took so long to reach the host that the page may have stopped waiting for its answer. */
  readonly isExpired: boolean;
  /** Aborted when the page cancels the command or disconnects. */
  readonly signal: AbortSignal;
  sendItem(item: TapItem): void;
}

type Command = (monitor: RunMonitor, args: Arguments, context: CommandContext) => unknown;

/** These commands change the run, so they must not be carried out after the user has given up on them. */
const CHANGES = {
  pause: (monitor) => monitor.pause(),
  resume: (monitor) => monitor.resume(),
  scale: (monitor, { component, tasks }) => monitor.scale(text(component), wholeNumber(tasks)),
  replay: (monitor, { ids }) => monitor.replayDeadLetters(list(ids).map(wholeNumber)),
} satisfies Record<string, Command>;

const COMMANDS = {
  ...CHANGES,
  tap,
  letters,
  trace: (monitor, { from, match }, { signal }) =>
    monitor.trace({ from: text(from) || undefined, match: text(match) || undefined }, signal),
  held: (monitor) => monitor.held(),
} satisfies Record<string, Command>;

export type CommandName = keyof typeof COMMANDS;
export type CommandResult<Name extends CommandName> = Awaited<ReturnType<(typeof COMMANDS)[Name]>>;

export function runCommand(
  name: string,
  monitor: RunMonitor | undefined,
  args: object,
  context: CommandContext,
): unknown {
  if (!Object.hasOwn(COMMANDS, name)) throw new UserError("there is no such command");
  if (!monitor) throw new UserError("the run has not started yet");
  if (context.isExpired && Object.hasOwn(CHANGES, name))
    throw new UserError("the command took too long to reach polybolt, so it was not carried out. Try again.");
  return COMMANDS[name as CommandName](monitor, { ...args }, context);
}

/** Shortens the letters' values to what the page shows, since one tuple may be many megabytes long. */
export function shortenLetters({ total, letters }: LetterPage): LetterPage {
  return { total, letters: letters.map((letter) => ({ ...letter, values: shortenTuple(letter.values) })) };
}

/** Sends a sample of a stream's tuples until the page cancels the command or the run ends. */
async function tap(monitor: RunMonitor, args: Arguments, { signal, sendItem }: CommandContext): Promise<void> {
  const open = monitor.tap(
    { component: text(args.component), stream: text(args.stream), rate: TAP_RATE },
    { write: (lines, skipped) => sendItem({ tuples: lines.split("\n").slice(0, -1).map(shortenTuple), skipped }) },
  );
  await Promise.race([once(signal, "abort"), monitor.ended]);
  open.close();
}

/**
 * Returns a list of dead letters with a `version` that identifies it. The browser asks every second, so the result is
 * null if `args.version` shows that it has this list already.
 */
async function letters(monitor: RunMonitor, args: Arguments): Promise<(LetterPage & { version: string }) | null> {
  const page = await monitor.deadLetters(wholeNumber(args.after));
  // The ids are enough to identify the letters, because a stored letter never changes and its id is never used again.
  const version = `${args.after}:${page.total}:${page.letters.map(({ id }) => id)}`;
  return version === args.version ? null : { ...shortenLetters(page), version };
}

function shortenTuple(json: string): string {
  return json.length > LONGEST_TUPLE ? `${json.slice(0, LONGEST_TUPLE)}…` : json;
}

function text(value: unknown): string {
  if (typeof value !== "string") throw new UserError("a text argument is missing");
  return value;
}

function wholeNumber(value: unknown): number {
  if (!Number.isSafeInteger(value)) throw new UserError("an argument must be a whole number");
  return value as number;
}

function list(value: unknown): unknown[] {
  if (!Array.isArray(value)) throw new UserError("an argument must be a list");
  return value;
}
