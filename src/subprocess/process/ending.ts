import { constants } from "node:os";
import { shellWord } from "../../base/shell-word.ts";
import type { Ending } from "../../model/task.ts";
import type { Codec } from "../../values/rows.ts";
import { type ProtocolFault, quote } from "../wire/fault.ts";
import type { Protocol } from "../wire/message.ts";
import { codecHint, diagnoseCodec, silenceHint } from "../wire/mismatch.ts";
import type { Exit } from "./child.ts";

/** All that is known about how a child ended. */
export interface Circumstances {
  readonly argv: readonly string[];
  readonly exit: Exit;
  readonly serializer: Codec;
  /** Undefined if it never answered the handshake. */
  readonly protocol?: Protocol;
  /** Why the host killed it: a fault on the wire, or a cause in words. */
  readonly killedFor?: ProtocolFault | string;
  /** The host had ended its input. */
  readonly closing?: boolean;
  /** The host's SIGTERM to a waiting spout had not been answered yet. */
  readonly interrupted?: boolean;
  readonly halfFrame?: Buffer;
  readonly lastError?: string;
  /** Its last lines of stderr and stray output. */
  readonly tail?: string;
}

const STOP_SIGNALS: readonly string[] = ["SIGTERM", "SIGINT", "SIGHUP"];
/** storm.rb reports a signal as an exception, and then exits with code 0. */
const RESCUED_SIGNAL = /^Exception in (?:bolt|spout): (SIGTERM|SIGHUP) /;
/** Ruby catches a segmentation fault, describes it, and aborts. */
const RUBY_SEGFAULT = "[BUG] Segmentation fault";

const SIGNAL_NOTES: Readonly<Record<string, string>> = {
  SIGSEGV: "a segmentation fault",
  SIGBUS: "a bad memory access",
  SIGABRT: "it aborted",
  SIGILL: "an illegal instruction",
  SIGFPE: "an arithmetic fault",
  SIGKILL: "perhaps because the machine ran out of memory",
};

/** Every way in which a child can end is worded here. */
export function describeEnding(circumstances: Circumstances): Ending {
  const { argv, lastError, tail } = circumstances;
  const [kind, description, fromOutside] = judge(circumstances);
  const output = kind === "closed" ? [] : [lastError?.trimEnd(), tail];
  return {
    kind,
    description,
    ...(fromOutside && { fromOutside }),
    details: [`command: ${argv.map(shellWord).join(" ")}`, ...output].filter(Boolean).join("\n"),
  };
}

function judge(circumstances: Circumstances): [kind: Ending["kind"], description: string, fromOutside?: boolean] {
  const { exit, killedFor, protocol, serializer, closing, halfFrame, lastError = "", tail = "" } = circumstances;
  if ("spawnError" in exit) return ["fatal", `could not be started: ${exit.spawnError}`];
  if (typeof killedFor === "object") return [killedFor.fatal ? "fatal" : "crashed", killedFor.message];

  const unfinished = halfFrame ? `; it left half a frame: ${quote(halfFrame)}` : "";
  const hint = protocol ? "" : `; it never answered the handshake: ${silenceHint(serializer)}`;
  if (killedFor !== undefined) return ["crashed", killedFor + (unfinished || hint)];
  if (closing && (protocol !== "batch" || (exit.code === 0 && !halfFrame))) return ["closed", "closed"];

  const signal = exit.signal ?? shellSignal(exit.code) ?? RESCUED_SIGNAL.exec(lastError)?.[1];
  const how = describeExit(exit.code, signal === "SIGABRT" && tail.includes(RUBY_SEGFAULT) ? "SIGSEGV" : signal);
  if (signal && STOP_SIGNALS.includes(signal) && !circumstances.interrupted) return ["terminated", how, true];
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

/** A wrapper script, and the JVM, turn a signal into an exit code. */
function shellSignal(code: number | null): string | undefined {
  const known = [...STOP_SIGNALS, ...Object.keys(SIGNAL_NOTES)] as NodeJS.Signals[];
  return known.find((signal) => 128 + constants.signals[signal] === code);
}
