import { causeOf } from "../base/cause-of.ts";
import type { Answer, Ending, Request, Task, TaskEvents } from "../model/task.ts";

/** A built-in throws this to end its task. The message continues a sentence that starts with the task's name. */
export class EndingError extends Error {
  readonly kind: Ending["kind"];

  constructor(kind: Ending["kind"], description: string) {
    super(description);
    this.name = "EndingError";
    this.kind = kind;
  }
}

/**
 * The base class of every built-in. A task opens, then handles its requests one at a time, and releases its resources
 * before it ends.
 */
export abstract class SerialTask implements Task {
  protected readonly events: TaskEvents;
  /** Requests that have not been started. */
  protected readonly queue: Request[] = [];
  protected isClosing = false;
  /** True once the task has begun to end. From then on it sends no event except `ended`. */
  protected isEnding = false;
  /**
   * True if the task starts from `context.stored` and reports `state`. A subclass must set it before `open` returns.
   */
  protected isDurable = false;
  private wakeUp: (() => void) | undefined;

  constructor(events: TaskEvents) {
    this.events = events;
    setImmediate(() => this.run());
  }

  protected abstract open(): Promise<void>;
  protected abstract handle(request: Request): Promise<Answer>;
  /**
   * Releases the task's resources, and is called once. If the task was killed, `open` or `handle` may still be running.
   */
  protected abstract release(): Promise<void>;
  /** The start of the message for an unexpected error, such as "could not read book.txt". */
  protected abstract get failure(): string;

  send(request: Request): void {
    this.queue.push(request);
    this.wake();
  }

  throttle(_on: boolean): void {}

  interrupt(): void {}

  kill(cause: string): void {
    void this.end({ kind: "crashed", description: `was stopped: ${cause}`, details: "" });
  }

  close(): void {
    this.isClosing = true;
    this.wake();
  }

  /** Returns a promise that resolves at the next call of `wake`. */
  protected change(): Promise<void> {
    return new Promise((resolve) => {
      this.wakeUp = resolve;
    });
  }

  protected wake(): void {
    this.wakeUp?.();
  }

  private async run(): Promise<void> {
    try {
      if (!this.isEnding) await this.open();
      const durable = this.isDurable;
      if (!this.isEnding)
        this.events.ready({ protocol: "builtin", codec: null, hasFlush: false, hasFinish: false, durable });
      while (!this.isEnding && (this.queue.length > 0 || !this.isClosing)) {
        const request = this.queue.shift();
        if (request) this.answer(await this.handle(request));
        else await this.change();
      }
      await this.end({ kind: "closed", description: "closed", details: "" });
    } catch (error) {
      await this.end(this.endingFor(error));
    }
  }

  private answer(answer: Answer): void {
    if (!this.isEnding) this.events.alive();
    if (!this.isEnding) this.events.answered(answer);
  }

  private async end(ending: Ending): Promise<void> {
    if (this.isEnding) return;
    this.isEnding = true;
    this.wake();
    const final = await this.release().then(
      () => ending,
      (error) => (ending.kind === "closed" ? this.endingFor(error) : ending),
    );
    this.events.ended(final);
  }

  private endingFor(error: unknown): Ending {
    if (error instanceof EndingError) return { kind: error.kind, description: error.message, details: "" };
    const { code, stack } = error as NodeJS.ErrnoException;
    return { kind: "fatal", description: `${this.failure}: ${causeOf(error)}`, details: code ? "" : (stack ?? "") };
  }
}
