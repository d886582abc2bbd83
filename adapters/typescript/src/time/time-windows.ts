import type { Key } from "../state/keys.ts";
import type { Tuple } from "../tuple.ts";
import { LATE, OpenWindows } from "./open-windows.ts";
import { exactUnit, fromMicros, toMicros } from "./seconds.ts";

/** Windows of a fixed length of time. The window with the number n starts at n * every. */
export class TimeWindows extends OpenWindows {
  add(tuple: Tuple<unknown>, time: number, watermark: number): unknown {
    const { every } = this.shape;
    const unit = exactUnit(toMicros(time));
    const position = Math.round(time * (1e6 / unit));
    // If `every` is longer than `length`, no window may hold the tuple. Then `last` is below `first`.
    const first = this.#firstEndingAfter(position, unit);
    const last = Math.floor(position / (every / unit));
    if (first <= last && this.#endOf(first, unit) <= toMicros(watermark)) return LATE;
    const key = this.keyOf(tuple);
    try {
      return this.foldInto(key, first, last, position * unit, tuple);
    } catch (error) {
      const bounds = `from ${fromMicros(first * every)} to ${fromMicros(this.#endOf(last, unit))}`;
      this.noteFailure(tuple, key, `${first === last ? "window" : "windows"} ${bounds}`, first * every);
      throw error;
    }
  }

  override outputWatermark(watermark: number): number {
    const { every } = this.shape;
    const unit = exactUnit(toMicros(watermark));
    return fromMicros(this.#firstEndingAfter(Math.round(watermark * (1e6 / unit)), unit) * every);
  }

  /** Folds a tuple, whose time is `micros`, into the windows with the numbers `first` to `last`. */
  protected foldInto(key: Key, first: number, last: number, micros: number, tuple: Tuple<unknown>): void {
    const unit = exactUnit(micros);
    for (let number = first; number <= last; number++) {
      const start = number * (this.shape.every / unit) * unit;
      const entryKey = [key, start];
      const entry =
        this.table.get(entryKey) ?? this.addEntry(entryKey, [this.openWindow(start, this.#endOf(number, unit))]);
      this.fold(entryKey, entry.panes[0], tuple);
    }
  }

  /**
   * Returns the number of the earliest window that ends after `position`, which is a time counted in steps of `unit`
   * microseconds.
   */
  #firstEndingAfter(position: number, unit: number): number {
    return Math.floor((position - this.shape.length / unit) / (this.shape.every / unit)) + 1;
  }

  #endOf(number: number, unit: number): number {
    return (number * (this.shape.every / unit) + this.shape.length / unit) * unit;
  }
}
