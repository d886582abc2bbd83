// Chooses the class for a bolt's windows. The classes for count windows and sessions are here too.
import type { WindowHooks } from "../hooks.ts";
import type { Tuple } from "../tuple.ts";
import {
  type EntryKey,
  LATE,
  type OpenWindow,
  OpenWindows,
  returned,
  type WindowEntry,
  type WindowTables,
} from "./open-windows.ts";
import { Schedule } from "./schedule.ts";
import { exactUnit, fromMicros, toMicros } from "./seconds.ts";
import { SlicedWindows } from "./sliced-windows.ts";
import { TimeWindows } from "./time-windows.ts";
import type { Timers } from "./timers.ts";

/** Checks the bolt's settings and hooks, and returns the windows of the kind that it asks for. */
export function openWindowsFor(bolt: WindowHooks, tables: WindowTables, earlyResults: Timers): OpenWindows {
  const { window, eventTime, merge, lateStream, context } = bolt;
  const name = `"${context.componentid}"`;
  if (lateStream !== undefined && !context["stream->outputfields"]?.[lateStream]) {
    throw new TypeError(`${name} has the lateStream "${lateStream}". Declare that stream in its outputs.`);
  }
  if (window?.by === undefined) throw new TypeError(`${name} must set window to a Tumbling, Sliding or Session.`);
  const missing = (["start", "fold", "result"] as const).filter((hook) => typeof bolt[hook] !== "function");
  if (missing.length > 0) throw new TypeError(`${name} must define ${missing.join(" and ")} for its windows.`);
  if (window.by === "gap" && eventTime && !merge) {
    throw new TypeError(`${name} must define merge(earlier, later), since a tuple can join two sessions.`);
  }
  const isSliced = merge !== undefined && window.length > window.every;
  const Kind = { time: isSliced ? SlicedWindows : TimeWindows, count: CountWindows, gap: SessionWindows }[window.by];
  return new Kind(bolt, tables, earlyResults);
}

/** Windows of a fixed number of tuples. */
class CountWindows extends OpenWindows {
  add(tuple: Tuple<unknown>): unknown {
    const entryKey = [this.keyOf(tuple)];
    const entry = this.table.get(entryKey) ?? this.addEntry(entryKey, []);
    if (entry.seen % this.shape.every === 0 && entry.panes.push(this.openWindow(entry.seen)) === 1) {
      this.ends.update(entryKey);
    }
    for (const window of entry.panes) this.fold(entryKey, window, tuple);
    if (++entry.seen === entry.panes[0]?.end) return this.closeFirst(entryKey);
    if (!this.isNeeded(entry)) this.table.delete(entryKey);
    return undefined;
  }

  /**
   * Returns false if the key's entry can be deleted, which is when the key has no open window and its next tuple starts
   * one. Without this deletion, the state would keep an entry for every key that it has ever seen.
   */
  protected override isNeeded(entry: WindowEntry): boolean {
    return entry.panes.length > 0 || entry.seen % this.shape.every !== 0;
  }
}

/** Windows that end when their key has had no tuple for the length of the gap. */
class SessionWindows extends OpenWindows {
  /** Orders the entries by the start of their first session. It is built when it is first needed. */
  #starts: Schedule<WindowEntry> | undefined;

  add(tuple: Tuple<unknown>, time: number, watermark: number): unknown {
    const start = toMicros(time);
    if (start < toMicros(watermark)) return LATE;
    const key = this.keyOf(tuple);
    try {
      return this.#addAt(start, [key], tuple);
    } catch (error) {
      this.noteFailure(tuple, key, `session at ${fromMicros(start)}`, start);
      throw error;
    }
  }

  override outputWatermark(watermark: number): number {
    this.#starts ??= new Schedule(this.table, (entry) => this.firstOpen(entry)?.start ?? Number.POSITIVE_INFINITY);
    const start = this.#starts.earliest()?.time;
    return start === undefined ? watermark : Math.min(watermark, fromMicros(start));
  }

  protected override closeFirst(entryKey: EntryKey): unknown {
    try {
      return super.closeFirst(entryKey);
    } finally {
      if (this.table.has(entryKey)) this.#starts?.update(entryKey);
    }
  }

  #addAt(time: number, entryKey: EntryKey, tuple: Tuple<unknown>): void {
    const sessions = (this.table.get(entryKey) ?? this.addEntry(entryKey, [])).panes;
    // If the wall clock was set back, the tuple joins the last session. A tuple then never connects two sessions, so a
    // bolt on the wall clock need not define `merge`.
    const start = this.clock === "wall" ? Math.max(time, sessions.at(-1)?.start ?? time) : time;
    const firstStart = sessions[0]?.start;
    const unit = exactUnit(start);
    const end = Math.round((start + this.shape.length) / unit) * unit;
    const index = countEndedBy(sessions, start);
    if (index === sessions.length || sessions[index].start >= end)
      sessions.splice(index, 0, this.openWindow(start, end));
    const [session, next] = [sessions[index], sessions[index + 1]];
    session.start = Math.min(session.start, start);
    session.end = Math.max(session.end, end);
    if (sessions[0].start !== firstStart) this.#starts?.update(entryKey);
    if (next !== undefined && next.start < session.end) {
      session.accumulator = returned(this.bolt.merge?.(session.accumulator, next.accumulator), "merge");
      session.end = next.end;
      sessions.splice(index + 1, 1);
    }
    this.fold(entryKey, session, tuple);
    if (index === 0) this.ends.update(entryKey);
  }
}

/** Counts the sessions that end at or before a time, by binary search. */
function countEndedBy(sessions: readonly OpenWindow[], time: number): number {
  let low = 0;
  for (let high = sessions.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (sessions[middle].end <= time) low = middle + 1;
    else high = middle;
  }
  return low;
}
