import type { Answer, Request, TaskEvents } from "../../model/task.ts";
import type { Options } from "../builtin.ts";
import { SerialTask } from "../serial-task.ts";
import type { Destination } from "./destination.ts";
import { type Writer, writerFor } from "./write-options.ts";

/** Opens the destination. If that takes waiting, it gives up and returns undefined once `isCancelled` returns true. */
type Opener = (isCancelled: () => boolean) => Promise<Destination | undefined>;

/** A sink that writes each request's tuples as lines, and acks them once they are written. */
export class WritingSink extends SerialTask {
  private readonly options: Options;
  private writer: Writer | undefined;
  private readonly name: string;
  private readonly opener: Opener;
  private opening: Promise<Destination | undefined> | undefined;

  constructor(events: TaskEvents, options: Options, name: string, opener: Opener) {
    super(events);
    this.options = options;
    this.name = name;
    this.opener = opener;
  }

  protected get failure(): string {
    return `could not write to ${this.name}`;
  }

  protected async open(): Promise<void> {
    this.opening = this.opener(() => this.isClosing || this.isEnding);
    this.isDurable = (await this.opening)?.checkpoint !== undefined;
    // The first checkpoint must hold the file's length, even if nothing has been written by then.
    await this.reportState();
  }

  protected async handle(request: Request): Promise<Answer> {
    if (request.command === "checkpoint") await this.reportState();
    if (request.command !== "tuples") return {};
    const destination = await this.opening;
    if (!destination || this.isEnding) return {};
    this.writer ??= await writerFor(this.options, this.name, destination);
    await destination.write(this.writer(request));
    if (!this.isEnding) this.events.ack([request.id, request.count]);
    return {};
  }

  protected async release(): Promise<void> {
    await (await this.opening)?.close(this.isClosing);
  }

  private async reportState(): Promise<void> {
    const entries = await (await this.opening)?.checkpoint?.();
    if (entries && !this.isEnding) this.events.state(entries);
  }
}
