import type { Ending, Task, TaskEvents } from "../../model/task.ts";
import { TaskPort } from "./task-port.ts";

/** A new process for a task that still has its old one. Its events are kept until it takes over. */
export class StandbyProcess {
  readonly task: Task;
  readonly port = new TaskPort();
  isReady = false;
  ending: Ending | undefined;

  constructor(start: (events: TaskEvents) => Task, onChange: () => void) {
    this.port.buffer((name, values) => {
      if (name === "ready") this.isReady = true;
      if (name === "ended") this.ending = values[0] as Ending;
      onChange();
    });
    this.task = start(this.port.events);
  }
}
