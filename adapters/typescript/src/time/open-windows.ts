import { inspect } from "node:util";
import type { WindowHooks, WindowShape } from "../hooks.ts";
import { checkedKey, type Key } from "../state/keys.ts";
import type { Table } from "../state/table.ts";
import { isThenable } from "../traceback.ts";
import type { Tuple } from "../tuple.ts";
import { type Clock, SavedShape, shapeText } from "./saved-shape.ts";
import { Schedule, type Scheduled } from "./schedule.ts";
import { fromMicros, toDuration } from "./seconds.ts";
import type { Timers } from "./timers.ts";

/**
 * A window that has not closed yet. `start` and `end` are in microseconds, or in tuple numbers for count windows. Do
 * not rename the fields, because saved state holds their names.
 */
export interface OpenWindow {
  start: number;
  end: number;
  accumulator: unknown;
  /** Whether the window has changed since its last early result. */
  changed: boolean;
  /** The ids of the slices for which this is the earliest window that contains them, by the slice's start. */
  ownSlices?: Map<number, number>;
  /** The ids of the slices that this window shares with earlier windows. */
  earlierSlices?: Set<number>;
}

/**
 * The accumulator for a span of time whose tuples all belong to the same sliding windows. Do not rename the fields,
 * because saved state holds their names.
 */
export interface Slice {
  readonly start: number;
  /** The number of the last window that contains this slice. Window number n starts at n * `every`. */
  readonly lastWindow: number;
  accumulator: unknown;
  /** Whether all windows that contain this slice are marked as changed, and so will give an early result. */
  changed: boolean;
}

/**
 * One entry of the table of open windows. A time window has an entry of its own, under `[key, start]`. The sessions or
 * count windows of a key depend on each other, so they share one entry, under `[key]`. Do not rename the fields,
 * because saved state holds their names.
 */
export interface WindowEntry {
  /** The kind and size of the windows, as `shapeText` writes it. */
  readonly shape: string;
  /** For count windows, the number of the key's next tuple. */
  seen: number;
  /** The open windows, earliest first. */
  readonly panes: OpenWindow[];
}

/** `add` returns this for a tuple that is late. */
export const LATE = Symbol("late");

export type EntryKey = readonly Key[];

export interface WindowTables {
  readonly windows: Table<WindowEntry>;
  readonly slices: Table<Slice>;
  readonly metadata: Table<unknown>;
}

/**
 * Folds a window bolt's tuples into its open windows, and closes those windows. A subclass decides which windows a
 * tuple belongs to.
 */
export abstract class OpenWindows implements Scheduled {
  readonly clock: Clock;
  /**
   * The last tuple for which `start`, `fold` or `merge` threw, and a sentence that says which windows will lack that
   * tuple.
   */
  lastFailure: { readonly tuple: Tuple<unknown>; readonly explanation: string } | undefined;
  protected readonly bolt: WindowHooks;
  protected readonly shape: WindowShape;
  protected readonly table: Table<WindowEntry>;
  /** Orders the entries by the end of their first window. */
  protected readonly ends: Schedule<WindowEntry>;
  readonly #shapeText: string;
  readonly #savedShape: SavedShape;
  readonly #early: number | undefined;
  readonly #earlyResults: Timers;
  /**
   * Counts the closed windows that are still at the front of an entry's list. They are removed together, because
   * removing them one by one from a long list would take quadratic time.
   */
  readonly #closed = new Map<WindowEntry, number>();

  constructor(bolt: WindowHooks, { windows, metadata }: WindowTables, earlyResults: Timers) {
    this.bolt = bolt;
    this.shape = bolt.window;
    this.clock = this.shape.by === "count" ? undefined : bolt.eventTime ? "event" : "wall";
    this.table = windows;
    this.#shapeText = shapeText(this.shape);
    this.#savedShape = new SavedShape(metadata, windows, this.shape, this.clock);
    this.#early = bolt.early === undefined ? undefined : toDuration(bolt.early, "early");
    this.#earlyResults = earlyResults;
    this.ends = new Schedule(windows, (entry) => this.firstOpen(entry)?.end ?? Number.POSITIVE_INFINITY);
  }

  /**
   * Folds a tuple into the windows that it belongs to. `time` and `watermark` are in seconds. Returns `LATE` if the
   * tuple is late. If the tuple fills a count window, returns what the hook `result` returned.
   */
  abstract add(tuple: Tuple<unknown>, time: number, watermark: number): unknown;

  /**
   * Returns a time such that every later result is for a window that starts at or after it. `watermark` and the
   * returned time are in seconds.
   */
  outputWatermark(watermark: number): number {
    return watermark;
  }

  /**
   * Removes the closed windows that are still at the front of the entries' lists. Call this before a tuple is added,
   * and before the state is saved or restored.
   */
  dropClosed(): void {
    if (this.#closed.size === 0) return;
    for (const [{ panes }, count] of this.#closed) panes.splice(0, count);
    this.#closed.clear();
  }

  earliest(): number | undefined {
    const end = this.ends.earliest()?.time;
    return end === undefined || end === Number.POSITIVE_INFINITY ? undefined : fromMicros(end);
  }

  latest(): number {
    let last = Number.NEGATIVE_INFINITY;
    for (const key of this.table.keys()) last = Math.max(last, this.table.peek(key)?.panes.at(-1)?.end ?? last);
    return fromMicros(last);
  }

  fireEarliest(): unknown {
    return this.closeFirst(this.ends.earliest()?.key as EntryKey);
  }

  async giveEarlyResults(entryKey: Key): Promise<void> {
    this.dropClosed();
    for (const window of this.table.get(entryKey)?.panes ?? []) {
      if (!window.changed) continue;
      window.changed = false;
      await this.#giveResult(entryKey as EntryKey, window, false);
    }
  }

  protected firstOpen(entry: WindowEntry): OpenWindow | undefined {
    return entry.panes[this.#closed.get(entry) ?? 0];
  }

  protected keyOf(tuple: Tuple<unknown>): Key {
    return this.bolt.key ? checkedKey(this.bolt.key(tuple)) : null;
  }

  protected addEntry(entryKey: EntryKey, panes: OpenWindow[]): WindowEntry {
    const entry = { shape: this.#shapeText, seen: 0, panes };
    this.table.set(entryKey, entry);
    this.ends.update(entryKey);
    return entry;
  }

  protected openWindow(start: number, end?: number): OpenWindow {
    const window = this.emptyWindow(start, end);
    window.accumulator = this.bolt.start();
    return window;
  }

  /** Returns a new window that has no accumulator. */
  protected emptyWindow(start: number, end = start + this.shape.length): OpenWindow {
    this.#savedShape.record();
    return { start, end, accumulator: undefined, changed: false };
  }

  protected fold(entryKey: EntryKey, window: OpenWindow, tuple: Tuple<unknown>): void {
    window.accumulator = returned(this.bolt.fold(window.accumulator, tuple), "fold");
    this.markChanged(entryKey, window);
  }

  protected get hasEarlyResults(): boolean {
    return this.#early !== undefined;
  }

  protected markChanged(entryKey: EntryKey, window: OpenWindow): void {
    if (this.#early === undefined || window.changed) return;
    window.changed = true;
    this.#earlyResults.setUnlessPending(entryKey, this.#early);
  }

  /** Returns the accumulator to pass to the hook `result`. It is called once for each result. */
  protected accumulatorOf(_key: Key, window: OpenWindow, _final: boolean): unknown {
    return window.accumulator;
  }

  /** Closes the first window of an entry, and returns what the hook `result` returned. */
  protected closeFirst(entryKey: EntryKey): unknown {
    const entry = this.table.get(entryKey) as WindowEntry;
    const closed = (this.#closed.get(entry) ?? 0) + 1;
    const window = entry.panes[closed - 1];
    if (closed < entry.panes.length) {
      this.#closed.set(entry, closed);
    } else {
      this.#closed.delete(entry);
      entry.panes.length = 0;
    }
    if (entry.panes.length === 0) this.#earlyResults.cancel(entryKey);
    if (this.isNeeded(entry)) this.ends.update(entryKey);
    else this.table.delete(entryKey);
    return this.#giveResult(entryKey, window, true);
  }

  /** Whether the entry must stay in the state. */
  protected isNeeded(entry: WindowEntry): boolean {
    return entry.panes.length > 0;
  }

  /**
   * Records in `lastFailure` that a tuple could not be folded. `windows` is text that names the windows which will lack
   * the tuple, and `start` is where they start, in microseconds.
   */
  protected noteFailure(tuple: Tuple<unknown>, key: Key, windows: string, start: number): void {
    const date = new Date(start / 1000).toISOString().replace(".000Z", "Z");
    const name = typeof key === "string" ? JSON.stringify(key) : inspect(key, { breakLength: Infinity, compact: true });
    const explanation = `The ${windows} (${date}) of key ${name} will lack this tuple if it becomes a dead letter.`;
    this.lastFailure = { tuple, explanation };
  }

  #giveResult([key]: EntryKey, window: OpenWindow, final: boolean): unknown {
    const { start, end } = window;
    const bounds = this.shape.by === "count" ? { start, end } : { start: fromMicros(start), end: fromMicros(end) };
    return this.bolt.result({ key, ...bounds, final }, this.accumulatorOf(key, window, final));
  }
}

/**
 * Returns the accumulator that `fold` or `merge` returned, or throws if it is undefined or a promise. Without this
 * check, a hook that forgets its `return` would lose all that the window has gathered.
 */
export function returned(accumulator: unknown, hook: string): unknown {
  if (accumulator !== undefined && !isThenable(accumulator)) return accumulator;
  throw new TypeError(`${hook}() must return the accumulator, and cannot be async.`);
}
