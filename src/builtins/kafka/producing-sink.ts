import type { Answer, Request, TaskEvents, TuplesRequest } from "../../model/task.ts";
import type { BuiltinContext } from "../builtin.ts";
import { SerialTask } from "../serial-task.ts";
import type { Producer } from "./producer.ts";

/** The `kafka` sink's task. It answers the engine's requests by means of a `Producer`. */
export class ProducingSink extends SerialTask {
  private readonly context: BuiltinContext;
  private producer: Producer | undefined;
  /** Tuples below this id have been acked or failed. */
  private settledBelow = 0;

  constructor(context: BuiltinContext, events: TaskEvents) {
    super(events);
    this.context = context;
  }

  protected get failure(): string {
    return "could not write to Kafka";
  }

  protected async open(): Promise<void> {
    const { Producer } = await import("./producer.ts");
    if (this.isEnding) return;
    this.producer = new Producer(this.context, this.events);
    await this.producer.open();
  }

  protected async handle(request: Request): Promise<Answer> {
    if (request.command !== "tuples" || request.id < this.settledBelow) return {};
    // The queued requests are written together with this one, which saves round trips to the broker.
    const requests = [request, ...this.queue.filter((next): next is TuplesRequest => next.command === "tuples")];
    await this.producer?.write(requests);
    const { id, count } = requests[requests.length - 1];
    this.settledBelow = id + count;
    return {};
  }

  protected async release(): Promise<void> {
    this.producer?.close();
  }
}
