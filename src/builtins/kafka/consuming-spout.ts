import type { Answer, Request, TaskEvents } from "../../model/task.ts";
import type { BuiltinContext } from "../builtin.ts";
import { SerialTask } from "../serial-task.ts";
import type { Consumer } from "./consumer.ts";

/** The `kafka` spout's task. It answers the engine's requests by means of a `Consumer`. */
export class ConsumingSpout extends SerialTask {
  private readonly context: BuiltinContext;
  private readonly resumesState: boolean;
  private consumer: Consumer | undefined;
  private fault: unknown;
  private isThrottled = false;
  private isInterrupted = false;

  constructor(context: BuiltinContext, events: TaskEvents) {
    super(events);
    this.context = context;
    // No bolt of this run can have used state yet, so `usesState` tells whether the resumed checkpoint has state.
    this.resumesState = context.usesState();
  }

  get quietMs(): number {
    return this.consumer?.quietMs ?? 0;
  }

  override throttle(on: boolean): void {
    this.isThrottled = on;
    this.wake();
  }

  override interrupt(): void {
    this.isInterrupted = true;
    this.wake();
  }

  protected get failure(): string {
    return "could not read from Kafka";
  }

  protected async open(): Promise<void> {
    const { Consumer } = await import("./consumer.ts");
    if (this.isOver) return;
    const { context, events, resumesState } = this;
    const onChange = () => this.wake();
    const onFault = (error: unknown) => {
      this.fault ??= error;
      // The task throws the fault when it handles its next request. The engine may not send one for a long time, so the
      // task sends itself one.
      this.send({ command: "heartbeat" });
    };
    this.consumer = new Consumer({ context, events, resumesState, onChange, onFault });
    this.isDurable = true;
    events.state();
    await this.consumer.open();
    // The task is not ready until it has joined, so that `--until-idle` does not count the join as idle time.
    while (!this.consumer.isAssigned && !this.isOver && !this.fault) await this.change();
    if (this.fault) throw this.fault;
  }

  protected async handle(request: Request): Promise<Answer> {
    if (request.command === "ack") this.consumer?.ack(request.ids);
    if (request.command === "next") await this.next(this.consumer as Consumer, request.count);
    if (this.fault) throw this.fault;
    return request.command === "next" && this.consumer?.isBehind ? { behind: true } : {};
  }

  protected async release(): Promise<void> {
    await this.consumer?.close();
  }

  private get isOver(): boolean {
    return this.isClosing || this.isEnding;
  }

  private async next(consumer: Consumer, count: number): Promise<void> {
    this.isInterrupted = false;
    let saidWaiting = false;
    while (!this.isOver && !this.fault) {
      if (!this.isThrottled && consumer.emit(count)) return;
      if (this.isInterrupted || this.queue.some(({ command }) => command !== "next")) return;
      if (saidWaiting || (consumer.isAssigned && consumer.hasBacklog)) await this.change();
      else {
        saidWaiting = true;
        this.events.waiting();
      }
    }
  }
}
