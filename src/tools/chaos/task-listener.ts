import type { Request, Task, TaskEvents } from "../../model/task.ts";
import type { StartTask, TaskStart } from "../../model/task-start.ts";

/**
 * Observes one process of a task. Each method is called just before the task gets a request, or the engine gets an
 * event.
 */
export interface Listener extends Partial<Pick<TaskEvents, "ready" | "ack" | "fail" | "state" | "ended">> {
  emit?(...emit: Parameters<TaskEvents["emit"]>): void;
  started?(task: Task): void;
  sent?(request: Request): void;
  closing?(): void;
}

/** Wraps `startTask`, so that each process that it starts gets a listener. */
export function withListener(startTask: StartTask, listen: (start: TaskStart) => Listener): StartTask {
  return (start, events) => {
    const listener = listen(start);
    const task = startTask(start, {
      ...events,
      ready: both(listener.ready, events.ready),
      emit: both(listener.emit, events.emit),
      ack: both(listener.ack, events.ack),
      fail: both(listener.fail, events.fail),
      state: both(listener.state, events.state),
      ended: both(listener.ended, events.ended),
    });
    listener.started?.(task);
    return {
      get pid() {
        return task.pid;
      },
      send: both(listener.sent, (request) => task.send(request)),
      close: both(listener.closing, () => task.close()),
      throttle: (on) => task.throttle(on),
      interrupt: () => task.interrupt(),
      kill: (cause) => task.kill(cause),
    };
  };
}

function both<Args extends unknown[], Result>(
  listen: ((...args: Args) => void) | undefined,
  act: (...args: Args) => Result,
): (...args: Args) => Result {
  return (...args) => {
    listen?.(...args);
    return act(...args);
  };
}
