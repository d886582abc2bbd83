import type { Answer, Request, TaskEvents } from "../../model/task.ts";
import type { BuiltinContext } from "../builtin.ts";
import { SerialTask } from "../serial-task.ts";
import type { Input, InputEvents, Inputs } from "./input.ts";
import type { Parsed } from "./record-parser.ts";

/** A spout that reads files, a pipe or a terminal. It reads the next chunk only when it has nothing left to emit. */
export class ReadingSpout extends SerialTask {
  private readonly context: BuiltinContext;
  private readonly makeInputs: (events: InputEvents) => Promise<Inputs>;
  private inputs: Inputs | undefined;
  private opening: Promise<void> | undefined;
  private isThrottled = false;
  private isInterrupted = false;
  /** Descriptions of missed input. They reach the engine with the next answer. */
  private readonly losses: string[] = [];

  constructor(context: BuiltinContext, events: TaskEvents, makeInputs: (events: InputEvents) => Promise<Inputs>) {
    super(events);
    this.context = context;
    this.makeInputs = makeInputs;
  }

  get quietMs(): number | undefined {
    return this.inputs?.quietMs;
  }

  override send(request: Request): void {
    super.send(request);
    if (request.command !== "next") this.inputs?.current?.source.cancel();
  }

  override throttle(on: boolean): void {
    this.isThrottled = on;
    this.wake();
  }

  override interrupt(): void {
    this.isInterrupted = true;
    this.inputs?.current?.source.cancel();
  }

  override close(): void {
    super.close();
    this.inputs?.current?.source.cancel();
  }

  protected get failure(): string {
    return `could not read ${this.inputs?.name ?? this.context.options.path}`;
  }

  protected async open(): Promise<void> {
    this.inputs = await this.makeInputs({
      store: (entries) => {
        if (entries.length > 0 && !this.isEnding) this.events.state(entries);
      },
      lost: (description) => {
        this.context.log("warn", this.context.label, description);
        this.losses.push(description);
      },
    });
    if (this.isEnding) return;
    this.isDurable = this.inputs.isDurable;
    if (this.isDurable) this.events.state();
    this.opening = this.inputs.open();
    await this.opening;
  }

  protected async handle(request: Request): Promise<Answer> {
    const answer = request.command === "next" ? await this.next(request.count) : {};
    if (request.command === "deactivate" && !this.isDurable) await this.emitRemaining();
    return this.losses.length === 0 ? answer : { ...answer, loss: this.losses.splice(0).join("; and ") };
  }

  protected async release(): Promise<void> {
    await Promise.allSettled([this.opening]);
    await this.inputs?.close();
  }

  private async next(count: number): Promise<Answer> {
    const inputs = this.inputs as Inputs;
    this.isInterrupted = false;
    while (count > 0 && (await this.emit(count)) === 0) {
      const { current } = inputs;
      const mayWait = current?.source.mayBlock && !current.isAtEnd;
      if (mayWait && !this.mustEndTurn()) this.events.waiting();
      if (this.isClosing || this.isEnding || (mayWait && this.mustEndTurn())) break;
      const outcome = await inputs.advance();
      if (outcome !== "read") return outcome === "done" ? { done: true } : {};
    }
    return inputs.isBehind && this.context.options.sorted !== true ? { behind: true } : {};
  }

  /** Emits all the records that have been read from a stream, because a later run could not read them again. */
  private async emitRemaining(): Promise<void> {
    const input = this.inputs?.current;
    if (input?.settings.multilineTimeoutMs !== undefined) input.parser.flush();
    await this.emit(Number.POSITIVE_INFINITY);
  }

  /** Whether the spout must answer `next` now, instead of waiting for more text. */
  private mustEndTurn(): boolean {
    return (
      this.isInterrupted || this.isClosing || this.isEnding || this.queue.some(({ command }) => command !== "next")
    );
  }

  /** Emits up to `count` tuples from the text that has been read, and returns how many it emitted. */
  private async emit(count: number): Promise<number> {
    const input = this.inputs?.current;
    let emitted = 0;
    while (input && emitted < count) {
      while (this.isThrottled && !this.isClosing && !this.isEnding) await this.change();
      const group = this.isEnding ? undefined : input.parser.take(count - emitted);
      if (!group) break;
      for (const { rows, lineNumbers, fault } of group) {
        if (fault) this.events.emit({ stream: "default", rows, refusal: this.refusal(input, fault) });
        else {
          const complete = input.settings.sourceFields?.addTo(rows, input.pathValue, lineNumbers) ?? rows;
          this.events.emit({ stream: "default", rows: complete });
        }
        emitted += rows.count;
      }
      if (input.key !== undefined && group.length > 0) this.events.state(input.stateEntry);
      this.inputs?.reportProgress?.();
    }
    return emitted;
  }

  private refusal(input: Input, { line, reason }: NonNullable<Parsed["fault"]>): string {
    const { name, outputs } = this.context.component;
    const fields = outputs.get("default")?.join(", ");
    return `${name}, stream default, field ${fields}: line ${line} of ${input.name} ${reason}`;
  }
}
