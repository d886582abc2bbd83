import { callTracker } from "./call-tracker.ts";
import { type Connection, Driver } from "./driver.ts";
import { type BoltHooks, DRIVER } from "./hooks.ts";
import type { BoltEmitOptions } from "./options.ts";
import { type Anchor, IdRange, type Outbox } from "./outbox.ts";
import { StagedEmits } from "./staged-emits.ts";
import type { TimerService } from "./time/timer-service.ts";
import { isThenable, traceback } from "./traceback.ts";
import { Input } from "./tuple.ts";
import { InputBatch } from "./tuple-batch.ts";

const UNTRACKED: Anchor = [];

/** Identifies one call of a hook. A call that has an input or a batch is identified by that object. */
type Call = Input | InputBatch | { error?: string };

/**
 * Runs a bolt's hooks. The emits of a call are staged (kept back) until the call ends, so that they can be dropped if
 * it throws. Emits from outside any call, such as from a callback, are not staged.
 */
export class BoltDriver extends Driver {
  /** This is set only if the bolt has timers or windows and the host saves state. */
  timerService: TimerService | undefined;
  readonly #bolt: BoltHooks;
  readonly #warnings = new Set<string>();
  /**
   * The call whose synchronous part is running, and its staged emits. The next call reuses the same `StagedEmits`,
   * unless this call returns a promise.
   */
  #call: Call | undefined;
  #staged = new StagedEmits();
  /** The staged emits of each call whose promise has not settled yet. */
  readonly #pending = new Map<object | undefined, StagedEmits>();
  #batch: InputBatch | undefined;

  constructor(bolt: BoltHooks, connection: Connection, outbox: Outbox) {
    super(bolt, connection, outbox);
    this.#bolt = bolt;
    bolt[DRIVER] = this;
    callTracker.enable();
  }

  /** Calls the bolt's `process`. It returns a promise only if that hook does, so a synchronous bolt stays fast. */
  process(input: Input): Promise<void> | undefined {
    let result: unknown;
    this.#begin(input, this.#bolt.autoAnchor ? input.id : UNTRACKED);
    try {
      const isAccepted = this.timerService === undefined || !this.#bolt.eventTime || this.timerService.observe(input);
      if (isAccepted) result = this.#bolt.process?.(input);
    } catch (error) {
      return this.#return(input, undefined, traceback(error));
    }
    return this.#return(input, result, undefined);
  }

  processMany(batch: InputBatch): Promise<void> | undefined {
    const { firstId, length } = batch;
    const whole = typeof firstId === "number" ? new IdRange(firstId, length) : firstId;
    this.#batch = batch;
    return this.#run(batch, this.#bolt.autoAnchor ? whole : UNTRACKED, () => {
      if (this.timerService !== undefined && this.#bolt.eventTime) {
        this.timerService.observeAll(batch.tuples());
        if (batch.dropRejected() && this.#bolt.autoAnchor) this.#staged.anchor = batch.tuples().map(({ id }) => id);
      }
      return batch.length === 0 ? undefined : this.#bolt.processMany?.(batch);
    });
  }

  /** Runs a hook that has no input tuple, and returns its traceback if it throws. */
  async runHook(hook: () => unknown, anchor: Anchor = null): Promise<string | undefined> {
    const call: { error?: string } = {};
    const pending = this.#run(call, anchor, hook);
    if (pending) await pending;
    return call.error;
  }

  /**
   * Returns the timer service, or throws if the bolt cannot have one. `feature` is the word that the error message uses
   * for what the bolt tried to use.
   */
  useTimerService(feature: "timers" | "windows"): TimerService {
    if (!this.connection.stateIsSaved) throw new Error(needsSavedState(this.context.componentid, feature));
    this.useState(feature);
    if (this.timerService === undefined) throw new TypeError("A bolt that uses timers must define onTimer(key, time).");
    return this.timerService;
  }

  emit(row: unknown, options: BoltEmitOptions | undefined, needTaskIds: boolean): void {
    const values = Array.isArray(row) ? row : this.outputs.inFieldOrder(row, options);
    const route = this.route(values, options, needTaskIds);
    const staged = this.#currentStaged();
    const anchor = options?.anchors === undefined ? (staged ? staged.anchor : null) : this.#anchorOf(options.anchors);
    const target = staged ?? this.#staged;
    this.outputs.copy(route, values, target.values, target.end);
    target.add(route, anchor);
    if (staged === undefined || needTaskIds) target.sendTo(this.outbox);
    if (staged === undefined) this.flushSoon();
  }

  settle(tuple: unknown, outcome: "ack" | "fail"): void {
    const input = asInput(tuple, outcome);
    // The adapter has already rejected this tuple as late. The bolt cannot know that, so its ack or fail is ignored
    // without a warning.
    if (input.outcome === "late") return;
    if (input.outcome !== undefined) {
      this.#warnOnce("A tuple was acked or failed twice. Only the first time counts.");
      return;
    }
    input.outcome = outcome;
    // Emits that are anchored to this input must reach the host before its ack or fail. So they go to the outbox now,
    // and a later exception can no longer drop them.
    const ownCall = this.#callOf(input);
    this.#currentStaged()?.sendTo(this.outbox);
    for (const [call, staged] of this.#pending) {
      if (call === ownCall || staged.isAnchoredTo(input.id)) staged.sendTo(this.outbox);
    }
    // If the call that processes this input is still running, the ack or fail is sent when that call ends. The call's
    // later emits can then still be anchored to the input.
    if (ownCall !== undefined) return;
    this.#report(input, undefined);
    this.flushSoon();
  }

  #run(call: Call, anchor: Anchor, hook: () => unknown): Promise<void> | undefined {
    let result: unknown;
    this.#begin(call, anchor);
    try {
      result = hook();
    } catch (error) {
      return this.#return(call, undefined, traceback(error));
    }
    return this.#return(call, result, undefined);
  }

  #begin(call: Call, anchor: Anchor): void {
    this.#call = call;
    this.#staged.anchor = anchor;
    callTracker.onStack = call;
  }

  /** Handles the return of a hook: it ends the call now, or when the promise that the hook returned settles. */
  #return(call: Call, result: unknown, error: string | undefined): Promise<void> | undefined {
    this.#call = undefined;
    callTracker.onStack = undefined;
    if (isThenable(result)) return this.#await(call, result);
    this.#end(call, this.#staged, error);
    return undefined;
  }

  async #await(call: Call, result: PromiseLike<unknown>): Promise<void> {
    const staged = this.#staged;
    this.#staged = new StagedEmits();
    this.#pending.set(call, staged);
    let error: string | undefined;
    try {
      await result;
    } catch (thrown) {
      error = traceback(thrown);
    }
    this.#pending.delete(call);
    this.#end(call, staged, error);
  }

  #end(call: Call, staged: StagedEmits, error: string | undefined): void {
    if (error === undefined) staged.sendTo(this.outbox);
    else staged.clear();
    if (call instanceof Input) this.#endInput(call, error);
    else if (call instanceof InputBatch) this.#endBatch(call, error);
    else call.error = error;
  }

  #endInput(input: Input, error: string | undefined): void {
    if (error === undefined) {
      if (this.#bolt.autoAck) input.outcome ??= "ack";
    } else if (input.outcome === "ack") {
      this.reportError(error);
    } else {
      input.outcome = "fail";
    }
    this.#report(input, error && (this.timerService?.explainFailure(input, error) ?? error));
  }

  #endBatch(batch: InputBatch, error: string | undefined): void {
    this.#batch = undefined;
    if (error === undefined) {
      if (batch.inputs) for (const input of batch.inputs) this.#endInput(input, undefined);
      else if (this.#bolt.autoAck) this.outbox.ack(batch.firstId, batch.length);
      return;
    }
    const open = batch.tuples().filter((input) => input.outcome === undefined);
    for (const input of batch.tuples()) this.#report(input, undefined);
    for (const input of open) input.outcome = "fail";
    if (open.length === 0) this.reportError(error);
    else
      this.outbox.fail(
        open.map(({ id }) => id),
        error,
      );
  }

  #report(input: Input, error: string | undefined): void {
    if (input.outcome === "ack") this.outbox.ack(input.id, 1);
    else if (input.outcome === "fail") this.outbox.fail([input.id], error);
  }

  #currentStaged(): StagedEmits | undefined {
    if (this.#call !== undefined) return this.#staged;
    return this.#pending.size === 0 ? undefined : this.#pending.get(callTracker.current());
  }

  /** Returns the call that is processing this input, or undefined if that call has ended. */
  #callOf(input: Input): Call | undefined {
    if (input === this.#call || this.#pending.has(input)) return input;
    return this.#batch?.holds(input) ? this.#batch : undefined;
  }

  #anchorOf(tuples: readonly unknown[]): Anchor {
    const inputs = tuples.map((tuple) => asInput(tuple, "anchors"));
    const open = inputs.filter((input) => input.outcome === undefined || this.#callOf(input) !== undefined);
    if (open.length < inputs.length) {
      this.#warnOnce("A tuple was used as an anchor after its ack or fail. Emit first, then ack.");
      if (open.length === 0) return null;
    }
    return open.length === 1 ? open[0].id : [...new Set(open.map((input) => input.id))];
  }

  #warnOnce(warning: string): void {
    if (!this.#warnings.has(warning)) this.log(warning, "warn");
    this.#warnings.add(warning);
  }
}

export function needsSavedState(component: string, feature: string): string {
  return `"${component}" uses ${feature}, which need a host that saves state. Start it with polybolt run, not on Storm.`;
}

function asInput(tuple: unknown, usage: string): Input {
  if (tuple instanceof Input) return tuple;
  throw new TypeError(`${usage} takes the tuples that process() received, not their ids or values.`);
}
