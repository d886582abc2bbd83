import { clip } from "../../../subprocess/inspect/decode/value.ts";
import { type Rule, ruleNamed } from "../../../subprocess/inspect/rules.ts";
import type { Case } from "./cases.ts";
import { ofKind } from "./expectation.ts";
import { Failure } from "./failure.ts";
import { Host, type Subject } from "./host.ts";
import { protocolOf, STATE_LEVEL } from "./levels.ts";
import { Script } from "./script.ts";

/**
 * The outcome of a case. `warned` means that the child broke only a recommended (SHOULD) rule. `known` means that the
 * case failed, and that the known-failures file lists it.
 */
export type Status = "passed" | "failed" | "warned" | "skipped" | "known";

export interface Result {
  readonly name: string;
  readonly level: string;
  readonly status: Status;
  readonly ms: number;
  /** Why the case was skipped, or else a count of what an ordinary component did in it. */
  readonly note?: string;
  readonly finding?: Finding;
}

export interface Finding {
  readonly rule: Rule;
  readonly expected: string;
  readonly actual: string;
  readonly transcript: readonly string[];
  readonly stderr: string;
}

export function skipped({ name, level }: Case, note: string): Result {
  return { name, level: level.name, status: "skipped", ms: 0, note };
}

/** Runs cases one after another. A process that passed its case and has no unfinished work also serves the next one. */
export class CaseRunner {
  readonly #subject: Subject;
  #host: Host | undefined;
  /** Whether the latest case failed after the child had been silent for too long. */
  timedOut = false;
  /** Why an ordinary component cannot be checked at the level of this runner's cases, which all have the same level. */
  #whySkipLevel: string | undefined;

  constructor(subject: Subject) {
    this.#subject = subject;
  }

  async run(theCase: Case): Promise<Result> {
    if (this.#whySkipLevel !== undefined) return skipped(theCase, this.#whySkipLevel);
    const started = performance.now();
    const isComponent = this.#subject.samples !== undefined;
    const isNew = this.#host === undefined;
    this.#host?.moveOnTo(theCase);
    this.#host ??= new Host(this.#subject, theCase);
    const host = this.#host;
    let failure: Failure | undefined;
    try {
      if (isNew && !(await start(host, theCase, isComponent))) {
        if (isComponent) return this.#skipLevel(theCase, "the component does not speak this level");
        throw new Failure(`a reply that accepts ${theCase.level.codecs}`, "a classic reply", "N1");
      }
      await new Script(host, this.#subject).play(theCase.script);
      failure = host.session.warning;
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      failure = error;
    }
    this.timedOut = failure !== undefined && host.session.timedOut;
    const gaveUp = host.session.exit !== undefined || ofKind("syncs", host.events).some((sync) => sync.has("error"));
    if (failure !== undefined || !host.isReusable) await this.stop();
    if (isComponent && failure !== undefined && gaveUp && !this.timedOut && (await this.#needsTheStateLevel(theCase))) {
      return this.#skipLevel(theCase, "a bolt with event time or windows runs only at the state level");
    }

    const ms = Math.round(performance.now() - started);
    const result = { name: theCase.name, level: theCase.level.name, ms, note: isComponent ? tally(host) : undefined };
    if (failure === undefined) return { ...result, status: "passed" };
    const finding = findingOf(failure, theCase, host);
    return { ...result, status: finding.rule.strength === "MUST" ? "failed" : "warned", finding };
  }

  async stop(): Promise<void> {
    await this.#host?.session.stop();
    this.#host = undefined;
  }

  #skipLevel(theCase: Case, reason: string): Result {
    this.#whySkipLevel = reason;
    return skipped(theCase, reason);
  }

  /**
   * Whether the bolt uses event time or windows, and so is right to refuse a level without state. To find out, it
   * starts the bolt at the `state` level. Such a bolt then lists the `finish` hook and announces state (rule T8).
   */
  async #needsTheStateLevel(theCase: Case): Promise<boolean> {
    if (theCase.level === STATE_LEVEL) return false;
    const probe = { ...theCase, level: STATE_LEVEL };
    const host = new Host(this.#subject, probe);
    try {
      await start(host, probe, true);
      return host.reply?.polybolt?.hooks?.includes("finish") === true && ofKind("announced", host.events).length > 0;
    } catch (error) {
      if (error instanceof Failure) return false;
      throw error;
    } finally {
      await host.session.stop();
    }
  }
}

/** Performs the handshake and `prepare`. Returns false if the child declines what this level offers. */
async function start(host: Host, theCase: Case, isComponent: boolean): Promise<boolean> {
  const { level, handshake } = theCase;
  await host.shakeHands();
  checkRole(host, theCase);
  if (host.protocol !== protocolOf(level) && handshake?.offer === undefined) return false;
  if (isComponent && level.features?.some((name) => !host.reply?.polybolt?.features?.includes(name))) return false;
  if (!handshake?.only) await host.prepare();
  return true;
}

function findingOf(failure: Failure, theCase: Case, { session }: Host): Finding {
  const cited = ruleNamed(theCase.rule);
  // If the case tests a recommended (SHOULD) rule, any failure in it comes from not keeping that rule. The failure is
  // therefore never reported against a mandatory (MUST) rule.
  const rule = cited.strength === "SHOULD" ? cited : ruleNamed(failure.rule ?? theCase.rule);
  const { expected, actual } = failure;
  return { rule, expected, actual, transcript: session.transcript(), stderr: session.stderr };
}

function checkRole({ reply }: Host, { role }: Case): void {
  const claimed = reply?.polybolt?.role ?? role;
  if (claimed !== role) throw new Failure(`a ${role}`, `it says that it is a ${claimed}`, "N4");
}

/**
 * Returns a text with the numbers of a component's emits, acks and fails, and its first error. A component that fails
 * every sample tuple still conforms, but its author will want to know.
 */
function tally({ events }: Host): string | undefined {
  const counts = { emitted: "emits", acked: "acked", failed: "failed" };
  const parts = Object.entries(counts)
    .map(([verb, kind]) => [ofKind(kind, events).length, verb])
    .filter(([count]) => count !== 0)
    .map((part) => part.join(" "));
  const error = events.map(([kind, fields]) => fields.get(kind === "errors" ? "msg" : "error")).find(Boolean);
  const lines = String(error).trim().split("\n");
  // A Python traceback has the error's message in its last line. Other languages put it in the first line.
  if (error) parts.push(`first error: ${clip(/^Traceback/.test(lines[0]) ? lines[lines.length - 1] : lines[0], 160)}`);
  return parts.join(", ") || undefined;
}
