import type { TaskEvents } from "./task.ts";

const EVENTS = ["ready", "emit", "ack", "fail", "answered", "state", "progress", "alive", "waiting", "ended"] as const;

/** Returns a `TaskEvents` whose methods all call `listener` with the event's name and arguments. */
export function eventsTo(listener: (name: keyof TaskEvents, values: unknown[]) => void): TaskEvents {
  const entries = EVENTS.map((name) => [name, (...values: unknown[]) => void listener(name, values)]);
  return Object.fromEntries(entries);
}

/**
 * Calls the method `name` of `events` with these arguments. Use it to pass on an event that a listener of `eventsTo`
 * got.
 */
export function callEvent(events: TaskEvents, name: keyof TaskEvents, values: unknown[]): void {
  (events[name] as (...values: unknown[]) => void)(...values);
}
