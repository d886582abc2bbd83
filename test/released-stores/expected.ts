// What one uninterrupted run over the whole input gives, worked out here by brute force.
import { range } from "../support/components.ts";
import { EVENTS, type Event, LATE_EVENT, ORDERS, orderLine, REMINDERS } from "./inputs.ts";

const ALL_EVENTS = [...EVENTS.before, ...EVENTS.after];
const TIMELY_EVENTS = ALL_EVENTS.filter((event) => event !== LATE_EVENT);
const KEYS = [...new Set(ALL_EVENTS.map(({ key }) => key))];
const BYTES = '{"$polybolt":["bytes","AP8="]}';

export const LAST_NUMBER = 7;

/** The lines of results.jsonl, in no order. `soon` is the reminder whose time depends on when the store was written. */
export function expectedResults(samples: { keys: number; values: number }, soon: { key: string; at: number }) {
  const entries = [...ORDERS.before, ...ORDERS.after, ...range(LAST_NUMBER).map((n) => [n + 1, BYTES] as const)];
  const total = entries.reduce((sum, [amount]) => sum + amount, 0);
  const reminders = new Map([soon, ...REMINDERS.before, ...REMINDERS.after].map(({ key, at }) => [key, at]));
  const rows = [
    ...range(samples.keys).map((index) => ({ sample_key: index, total })),
    ...range(samples.values).map((index) => ({ sample_value: index, is: "intact" })),
    ...[...reminders].filter(([, at]) => at !== null).map(([reminder, at]) => ({ reminder, at })),
    ...ALL_EVENTS.map(({ key, id, time }) => ({ deadline: [key, id], at: time + 30.5 })),
    // Each of the three event-time window bolts turns it away.
    ...range(3).map(() => ({ late: LATE_EVENT.id, key: LATE_EVENT.key, time: LATE_EVENT.time })),
    ...KEYS.flatMap(windowsOf),
  ];
  return [...entries.map((entry) => orderLine(entry).trim()), ...rows.map((row) => JSON.stringify(row))];
}

function windowsOf(key: string): object[] {
  const all = ALL_EVENTS.filter((event) => event.key === key);
  const timely = TIMELY_EVENTS.filter((event) => event.key === key).sort((a, b) => a.time - b.time);
  const row = (window: string, events: Event[]) => ({
    window,
    key,
    ids: events.map(({ id }) => id).sort((a, b) => a - b),
  });
  const between = (window: string, start: number, end: number) => {
    const events = timely.filter(({ time }) => start <= time && time < end);
    return events.length > 0 ? [{ ...row(window, events), start, end }] : [];
  };
  const byTime = (window: string, length: number) =>
    range(20)
      .map((step) => 1_599_999_980 + 10 * step)
      .flatMap((start) => between(window, start, start + length));
  const byCount = (window: string, length: number, every: number) =>
    range(Math.ceil(all.length / every)).map((step) => row(window, all.slice(step * every, step * every + length)));
  const firsts = timely.filter(({ time }, at) => at === 0 || time - timely[at - 1].time >= 10);
  const lasts = timely.filter(({ time }, at) => at === timely.length - 1 || timely[at + 1].time - time >= 10);
  return [
    ...byTime("tumbling", 10),
    ...byTime("sliding", 20),
    ...firsts.flatMap(({ time }, at) => between("session", time, lasts[at].time + 10)),
    ...byCount("tumbling-count", 3, 3),
    ...byCount("sliding-count", 4, 2),
    row("wall-clock", all),
  ];
}
