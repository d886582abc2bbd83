import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { mapOf, same, type Value, type ValueMap } from "../../../subprocess/inspect/decode/value.ts";
import { describe } from "./description.ts";
import type { Event } from "./events.ts";
import { hasEnough, mismatch, ofKind, renumbered } from "./expectation.ts";
import { Failure } from "./failure.ts";
import { WIDE_SOURCE } from "./handshake-context.ts";
import type { Host, Subject } from "./host.ts";
import { fallsIdle } from "./idle.ts";
import { describeExit } from "./session.ts";

/** Cases wait only for timers that are due sooner than this. */
const LONGEST_TIMER_SECONDS = 1;

/** Performs the actions of a case. An action throws a `Failure` if the child does not behave as expected. */
export class Script {
  readonly #host: Host;
  readonly #subject: Subject;
  /** The index of the first event that no earlier `expect` has compared. */
  #cursor = 0;
  #settledBefore: number;
  /** The `max_time` that is put in each request of the action `wide-tuples`. The action `max-time` sets it. */
  #maxTime: Value | undefined;
  /** How many inputs this process had in earlier cases. It is needed because each case numbers its inputs from 1. */
  readonly #earlierInputs: bigint;

  readonly actions: Readonly<Record<string, (argument: Value) => Promise<void> | void>> = {
    tuples: (scripts) => this.#sendScripts(scripts as Value[]),
    "wide-tuples": (rows) => this.#host.sendTuples(WIDE_SOURCE, rows as Value[][], this.#maxTime),
    "max-time": (time) => {
      this.#maxTime = time ?? undefined;
    },
    samples: () => this.#host.sendTuples(this.#subject.topology.source, this.#subject.samples ?? []),
    values: (values) => this.#roundTrip(values as Value[]),
    send: (command) => (command === "tick" ? this.#host.sendTick() : this.#host.request(command as string)),
    next: (count) => this.#host.request("next", { count }),
    ack: (emits) => this.#report("ack", emits),
    fail: (emits) => this.#report("fail", emits),
    expect: (expect) => this.#expect(renumbered(expect as ValueMap, this.#earlierInputs)),
    watermark: (time) => this.#host.request("watermark", { time }),
    "reset-watermark": (time) => this.#host.request("watermark", { time, reset: true }),
    timers: () => this.#fireNextTimer(),
    restore: (checkpoint) => this.#restore(checkpoint),
    restart: (codec) => this.#host.restart(codec === "now" ? undefined : [codec as string]),
    "restart-with": (change) => this.#host.restartChanged(Object.fromEntries(change as Map<string, never>)),
    signal: (signal) => this.#signal(signal as NodeJS.Signals),
    "end-input": (where) => this.#endInput(where === "mid-frame"),
    exits: (status) => this.#exits(status),
    check: (what) => (what === "idle" ? this.#checkIdle() : this.#checkPidFile()),
  };

  constructor(host: Host, subject: Subject) {
    this.#host = host;
    this.#subject = subject;
    this.#settledBefore = host.settled;
    this.#earlierInputs = BigInt(host.inputs);
  }

  async play(script: readonly ValueMap[]): Promise<void> {
    for (const action of script) {
      for (const [name, argument] of action) await this.actions[name as string](argument);
    }
  }

  #sendScripts(scripts: readonly Value[]): Promise<void> {
    return this.#host.sendTuples(
      this.#subject.topology.source,
      scripts.map((steps) => [steps]),
    );
  }

  /**
   * Checks that values pass through the adapter unchanged, in three rounds. The test program first describes each value
   * that it receives, then builds each value from a description, and then sends each value back. The round that fails
   * shows whether the bug is in reading or in writing.
   */
  async #roundTrip(values: readonly Value[]): Promise<void> {
    // The bits of a NaN differ between machines, so its description is not compared.
    const described = values.filter((value) => !same(value, Number.NaN));
    const rounds = [
      described.map((value) => ({ step: ["describe", value], result: describe(value) })),
      values.map((value) => ({ step: ["build", describe(value)], result: value })),
      values.map((value) => ({ step: ["emit", "default", [value]], result: value })),
    ];
    for (const round of rounds) {
      await this.#sendScripts(round.map(({ step }) => [step]));
      await this.#expect(mapOf({ failed: [], emits: round.map(({ result }) => [result]) }));
    }
  }

  /**
   * Acks or fails some of a spout's tuples. `emits` is "all" or a list of numbers, in which 1 means the first tuple
   * that the spout emitted with an id.
   */
  async #report(outcome: string, emits: Value): Promise<void> {
    const host = this.#host;
    await host.require("a sync for each request", () => host.answeredAll);
    const ids = ofKind("emits", host.events).flatMap((emit) =>
      emit.get("id") === null ? [] : [emit.get("id") ?? null],
    );
    const chosen = emits === "all" ? ids : (emits as bigint[]).map((nth) => ids[Number(nth) - 1]);
    if (chosen.some((id) => id === undefined)) throw new Failure("tuples with ids", `${ids.length} of them`);
    if (chosen.length > 0) await host.report(outcome, chosen);
  }

  async #restore(checkpoint: Value): Promise<void> {
    const host = this.#host;
    await host.require("a sync for each request", () => host.answeredAll);
    await host.request("restore", { entries: checkpoint === "last" ? [] : host.saved.undoLastSet() });
  }

  async #fireNextTimer(): Promise<void> {
    const host = this.#host;
    await host.require("a sync for each request", () => host.answeredAll);
    const seconds = host.timerIn;
    if (seconds === undefined || seconds > LONGEST_TIMER_SECONDS) {
      throw new Failure("a timer that is due soon", `timer_in: ${seconds ?? "none"}`, "T2");
    }
    // Wait a little longer, because the child's clock may round differently from ours.
    await sleep(seconds * 1000 + 5);
    await host.request("timers");
  }

  async #expect(expect: ValueMap): Promise<void> {
    const host = this.#host;
    const { session } = host;
    const enough = () => hasEnough(expect, this.#recent(), session.stderr);
    let gaveUp: string | undefined;
    let unanswered: Failure | undefined;

    if (expect.has("pending") || session.exit !== undefined) {
      gaveUp = await host.until(enough);
    } else {
      // A classic bolt may answer a heartbeat before it has processed its earlier inputs. So the heartbeat is sent only
      // after the expected events have arrived or all inputs are settled.
      const allSettled = () => host.settled === host.inputs && host.settled > this.#settledBefore;
      if (host.isClassicBolt) gaveUp = await host.until(() => enough() || allSettled());
      if (gaveUp === undefined) {
        const rule = host.isClassicBolt && host.answeredAll ? "C24" : undefined;
        if (host.isClassicBolt) await host.request("heartbeat");
        gaveUp = await host.until(() => host.answeredAll);
        const excused = expect.has("may-exit") && session.exit !== undefined;
        if (gaveUp !== undefined && !excused) unanswered = unansweredFailure(host, gaveUp, rule);
      }
    }

    const failure = mismatch(expect, this.#recent(), session.stderr);
    if (failure !== undefined) throw gaveUp ? new Failure(failure.expected, `${failure.actual}; ${gaveUp}`) : failure;
    if (unanswered !== undefined) throw unanswered;
    this.#cursor = host.events.length;
    this.#settledBefore = host.settled;
  }

  #recent(): Event[] {
    return this.#host.events.slice(this.#cursor);
  }

  #signal(signal: NodeJS.Signals): void {
    this.#host.session.remark(signal);
    this.#host.session.child.signalGroup(signal);
  }

  #endInput(midFrame: boolean): void {
    if (midFrame) this.#host.sendHalfAFrame();
    this.#host.session.remark("end of input");
    this.#host.session.child.endInput();
  }

  async #exits(status: Value): Promise<void> {
    const { session } = this.#host;
    const expected = status === "any" ? "an exit" : `an exit with status ${status}`;
    const gaveUp = await this.#host.until(() => session.exit !== undefined);
    const { exit } = session;
    if (exit === undefined) throw new Failure(expected, `it is still running; ${gaveUp}`);
    const code = "code" in exit ? exit.code : null;
    if (status !== "any" && code !== Number(status)) throw new Failure(expected, describeExit(exit));
  }

  async #checkIdle(): Promise<void> {
    const pid = this.#host.reply?.pid ?? 0;
    if (await fallsIdle(pid, this.#subject.timeoutMs())) return;
    const { exit } = this.#host.session;
    throw new Failure("a sleeping process", exit ? describeExit(exit) : `the process ${pid} never rests`);
  }

  #checkPidFile(): void {
    const file = join(this.#subject.pidDir, String(this.#host.reply?.pid));
    if (!existsSync(file)) throw new Failure(`the file ${file}`, "there is none");
  }
}

function unansweredFailure(host: Host, reason: string, rule: string | undefined): Failure {
  return new Failure(`a sync for each ${host.isClassicBolt ? "heartbeat" : "request"}`, reason, rule);
}
