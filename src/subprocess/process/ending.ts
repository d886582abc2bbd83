import { constants } from "node:os";
import { shellWord } from "../../base/shell-word.ts";
import type { Ending } from "../../model/task.ts";
import type { Codec } from "../../values/rows.ts";
import { type ProtocolFault, quote } from "../wire/fault.ts";
import type { Protocol } from "../wire/message.ts";
import { codecHint, diagnoseCodec, silenceHint } from "../wire/mismatch.ts";
import type { Exit } from "./child.ts";

/** Everything that the host knows about how a child ended. */
export interface EndingFacts {
  readonly argv: readonly string[];
  readonly exit: Exit;
  readonly serializer: Codec;
  /** The protocol that the child spoke. It is undefined if the child never answered the handshake. */
  readonly protocol?: Protocol;
  /** The reason why the host killed the child, if it did: a protocol error, or a description of another cause. */
  readonly killedFor?: ProtocolFault | string;
  /** True if the host had closed the child's stdin, which tells the child to exit. */
  readonly closing?: boolean;
  /** True if the host had sent SIGTERM to interrupt a waiting spout, and the spout had not answered since. */
  readonly interrupted?: boolean;
  readonly halfFrame?: Buffer;
  readonly lastError?: string;
  /** The last lines of the child's stderr and stray output. */
  readonly tail?: string;
}

const STOP_SIGNALS: readonly string[] = ["SIGTERM", "SIGINT", "SIGHUP"];
/**
 * Matches the error with which storm.rb reports a signal. storm.rb then exits with code 0, so the exit status does not
 * show the signal.
 */
const STORM_RB_SIGNAL_ERROR = /^Exception in (?:bolt|spout): (SIGTERM|SIGHUP) /;
/**
 * Ruby catches a segmentation fault, prints this text and aborts, so its exit status shows SIGABRT instead of SIGSEGV.
 */
const RUBY_SEGFAULT = "[BUG] Segmentation fault";

const SIGNAL_NOTES: Readonly<Record<string, string>> = {
  SIGSEGV: "a segmentation fault",
  SIGBUS: "a bad memory access",
  SIGABRT: "it aborted",
  SIGILL: "an illegal instruction",
  SIGFPE: "an arithmetic fault",
  SIGKILL: "perhaps because the machine ran out of memory",
};

/** Describes how a child ended. The messages for all the ways in which a child can end are written here. */
export function describeEnding(facts: EndingFacts): Ending {
  const { argv, lastError, tail } = facts;
  const [kind, description, fromOutside] = classify(facts);
  const output = kind === "closed" ? [] : [lastError?.trimEnd(), tail];
  return {
    kind,
    description,
    ...(fromOutside && { fromOutside }),
    details: [`command: ${argv.map(shellWord).join(" ")}`, ...output].filter(Boolean).join("\n"),
  };
}

function classify(facts: EndingFacts): [kind: Ending["kind"], description: string, fromOutside?: boolean] {
  const { exit, killedFor, protocol, serializer, closing, halfFrame, lastError = "", tail = "" } = facts;
  if ("spawnError" in exit) return ["fatal", `could not be started: ${exit.spawnError}`];
  if (typeof killedFor === "object") return [killedFor.fatal ? "fatal" : "crashed", killedFor.message];

  const unfinished = halfFrame ? `; it left half a frame: ${quote(halfFrame)}` : "";
  const hint = protocol ? "" : `; it never answered the handshake: ${silenceHint(serializer)}`;
  if (killedFor !== undefined) return ["crashed", killedFor + (unfinished || hint)];
  if (closing && (protocol !== "batch" || (exit.code === 0 && !halfFrame))) return ["closed", "closed"];

  const signal = exit.signal ?? shellSignal(exit.code) ?? STORM_RB_SIGNAL_ERROR.exec(lastError)?.[1];
  const how = describeExit(exit.code, signal === "SIGABRT" && tail.includes(RUBY_SEGFAULT) ? "SIGSEGV" : signal);
  if (signal && STOP_SIGNALS.includes(signal) && !facts.interrupted) return ["terminated", how, true];
  if (signal === "SIGKILL") return ["crashed", how, true];
  if (protocol) return ["crashed", how + (closing ? " while it was closing" : "") + unfinished];

  const early = `${how} before it answered the handshake`;
  const mismatch = diagnoseCodec(`${lastError}\n${tail}`, serializer);
  if (mismatch) return ["fatal", `${early}: ${mismatch}`];
  if (exit.code === 0 && !halfFrame) return ["crashed", `${early}; does the script end by calling run()?`];
  return ["crashed", early + unfinished + (serializer === "msgpack" ? `; ${codecHint(serializer)}` : "")];
}

function describeExit(code: number | null, signal: string | undefined): string {
  if (!signal) return `exited with code ${code}`;
  const named = SIGNAL_NOTES[signal] ? `${signal} (${SIGNAL_NOTES[signal]})` : signal;
  return code === null ? `was killed by ${named}` : `exited with code ${code}, which points to ${named}`;
}

/**
 * Returns the signal that an exit code stands for. When a signal ends a wrapper script's program or the JVM, the exit
 * code is 128 plus the signal's number.
 */
function shellSignal(code: number | null): string | undefined {
  const known = [...STOP_SIGNALS, ...Object.keys(SIGNAL_NOTES)] as NodeJS.Signals[];
  return known.find((signal) => 128 + constants.signals[signal] === code);
}
