import type { Answer, Request, TaskEvents } from "../../model/task.ts";
import type { BuiltinContext } from "../builtin.ts";
import { SerialTask } from "../serial-task.ts";

/**
 * The base class of spouts whose input arrives without being asked for. A `next` request waits until there is input. A
 * subclass must call `wake` whenever input may have arrived.
 */
export abstract class PushSpout extends SerialTask {
  protected readonly context: BuiltinContext;
  private isThrottled = false;
  private isInterrupted = false;

  constructor(context: BuiltinContext, events: TaskEvents) {
    super(events);
    this.context = context;
  }

  /**
   * Emits up to `count` waiting tuples and returns the answer to `next`. Returns undefined if the request should go on
   * waiting.
   */
  protected abstract emitWaiting(count: number): Answer | undefined;
  /** Handles every request other than `next`. */
  protected abstract handleControl(request: Request): void;

  override throttle(on: boolean): void {
    this.isThrottled = on;
    this.wake();
  }

  override interrupt(): void {
    this.isInterrupted = true;
    this.wake();
  }

  protected log(level: "info" | "warn", message: string): void {
    this.context.log(level, this.context.label, message);
  }

  protected async handle(request: Request): Promise<Answer> {
    if (request.command === "next") return this.next(request.count);
    this.handleControl(request);
    return {};
  }

  private async next(count: number): Promise<Answer> {
    this.isInterrupted = false;
    // Stop waiting if a `deactivate` request is queued behind this `next`, because no new tuple may be emitted then.
    while (!this.isClosing && !this.isEnding && !this.queue.some(({ command }) => command === "deactivate")) {
      const answer = this.isThrottled ? undefined : this.emitWaiting(count);
      if (answer) return answer;
      if (this.isInterrupted || this.queue.some(({ command }) => command !== "next")) break;
      const changed = this.change();
      this.events.waiting();
      await changed;
    }
    return {};
  }
}
