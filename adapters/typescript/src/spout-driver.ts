import { type Connection, Driver } from "./driver.ts";
import { DRIVER, type SpoutHooks } from "./hooks.ts";
import type { SpoutEmitOptions } from "./options.ts";
import type { Outbox, SpoutOutbox } from "./outbox.ts";
import { attempt, isThenable, traceback } from "./traceback.ts";

const TURN_MS = 10;
/** A spout that uses state can send nothing in the middle of a call. */
const MAX_HELD_TUPLES = 1_000_000;

/**
 * Runs a spout's hooks. A turn can end while `nextTuple` is still waiting on its source; that call then lives on,
 * and the next turn takes it up again.
 */
export class SpoutDriver extends Driver {
  readonly #spout: SpoutHooks;
  readonly #spoutOutbox: SpoutOutbox;
  readonly #row: unknown[] = [];
  readonly #waits = new Set<AbortController>();
  /** What the sources of aborted waits threw. These are no errors of the spout's. */
  readonly #abandonments = new WeakSet<object>();
  #emitted = 0;
  #emittedWhenConsistent = 0;
  #inCall = false;
  #done = false;
  /** A tuple came back after `done`, so the spout may have something to replay. */
  #reopened = false;
  #inHook = false;
  #mayWait = true;
  #interrupted = false;
  /** The unfinished call of `nextTuple`, and its traceback once it has thrown. */
  #call: Promise<void> | undefined;
  #error: string | undefined;
  /** Set while a turn is awaiting that call. */
  #releaseTurn: (() => void) | undefined;
  readonly #awaitingTurn: (() => void)[] = [];

  constructor(spout: SpoutHooks, connection: Connection, outbox: Outbox, spoutOutbox: SpoutOutbox) {
    super(spout, connection, outbox);
    this.#spout = spout;
    this.#spoutOutbox = spoutOutbox;
    spout[DRIVER] = this;
  }

  get exhausted(): boolean {
    return this.#done && !this.#reopened;
  }

  /** Whether the spout's own code is at a point where its state accounts for what it has emitted. */
  get isConsistent(): boolean {
    return !this.#inHook && (!this.#inCall || this.#waits.size > 0);
  }

  markDone(): void {
    this.#done = true;
  }

  emit(row: unknown, options: SpoutEmitOptions | undefined, needTaskIds: boolean): void {
    const values = Array.isArray(row) ? row : this.outputs.inFieldOrder(row, options);
    const route = this.route(values, options, needTaskIds);
    if (this.usesState && this.connection.stateIsSaved) this.#checkHeldEmit(needTaskIds);
    this.outputs.copy(route, values, this.#row, 0);
    this.#spoutOutbox.emit(route, this.#row, options?.id, options?.tracked !== false);
    this.#emitted++;
    this.flushSoon();
  }

  /** Asks for up to about `count` tuples, and returns the traceback if `nextTuple` throws. */
  async turn(count: number): Promise<string | undefined> {
    const goal = this.#emitted + count;
    const deadline = performance.now() + TURN_MS;
    this.#interrupted = false;
    while (!this.exhausted && this.#error === undefined) {
      const before = this.#emitted;
      const carriedOver = this.#call !== undefined;
      if (!carriedOver) this.#startCall();
      if (this.#call !== undefined && !(await this.#waitForCall())) break;
      this.#spoutOutbox.betweenCalls?.();
      if (this.#interrupted) break;
      if (this.#emitted === before) {
        if (!carriedOver && this.#error === undefined) this.#reopened = false;
        break;
      }
      if (this.#emitted >= goal || performance.now() >= deadline) break;
    }
    const error = this.#error;
    this.#error = undefined;
    return error;
  }

  /** Runs any hook but `nextTuple`, and returns its traceback if it throws. */
  async runHook(hook: () => unknown): Promise<string | undefined> {
    this.#inHook = true;
    this.#emittedWhenConsistent = this.#emitted;
    const error = await attempt(hook);
    this.#inHook = false;
    return error;
  }

  /** Tells the spout how each of these tuples ended, and returns the first traceback. */
  async tell(outcome: "ack" | "fail", ids: readonly unknown[]): Promise<string | undefined> {
    let firstError: string | undefined;
    if (outcome === "fail") this.#reopened = this.#done;
    this.#inHook = true;
    this.#emittedWhenConsistent = this.#emitted;
    for (const id of ids) {
      try {
        const result = this.#spout[outcome]?.(id);
        if (isThenable(result)) await result;
      } catch (error) {
        firstError ??= traceback(error);
      }
    }
    this.#inHook = false;
    return firstError;
  }

  async wait<Result>(source: PromiseLike<Result> | ((signal: AbortSignal) => PromiseLike<Result>)): Promise<Result> {
    const outlivedTurn = this.#call !== undefined && this.#releaseTurn === undefined && !this.#inHook;
    if (outlivedTurn) {
      // Without this pause, a loop of waits would keep reading its source after the host has stopped asking.
      if (isThenable(source)) source.then(undefined, () => {});
      await new Promise<void>((resume) => this.#awaitingTurn.push(resume));
    }
    const controller = new AbortController();
    this.#waits.add(controller);
    this.#emittedWhenConsistent = this.#emitted;
    this.outbox.flush();
    this.#reportWaiting();
    try {
      return await (isThenable(source) ? source : source(controller.signal));
    } catch (error) {
      if (controller.signal.aborted && error instanceof Error) this.#abandonments.add(error);
      throw error;
    } finally {
      this.#waits.delete(controller);
      this.#reportWaiting();
    }
  }

  /** Ends the turn, and leaves `nextTuple` waiting. */
  releaseTurn(): void {
    this.#releaseTurn?.();
  }

  /** Gives up the waits in progress, if there are any, and ends the turn. */
  interrupt(): void {
    if (this.#waits.size === 0) return;
    this.#interrupted = true;
    for (const controller of this.#waits) controller.abort();
    // A call that honours the signal unwinds first.
    if (this.#releaseTurn) setImmediate(this.#releaseTurn);
  }

  /** The host has gone, so from now on no wait holds a turn open. */
  stopWaiting(): void {
    this.#mayWait = false;
    this.interrupt();
  }

  #checkHeldEmit(needTaskIds: boolean): void {
    const spout = `"${this.context.componentid}" uses state`;
    if (needTaskIds)
      throw new Error(`${spout}, so its tuples leave only after the call. Use emit, not emitForTaskIds.`);
    if (!this.isConsistent && this.#emitted - this.#emittedWhenConsistent >= MAX_HELD_TUPLES) {
      throw new RangeError(`${spout}, so one call may emit at most 1,000,000 tuples. Let it return now and then.`);
    }
  }

  #startCall(): void {
    this.#inCall = true;
    this.#emittedWhenConsistent = this.#emitted;
    try {
      const result = this.#spout.nextTuple();
      if (isThenable(result)) this.#call = this.#awaitCall(result);
    } catch (error) {
      this.#error = traceback(error);
    }
    this.#inCall = this.#call !== undefined;
  }

  async #awaitCall(result: PromiseLike<unknown>): Promise<void> {
    try {
      await result;
    } catch (error) {
      if (!this.#abandonments.has(error as object)) this.#error = traceback(error);
    }
    this.#call = undefined;
    this.#inCall = false;
    if (this.#releaseTurn === undefined) this.flushSoon();
    this.#releaseTurn?.();
  }

  /** Waits until the call ends or the turn is released, and tells whether the call has ended. */
  async #waitForCall(): Promise<boolean> {
    await new Promise<void>((release) => {
      this.#releaseTurn = release;
      for (const resume of this.#awaitingTurn.splice(0)) resume();
      this.#reportWaiting();
    });
    this.#releaseTurn = undefined;
    this.#reportWaiting();
    return this.#call === undefined;
  }

  #reportWaiting(): void {
    this.#spoutOutbox.setWaiting(this.#waits.size > 0 && this.#releaseTurn !== undefined);
    if (!this.#mayWait) this.interrupt();
  }
}
