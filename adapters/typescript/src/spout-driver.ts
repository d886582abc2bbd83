import { type Connection, Driver } from "./driver.ts";
import { DRIVER, type SpoutHooks } from "./hooks.ts";
import type { SpoutEmitOptions } from "./options.ts";
import type { Outbox, SpoutOutbox } from "./outbox.ts";
import { attempt, isThenable, traceback } from "./traceback.ts";

const TURN_MS = 10;
/**
 * The most tuples that a spout which uses state may emit in one call. Such a spout cannot send tuples in the middle of
 * a call, so they stay in memory until the call ends.
 */
const MAX_HELD_TUPLES = 1_000_000;

/**
 * Runs a spout's hooks. A turn is the handling of one `next` request. A turn can end while `nextTuple` is still waiting
 * on its source. That call then stays pending, and the next turn goes on waiting for it.
 */
export class SpoutDriver extends Driver {
  readonly #spout: SpoutHooks;
  readonly #spoutOutbox: SpoutOutbox;
  readonly #row: unknown[] = [];
  readonly #waits = new Set<AbortController>();
  /**
   * The errors that a source given to `waiting` threw because the wait was aborted. They are not reported as errors of
   * the spout.
   */
  readonly #abandonments = new WeakSet<object>();
  #emitted = 0;
  #emittedWhenConsistent = 0;
  #inCall = false;
  #done = false;
  /** This is true if a tuple failed after `done`, so that the spout may have something to replay. */
  #reopened = false;
  #inHook = false;
  #mayWait = true;
  #interrupted = false;
  /**
   * `#call` is the promise of the call of `nextTuple` that has not ended yet. `#error` is the traceback if a call has
   * thrown.
   */
  #call: Promise<void> | undefined;
  #error: string | undefined;
  /**
   * Ends the handling of the current `next` request. It is set only while that request waits for `nextTuple` to end.
   */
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

  /**
   * This is true when the spout's state reflects all that it has emitted. That is so between hooks, and while
   * `nextTuple` is inside `waiting`.
   */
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

  /**
   * Handles one `next` request: calls `nextTuple` until it has emitted about `count` tuples, emits nothing, or
   * `TURN_MS` has passed. Returns the traceback if `nextTuple` throws.
   */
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

  /** Calls the spout's `ack` or `fail` for each id, even after one call has thrown. Returns the first traceback. */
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
      // No `next` request is being handled, so wait for one. Otherwise a spout that calls `waiting` in a loop would
      // keep reading its source after the host has stopped asking for tuples.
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

  /** Lets the current `next` request be answered, although `nextTuple` is still waiting. */
  releaseTurn(): void {
    this.#releaseTurn?.();
  }

  /** Aborts the waits in progress and ends the current `next` request. It does nothing if the spout is not waiting. */
  interrupt(): void {
    if (this.#waits.size === 0) return;
    this.#interrupted = true;
    for (const controller of this.#waits) controller.abort();
    // End the request a moment later, so that a call whose source obeys the abort signal can finish first.
    if (this.#releaseTurn) setImmediate(this.#releaseTurn);
  }

  /** Interrupts the current wait and every later one. Call it when the host has gone. */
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

  /** Waits until the call of `nextTuple` ends or `releaseTurn` is called. Returns true if the call has ended. */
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
