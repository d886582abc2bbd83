import type { Request, Task, TaskEvents } from "../model/task.ts";
import { callEvent, eventsTo } from "../model/task-events.ts";

/** `events` with some replaced. The others are looked up at each call, because the engine swaps them in a reload. */
export function overriding(events: TaskEvents, overrides: Partial<TaskEvents>): TaskEvents {
  const passedOn = eventsTo((name, values) => callEvent(events, name, values));
  return { ...passedOn, emit: (emit) => events.emit(emit), ...overrides };
}

/** A task that shows each request to `before` first. */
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
