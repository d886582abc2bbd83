import type { Ending, Task, TaskEvents } from "../../model/task.ts";

const EVENTS = ["ready", "emit", "ack", "fail", "answered", "state", "progress", "alive", "waiting", "ended"] as const;

/** An object of events that all go to one function. */
export function eventsTo(listener: (name: keyof TaskEvents, values: unknown[]) => void): TaskEvents {
  const entries = EVENTS.map((name) => [name, (...values: unknown[]) => void listener(name, values)]);
  return Object.fromEntries(entries);
}

/** A new process for a task that still has its old one. What it says is kept until it takes over. */
export class Understudy {
  readonly task: Task;
  /** The object that the task calls, whose methods are replaced when it takes over or is let go. */
  readonly port: TaskEvents;
  ready = false;
  ending: Ending | undefined;
  private readonly said: [keyof TaskEvents, unknown[]][] = [];

  constructor(start: (events: TaskEvents) => Task, onChange: () => void) {
    this.port = eventsTo((name, values) => {
      this.said.push([name, values]);
      if (name === "ready") this.ready = true;
      if (name === "ended") this.ending = values[0] as Ending;
      onChange();
    });
    this.task = start(this.port);
  }

  takeOver(events: TaskEvents): void {
    Object.assign(this.port, events);
    for (const [name, values] of this.said) (events[name] as (...values: unknown[]) => void)(...values);
  }
}
