import { type BoltHooks, hasWindows } from "../hooks.ts";
import type { TimerOptions } from "../options.ts";
import type { Key } from "../state/keys.ts";
import type { StateStore } from "../state/state-store.ts";
import type { Table } from "../state/table.ts";
import type { Tuple } from "../tuple.ts";
import type { OpenWindows, WindowEntry } from "./open-windows.ts";
import type { Scheduled } from "./schedule.ts";
import { addSeconds, toDuration, toEventTime, toMicros, toSeconds } from "./seconds.ts";
import { Timers } from "./timers.ts";
import { openWindowsFor } from "./window-kinds.ts";

const NO_TIME = Number.NEGATIVE_INFINITY;
/**
 * At the end of input, timers may set further timers for this many rounds. Without a limit, a timer that always sets
 * another would keep the run from ending.
 */
const FINAL_ROUNDS = 100;

/** Calls the hook of one timer or window. It must have run before the next one is asked for. */
export type Firing = () => unknown;

/** Keeps a bolt's timers and its watermark, and fires timers and closes windows in order of time. */
export class TimerService {
  readonly #bolt: BoltHooks;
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

  constructor(bolt: BoltHooks, store: StateStore, wallTime: () => number) {
    this.#bolt = bolt;
    this.#store = store;
    this.#wallTime = wallTime;
    this.#metadata = store.ownTable("M");
    this.#timers = new Timers(store.ownTable("T"), wallTime, (key, time) => bolt.onTimer?.(key, time));
    this.#earlyResults = new Timers(store.ownTable("E"), wallTime, (key) => this.#windows?.giveEarlyResults(key));
  }

  /** Reads the bolt's settings, which `prepare` may have made. */
  start(): void {
    this.#lateness();
    if (hasWindows(this.#bolt)) {
      const tables = { windows: this.#store.ownTable<WindowEntry>("W"), metadata: this.#metadata };
      this.#windows = openWindowsFor(this.#bolt, tables, this.#earlyResults);
    }
  }

  setTimer(key: Key, options: TimerOptions): void {
    const { at, after } = options ?? {};
    if (!this.#bolt.onTimer) throw new TypeError("A bolt that sets timers must define onTimer(key, time).");
    if ((at === undefined) === (after === undefined)) throw new TypeError("setTimer takes either { at } or { after }.");
    const time = at === undefined ? addSeconds(this.#now(), toSeconds(after, "after")) : toSeconds(at, "at");
    if (time === NO_TIME) throw new RangeError("There is no event time yet for { after } to count from. Use { at }.");
    this.#timers.set(key, time);
  }

  cancelTimer(key: Key): void {
    this.#timers.cancel(key);
  }

  /** Reads the event time of a tuple that is about to be processed. */
  observe(tuple: Tuple<unknown>): void {
    this.#current = toEventTime(this.#bolt.eventTime?.(tuple));
    this.#highest = Math.max(this.#highest, this.#current);
  }

  /** Reads the event times of a batch. The batch as a whole has the highest of them. */
  observeAll(batch: Iterable<Tuple<unknown>>): void {
    for (const tuple of batch) this.observe(tuple);
    this.#current = this.#highest;
  }

  addToWindows(tuple: Tuple<unknown>): unknown {
    return this.#windows?.add(tuple, this.#now(), this.#watermark);
  }

  /** Returns the keys `timer_in` and `event_time` for the `sync` that ends a request. */
  endRequest(): { timer_in?: number; event_time?: number } {
    const due = earliest(this.#onClock("wall"))?.time;
    const highest = this.#highest;
    this.#highest = NO_TIME;
    this.#current = undefined;
    return {
      ...(due !== undefined && { timer_in: Math.max(0, due - this.#wallTime()) }),
      ...(highest !== NO_TIME && { event_time: addSeconds(highest, -this.#lateness()) }),
    };
  }

  fireByWallClock(): Iterable<Firing> {
    return this.#fire("wall", this.#wallTime());
  }

  fireByWatermark(time: number): Iterable<Firing> {
    if (this.#bolt.eventTime && time > this.#watermark) this.#metadata.set("watermark", time);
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

  #lateness(): number {
    return toDuration(this.#bolt.lateness ?? 0, "lateness");
  }

  /** On event time, a hook that has no tuple or timer, such as a tick, is at the watermark. */
  #now(): number {
    return this.#bolt.eventTime ? (this.#current ?? this.#watermark) : this.#wallTime();
  }

  /**
   * Lists what runs on one clock, in the order in which things that are due at the same time fire. Windows close before
   * timers, so a timer at a window's end follows all its results.
   */
  #onClock(clock: "event" | "wall"): Scheduled[] {
    const scheduled: Scheduled[] = this.#windows?.clock === clock ? [this.#windows] : [];
    if (clock === (this.#bolt.eventTime ? "event" : "wall")) scheduled.push(this.#timers);
    if (clock === "wall") scheduled.push(this.#earlyResults);
    return scheduled;
  }

  /** Each round moves event time to the last timer or window end that exists when the round begins. */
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

  /** Fires what is due at or before `limit`, earliest first, including the timers that are set meanwhile. */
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
