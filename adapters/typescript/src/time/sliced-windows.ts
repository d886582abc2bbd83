import type { WindowHooks } from "../hooks.ts";
import type { Key } from "../state/keys.ts";
import type { Table } from "../state/table.ts";
import type { Tuple } from "../tuple.ts";
import { type EntryKey, type OpenWindow, returned, type Slice, type WindowTables } from "./open-windows.ts";
import { exactUnit, fromMicros } from "./seconds.ts";
import { TimeWindows } from "./time-windows.ts";
import type { Timers } from "./timers.ts";

/** Under this key, the metadata table stores the id for the next new slice. */
const NEXT_ID = "next slice";

/**
 * Sliding time windows of a bolt that has `merge`. A tuple is folded only once, into a slice, which is the accumulator
 * for a span of time in which no window starts or ends. A window's result is its slices merged.
 *
 * A new slice is listed only in its first window. When a window closes, it passes its slices on to the next window. A
 * window that was saved before the bolt had `merge` keeps its own accumulator, and the slices are merged into that.
 */
export class SlicedWindows extends TimeWindows {
  readonly #slices: Table<Slice>;
  readonly #metadata: Table<unknown>;
  readonly #sliceLength = greatestCommonDivisor(this.shape.length, this.shape.every);

  constructor(bolt: WindowHooks, tables: WindowTables, earlyResults: Timers) {
    super(bolt, tables, earlyResults);
    this.#slices = tables.slices;
    this.#metadata = tables.metadata;
  }

  override latest(): number {
    let last = Number.NEGATIVE_INFINITY;
    for (const id of this.#slices.keys()) last = Math.max(last, this.#peek(id as number).lastWindow);
    return Math.max(super.latest(), fromMicros(last * this.shape.every + this.shape.length));
  }

  protected override foldInto(key: Key, first: number, last: number, micros: number, tuple: Tuple<unknown>): void {
    const unit = exactUnit(micros);
    const start = Math.floor(Math.round(micros / unit) / (this.#sliceLength / unit)) * this.#sliceLength;
    const window = this.#window(key, first);
    window.ownSlices ??= new Map();
    const id = window.ownSlices.get(start) ?? this.#addSlice(window.ownSlices, start, last);
    const slice = this.#slices.get(id) as Slice;
    slice.accumulator = returned(this.bolt.fold(slice.accumulator, tuple), "fold");
    if (!this.hasEarlyResults || slice.changed) return;
    // Every window that contains the slice must give an early result. So add the slice to the later windows now, and
    // not only when the window before them closes.
    slice.changed = true;
    for (let number = first; number <= last; number++) {
      const each = this.#window(key, number);
      if (number > first) share(each, [id]);
      this.markChanged([key, each.start], each);
    }
  }

  protected override accumulatorOf(key: Key, window: OpenWindow, final: boolean): unknown {
    const ids = [...(window.earlierSlices ?? []), ...(window.ownSlices?.values() ?? [])];
    const slices = ids.map((id) => this.#peek(id)).sort((a, b) => a.start - b.start);
    if (final) this.#passOn(key, window, ids);
    else for (const id of ids) if (this.#peek(id).changed) (this.#slices.get(id) as Slice).changed = false;
    // Merge copies, because the bolt's `merge` and `result` may change their arguments.
    let merged = this.#slices.copy(window.accumulator);
    for (const { accumulator } of slices) {
      const later = this.#slices.copy(accumulator);
      merged = merged === undefined ? later : returned(this.bolt.merge?.(merged, later), "merge");
    }
    return merged;
  }

  /** Gives a closing window's slices to the next window, and deletes the slices that no later window contains. */
  #passOn(key: Key, window: OpenWindow, ids: readonly number[]): void {
    const next = Math.round(window.start / this.shape.every) + 1;
    const needed: number[] = [];
    for (const id of ids) {
      if (this.#peek(id).lastWindow >= next) needed.push(id);
      else this.#slices.delete(id);
    }
    if (needed.length > 0) share(this.#window(key, next), needed);
  }

  /** Returns the key's window that starts at `number * every`, and opens it if necessary. */
  #window(key: Key, number: number): OpenWindow {
    const start = number * this.shape.every;
    const entryKey: EntryKey = [key, start];
    return (this.table.get(entryKey) ?? this.addEntry(entryKey, [this.emptyWindow(start)])).panes[0];
  }

  #addSlice(ownSlices: Map<number, number>, start: number, lastWindow: number): number {
    const id = (this.#metadata.peek(NEXT_ID) as number | undefined) ?? 0;
    this.#metadata.set(NEXT_ID, id + 1);
    this.#slices.set(id, { start, lastWindow, accumulator: this.bolt.start(), changed: false });
    ownSlices.set(start, id);
    return id;
  }

  #peek(id: number): Slice {
    return this.#slices.peek(id) as Slice;
  }
}

/** Adds slices of earlier windows to a window, unless it already has them. */
function share(window: OpenWindow, ids: number[]): void {
  if (window.earlierSlices === undefined) window.earlierSlices = new Set(ids);
  else for (const id of ids) window.earlierSlices.add(id);
}

function greatestCommonDivisor(a: number, b: number): number {
  return b === 0 ? a : greatestCommonDivisor(b, a % b);
}
