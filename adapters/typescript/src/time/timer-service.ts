import type { Request } from "../batch/requests.ts";
import type { Connection } from "../driver.ts";
import { type BoltHooks, hasWindows, type WindowHooks } from "../hooks.ts";
import type { TimerOptions } from "../options.ts";
import type { Key } from "../state/keys.ts";
import type { StateStore } from "../state/state-store.ts";
import type { Table } from "../state/table.ts";
import type { Input, Tuple } from "../tuple.ts";
import { LATE, type OpenWindows, type Slice, type WindowEntry } from "./open-windows.ts";
import { Rejections } from "./rejections.ts";
import type { Scheduled } from "./schedule.ts";
import { addSeconds, checkEventTime, toDuration, toMicros, toSeconds } from "./seconds.ts";
import { TimeReader } from "./time-reader.ts";
import { Timers } from "./timers.ts";
import { openWindowsFor } from "./window-kinds.ts";

const NO_TIME = Number.NEGATIVE_INFINITY;
/**
 * At the end of input, the remaining timers fire in rounds, and each round fires the timers that the previous one set.
 * This constant limits the number of rounds. Without a limit, a timer that always sets another would keep the run from
 * ending.
 */
const FINAL_ROUNDS = 100;

/** Calls the hook of one timer or window. When you iterate over firings, run each one before you take the next. */
export type Firing = () => unknown;

/** Keeps a bolt's timers and its watermark, and fires timers and closes windows in order of time. */
export class TimerService {
  readonly rejections = new Rejections();
  readonly #bolt: BoltHooks;
  readonly #hasEventTimeFeature: boolean;
  readonly #times: TimeReader;
  readonly #store: StateStore;
  readonly #wallTime: () => number;
  readonly #metadata: Table<unknown>;
  readonly #timers: Timers;
  readonly #earlyResults: Timers;
  #windows: OpenWindows | undefined;
  /** The event time of the tuple, batch or timer that is being handled. */
  #current: number | undefined;
  /** The highest event time among the tuples of the current request. */
  #highest = NO_TIME;
  /** A tuple of the current request is rejected if its event time is above this. */
  #maxTime = Number.POSITIVE_INFINITY;
  /** The number of tuples that the current request has emitted on the bolt's `lateStream`. */
  #lateEmits = 0;
  /** The lateness that `start` has checked. It stays 0 if the bolt's setting is invalid and `prepare` fails. */
  #startLateness = 0;

  constructor(bolt: BoltHooks, store: StateStore, { now: wallTime, hasEventTimeFeature, timezone }: Connection) {
    this.#hasEventTimeFeature = hasEventTimeFeature;
    this.#times = new TimeReader(timezone);
    this.#bolt = bolt;
    this.#store = store;
    this.#wallTime = wallTime;
    this.#metadata = store.ownTable("M");
    this.#timers = new Timers(store.ownTable("T"), wallTime, (key, time) => bolt.onTimer?.(key, time));
    this.#earlyResults = new Timers(store.ownTable("E"), wallTime, (key) => this.#windows?.giveEarlyResults(key));
  }

  /** Checks the bolt's `lateness` and sets up its windows. Call it after `prepare`, which may change those settings. */
  start(): void {
    this.#startLateness = this.#lateness();
    if (hasWindows(this.#bolt)) {
      const tables = {
        windows: this.#store.ownTable<WindowEntry>("W"),
        slices: this.#store.ownTable<Slice>("S"),
        metadata: this.#metadata,
      };
      this.#windows = openWindowsFor(this.#bolt, tables, this.#earlyResults);
    }
  }

  setTimer(key: Key, options: TimerOptions): void {
    const { at, after } = options ?? {};
    if (!this.#bolt.onTimer) throw new TypeError("A bolt that sets timers must define onTimer(key, time).");
    if ((at === undefined) === (after === undefined)) throw new TypeError("setTimer takes either { at } or { after }.");
    const time = at === undefined ? addSeconds(this.#now(), toSeconds(after, "after")) : this.#times.read(at, "at");
    if (time === NO_TIME) throw new RangeError("There is no event time yet for { after } to count from. Use { at }.");
    this.#timers.set(key, time);
  }

  cancelTimer(key: Key): void {
    this.#timers.cancel(key);
  }

  /** Reads the event time of a tuple that is about to be processed. Returns false if it rejects the tuple. */
  observe(input: Input): boolean {
    const time = this.#times.read(this.#bolt.eventTime?.(input), "The result of eventTime()");
    if (time > this.#maxTime) {
      this.rejections.add(input, "future", time);
      return false;
    }
    checkEventTime(time);
    this.#current = time;
    this.#highest = Math.max(this.#highest, time);
    return true;
  }

  /**
   * Reads the event times of a batch, and rejects the tuples that are too far in the future. The highest time of the
   * remaining tuples becomes the current time.
   */
  observeAll(inputs: readonly Input[]): void {
    for (const input of inputs) this.observe(input);
    this.#current = this.#highest;
  }

  addToWindows(tuple: Tuple<unknown>): unknown {
    this.#windows?.dropClosed();
    const result = this.#windows?.add(tuple, this.#now(), this.#watermark);
    return result === LATE ? this.#handleLate(tuple as Input) : result;
  }

  /**
   * Returns the error text for a failed input. If `start`, `fold` or `merge` threw for that input, the text gets a last
   * line that says which windows will lack it.
   */
  explainFailure(input: Input, error: string): string {
    const failure = this.#windows?.lastFailure;
    return this.#hasEventTimeFeature && failure?.tuple === input ? `${error}\n${failure.explanation}` : error;
  }

  beginRequest(request: Request): void {
    const maxTime = this.#hasEventTimeFeature && request.command === "tuples" ? request.max_time : undefined;
    this.#maxTime = maxTime ?? Number.POSITIVE_INFINITY;
    this.#highest = NO_TIME;
    this.#lateEmits = 0;
  }

  /** Ends a request, and returns the keys about timers and event time to add to its `sync` answer. */
  endRequest(request: Request): object {
    this.#windows?.dropClosed();
    this.#current = undefined;
    const due = earliest(this.#onClock("wall"))?.time;
    return {
      ...(due !== undefined && { timer_in: Math.max(0, due - this.#wallTime()) }),
      ...(this.#highest !== NO_TIME && { event_time: addSeconds(this.#highest, -this.#lateness()) }),
      ...(this.#hasEventTimeFeature && this.#bolt.eventTime && this.#eventTimeKeys(request)),
    };
  }

  fireByWallClock(): Iterable<Firing> {
    return this.#fire("wall", this.#wallTime());
  }

  fireByWatermark(time: number, reset = false): Iterable<Firing> {
    const moves = time > this.#watermark || (reset && this.#hasEventTimeFeature);
    if (this.#bolt.eventTime && moves) this.#metadata.set("watermark", time);
    return this.#fire("event", this.#watermark);
  }

  /**
   * Closes every window and fires every timer, because the input has ended. Count windows and wall-clock windows close
   * first, so that the timers which their results set still fire.
   */
  *fireAtEnd(): Iterable<Firing> {
    const windows = this.#windows;
    if (windows !== undefined && windows.clock !== "event") {
      while (windows.earliest() !== undefined) yield () => windows.fireEarliest();
    }
    yield* this.#bolt.eventTime ? this.#fireInRounds() : this.#timers.fireEachOnce(FINAL_ROUNDS);
  }

  get #watermark(): number {
    return this.#bolt.eventTime ? ((this.#metadata.peek("watermark") as number | undefined) ?? NO_TIME) : NO_TIME;
  }

  /** Returns the keys of a `sync` that belong to the protocol feature `event-time`. */
  #eventTimeKeys({ command }: Request): object {
    if (command === "watermark") {
      return { output_watermark: this.#windows?.outputWatermark(this.#watermark) ?? this.#watermark };
    }
    if (command !== "prepare") return this.#lateEmits > 0 ? { late: this.#lateEmits } : {};
    const windows = this.#windows?.clock === "event";
    const hasLateStream = hasWindows(this.#bolt) && this.#bolt.lateStream !== undefined;
    return { on_event_time: { windows, late_stream: hasLateStream, lateness: this.#startLateness } };
  }

  #handleLate(input: Input): void {
    const stream = (this.#bolt as WindowHooks).lateStream;
    if (stream !== undefined) {
      this.#bolt.emit(input.values, { stream });
      this.#lateEmits++;
    } else if (this.#hasEventTimeFeature && input.outcome === undefined) {
      this.rejections.add(input, "late", this.#now());
    } else {
      throw new RangeError(
        `The tuple is late: its time is ${this.#now()}, and the watermark is ${this.#watermark}. ` +
          "Raise the bolt's lateness, or name a stream for late tuples in lateStream (late_stream).",
      );
    }
  }

  #lateness(): number {
    return toDuration(this.#bolt.lateness ?? 0, "lateness");
  }

  /**
   * Returns the bolt's current time, in seconds. Without `eventTime`, that is the wall clock. With it, that is the time
   * of the tuple or timer that is being handled, or the watermark in a hook that has neither, such as a tick.
   */
  #now(): number {
    return this.#bolt.eventTime ? (this.#current ?? this.#watermark) : this.#wallTime();
  }

  /**
   * Returns the windows, timers and early results that use this clock. If several are due at the same time, they fire
   * in the order of this list. Windows come before timers, so a timer that is set for a window's end fires after all
   * results for that time.
   */
  #onClock(clock: "event" | "wall"): Scheduled[] {
    const scheduled: Scheduled[] = this.#windows?.clock === clock ? [this.#windows] : [];
    if (clock === (this.#bolt.eventTime ? "event" : "wall")) scheduled.push(this.#timers);
    if (clock === "wall") scheduled.push(this.#earlyResults);
    return scheduled;
  }

  /**
   * Yields the firings of all remaining event-time timers and windows, in at most `FINAL_ROUNDS` rounds. Each round
   * moves event time to the last timer or window end that exists when the round begins.
   */
  *#fireInRounds(): Iterable<Firing> {
    const scheduled = this.#onClock("event");
    for (let round = 0; earliest(scheduled) !== undefined; round++) {
      if (round === FINAL_ROUNDS) {
        this.#bolt.log(`The input has ended, so timers that set timers stop after ${FINAL_ROUNDS} rounds.`);
        return;
      }
      yield* this.#fire("event", Math.max(...scheduled.map((each) => each.latest())));
    }
  }

  /**
   * Yields a firing for each timer or window of this clock that is due at or before `limit`, earliest first. That
   * includes timers which the hooks set meanwhile.
   */
  *#fire(clock: "event" | "wall", limit: number): Iterable<Firing> {
    const scheduled = this.#onClock(clock);
    for (let next = earliest(scheduled); next && toMicros(next.time) <= toMicros(limit); next = earliest(scheduled)) {
      const { source, time } = next;
      this.#current = clock === "event" ? time : undefined;
      yield () => source.fireEarliest();
    }
    this.#current = undefined;
  }
}

function earliest(scheduled: readonly Scheduled[]): { source: Scheduled; time: number } | undefined {
  let first: { source: Scheduled; time: number } | undefined;
  for (const source of scheduled) {
    const time = source.earliest();
    if (time !== undefined && (first === undefined || time < first.time)) first = { source, time };
  }
  return first;
}
