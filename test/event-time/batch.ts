// What the window bolts of these tests must give, computed from all of the input at once.
import { lines } from "../support/components.ts";

export const ascending = (numbers: number[]) => numbers.toSorted((a, b) => a - b);

/** Events as the lines of a file. An event's `written` is its time in the form that the file has, if that is no plain number. */
export const jsonl = (events) =>
  lines(events.map(({ key, time, written, ids }) => JSON.stringify({ key, time: written ?? time, ids })));

export function batchWindows(events, { kind = "tumbling", sizes = [60], stamp = "start" } = {}) {
  const windows = kind === "session" ? sessions(events, sizes[0]) : timeWindows(events, sizes[0], sizes.at(-1));
  return windows.map((window) => ({ ...window, time: window[stamp] }));
}

/** Results as lines of text, in an order that does not depend on the order of arrival. */
export function described(results): string[] {
  return results.map(({ key, start, end, ids }) => `${key} ${start} ${end}: ${ascending(ids)}`).sort();
}

function timeWindows(events, length, every) {
  const windows = new Map();
  for (const { key, time, ids } of events) {
    for (let start = Math.floor(time / every) * every; start + length > time; start -= every) {
      const name = `${key} ${start}`;
      if (!windows.has(name)) windows.set(name, { key, start, end: start + length, ids: [] });
      windows.get(name).ids.push(...ids);
    }
  }
  return [...windows.values()];
}

function sessions(events, gap) {
  const all = [];
  const latest = new Map();
  for (const { key, time, ids } of events.toSorted((a, b) => a.time - b.time)) {
    if (!latest.has(key) || time >= latest.get(key).end) {
      latest.set(key, { key, start: time, ids: [] });
      all.push(latest.get(key));
    }
    latest.get(key).end = time + gap;
    latest.get(key).ids.push(...ids);
  }
  return all;
}
