import type { TaskEvents } from "./task.ts";

const EVENTS = ["ready", "emit", "ack", "fail", "answered", "state", "progress", "alive", "waiting", "ended"] as const;

/** Events that all go to one function. */
export function eventsTo(listener: (name: keyof TaskEvents, values: unknown[]) => void): TaskEvents {
  const entries = EVENTS.map((name) => [name, (...values: unknown[]) => void listener(name, values)]);
  return Object.fromEntries(entries);
}

/** Calls the event that a listener of `eventsTo` was told of. */
export function callEvent(events: TaskEvents, name: keyof TaskEvents, values: unknown[]): void {
  (events[name] as (...values: unknown[]) => void)(...values);
}
