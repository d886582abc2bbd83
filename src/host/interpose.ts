import type { Request, Task, TaskEvents } from "../model/task.ts";
import { callEvent, eventsTo } from "../model/task-events.ts";

/**
 * Returns event handlers that call `overrides` where it has a handler, and `events` otherwise. A handler of `events` is
 * looked up at each call, because the engine replaces those handlers when it reloads a component.
 */
export function overriding(events: TaskEvents, overrides: Partial<TaskEvents>): TaskEvents {
  const passedOn = eventsTo((name, values) => callEvent(events, name, values));
  return { ...passedOn, emit: (emit) => events.emit(emit), ...overrides };
}

/** Wraps `task`, so that `before` is called with each request before the task gets it. */
export function observingRequests(task: Task, before: (request: Request) => void): Task {
  return {
    get pid() {
      return task.pid;
    },
    get quietMs() {
      return task.quietMs;
    },
    send(request) {
      before(request);
      task.send(request);
    },
    throttle: (on) => task.throttle(on),
    interrupt: () => task.interrupt(),
    kill: (cause) => task.kill(cause),
    close: () => task.close(),
  };
}
