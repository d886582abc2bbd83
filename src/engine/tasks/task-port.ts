import type { Emit, TaskEvents } from "../../model/task.ts";
import { callEvent, eventsTo } from "../../model/task-events.ts";

/**
 * Decides where the events of one process go, by replacing the methods of `events`. This works because the caller looks
 * a method up each time that it reports an event.
 */
export class TaskPort {
  readonly events = eventsTo(() => {});
  private buffered: [keyof TaskEvents, unknown[]][] | undefined;

  get isBuffering(): boolean {
    return this.buffered !== undefined;
  }

  /** Passes all events on, beginning with those that were buffered. */
  connect(handlers: TaskEvents): void {
    const buffered = this.buffered ?? [];
    this.buffered = undefined;
    Object.assign(this.events, handlers);
    for (const [name, values] of buffered) callEvent(this.events, name, values);
  }

  /** Keeps the events until `connect`. `answerEmit` gives the receiving tasks to an emit that asks for them. */
  buffer(onEvent: (name: keyof TaskEvents, values: unknown[]) => void, answerEmit?: TaskEvents["emit"]): void {
    const buffered: [keyof TaskEvents, unknown[]][] = [];
    const keep = (name: keyof TaskEvents, values: unknown[]) => {
      buffered.push([name, values]);
      onEvent(name, values);
    };
    const emit = (event: Emit) => {
      keep("emit", [event]);
      return event.needTaskIds ? answerEmit?.(event) : undefined;
    };
    this.buffered = buffered;
    Object.assign(this.events, eventsTo(keep), { emit });
  }

  /** Drops all events. `onEnded` is called when the process has ended, which it may have already. */
  disconnect(onEnded: () => void): void {
    this.connect(eventsTo((name) => name === "ended" && onEnded()));
  }
}
