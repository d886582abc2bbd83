import type { WindowHooks, WindowShape } from "../hooks.ts";
import { checkedKey, type Key } from "../state/keys.ts";
import type { Table } from "../state/table.ts";
import { isThenable } from "../traceback.ts";
import type { Tuple } from "../tuple.ts";
import { type Clock, SavedShape, shapeText } from "./saved-shape.ts";
import { Schedule, type Scheduled } from "./schedule.ts";
import { fromMicros, toDuration } from "./seconds.ts";
import type { Timers } from "./timers.ts";

/** The bounds are in microseconds or tuple numbers. The names of the fields are stored. */
export interface OpenWindow {
  start: number;
  end: number;
  accumulator: unknown;
  /** Whether it has changed since its last early result. */
  changed: boolean;
}

/**
 * A time window has an entry of its own, under `[key, start]`. The sessions or count windows of a key depend on each
 * other, so they share one entry, under `[key]`. The names of the fields are stored.
 */
export interface WindowEntry {
  /** The shape of the windows, as `shapeText` writes it. */
  readonly shape: string;
  /** For count windows, the number of the key's next tuple. */
  seen: number;
  /** The open windows, earliest first. */
  readonly panes: OpenWindow[];
}

export type EntryKey = readonly Key[];

export interface WindowTables {
  readonly windows: Table<WindowEntry>;
  readonly metadata: Table<unknown>;
}

/**
 * Folds a window bolt's tuples into its open windows, and closes those windows. A subclass decides which windows a
 * tuple belongs to.
 */
export abstract class OpenWindows implements Scheduled {
  readonly clock: Clock;
  protected readonly bolt: WindowHooks;
  protected readonly shape: WindowShape;
  protected readonly table: Table<WindowEntry>;
  /** Orders the entries by the end of their first window. */
  protected readonly ends: Schedule<WindowEntry>;
  readonly #shapeText: string;
  readonly #savedShape: SavedShape;
  readonly #early: number | undefined;
  readonly #earlyResults: Timers;

  constructor(bolt: WindowHooks, { windows, metadata }: WindowTables, earlyResults: Timers) {
    this.bolt = bolt;
    this.shape = bolt.window;
    this.clock = this.shape.by === "count" ? undefined : bolt.eventTime ? "event" : "wall";
    this.table = windows;
    this.#shapeText = shapeText(this.shape);
    this.#savedShape = new SavedShape(metadata, windows, this.shape, this.clock);
    this.#early = bolt.early === undefined ? undefined : toDuration(bolt.early, "early");
    this.#earlyResults = earlyResults;
    this.ends = new Schedule(windows, ({ panes }) => panes[0]?.end ?? Number.POSITIVE_INFINITY);
  }

  /** The times are in seconds. If the tuple fills a count window, it returns what the hook `result` returned. */
  abstract add(tuple: Tuple<unknown>, time: number, watermark: number): unknown;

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
    for (const window of this.table.get(entryKey)?.panes ?? []) {
      if (!window.changed) continue;
      window.changed = false;
      await this.#giveResult(entryKey as EntryKey, window, false);
    }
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

  protected openWindow(start: number, end = start + this.shape.length): OpenWindow {
    this.#savedShape.record();
    return { start, end, accumulator: this.bolt.start(), changed: false };
  }

  protected fold(entryKey: EntryKey, window: OpenWindow, tuple: Tuple<unknown>): void {
    window.accumulator = returned(this.bolt.fold(window.accumulator, tuple), "fold");
    if (this.#early === undefined || window.changed) return;
    window.changed = true;
    this.#earlyResults.setUnlessPending(entryKey, this.#early);
  }

  /** Closes the first window of an entry, and returns what the hook `result` returned. */
  protected closeFirst(entryKey: EntryKey): unknown {
    const entry = this.table.get(entryKey) as WindowEntry;
    const window = entry.panes.shift() as OpenWindow;
    if (entry.panes.length === 0) this.#earlyResults.cancel(entryKey);
    if (this.isNeeded(entry)) this.ends.update(entryKey);
    else this.table.delete(entryKey);
    return this.#giveResult(entryKey, window, true);
  }

  /** Whether the entry must stay in the state. */
  protected isNeeded(entry: WindowEntry): boolean {
    return entry.panes.length > 0;
  }

  protected rejectLate(tuple: Tuple<unknown>, time: number, watermark: number): void {
    const stream = this.bolt.lateStream;
    if (stream === undefined) {
      const advice = "Raise the bolt's lateness, or name a stream for late tuples in lateStream (late_stream).";
      throw new RangeError(`The tuple is late: its time is ${time}, and the watermark is ${watermark}. ${advice}`);
    }
    this.bolt.emit(tuple.values, { stream });
  }

  #giveResult([key]: EntryKey, { start, end, accumulator }: OpenWindow, final: boolean): unknown {
    const bounds = this.shape.by === "count" ? { start, end } : { start: fromMicros(start), end: fromMicros(end) };
    return this.bolt.result({ key, ...bounds, final }, accumulator);
  }
}

/** Checks what `fold` or `merge` returned. A missing `return` would lose all that the window has gathered. */
export function returned(accumulator: unknown, hook: string): unknown {
  if (accumulator !== undefined && !isThenable(accumulator)) return accumulator;
  throw new TypeError(`${hook}() must return the accumulator, and cannot be async.`);
}
