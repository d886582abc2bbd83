import { BATCH_BYTES } from "../../model/limits.ts";
import type { Answer, Request, TaskEvents } from "../../model/task.ts";
import type { BuiltinContext } from "../builtin.ts";
import { jsonLines } from "../files/json-lines.ts";
import { EndingError, SerialTask } from "../serial-task.ts";
import { asJsonList, cut, type LineBatch } from "./line-batch.ts";
import { RetryingHttpClient } from "./retrying-http-client.ts";

/** A sink that sends tuples in HTTP requests, one at a time and in order. */
export class PostingSink extends SerialTask {
  private readonly client: RetryingHttpClient;
  private readonly format: unknown;
  private readonly batchSize: number;

  constructor(context: BuiltinContext, events: TaskEvents) {
    super(events);
    const { format, batch_size: batchSize } = context.options;
    this.format = format;
    this.batchSize = format === "object" ? 1 : (batchSize as number);
    this.client = new RetryingHttpClient(context, format === "jsonl" ? "application/x-ndjson" : "application/json");
  }

  protected get failure(): string {
    return `could not deliver to ${this.client.origin}`;
  }

  protected async open(): Promise<void> {
    await this.client.probe().catch(({ message }) => {
      throw new EndingError("fatal", `could not reach ${this.client.origin}: ${message}. Start it, or check "url"`);
    });
  }

  protected async handle(request: Request): Promise<Answer> {
    if (request.command !== "tuples") return {};
    const { id, count, parts, origin } = request;
    let left: LineBatch = { id, count, lines: jsonLines(parts, origin.fields) };
    while (left.count > 0) {
      const [batch, rest] = cut(left, this.batchSize, BATCH_BYTES);
      left = rest;
      await this.post(batch).catch(({ message }) => {
        throw new EndingError("fatal", `${this.failure}: ${message}`);
      });
    }
    return {};
  }

  protected async release(): Promise<void> {
    this.client.end();
  }

  /**
   * Sends a batch, and acks or fails its tuples. If the server refuses the batch, each half is sent separately, and the
   * splitting goes on until each bad tuple is alone.
   */
  private async post(batch: LineBatch): Promise<void> {
    if (this.isEnding) return;
    const { id, count, lines } = batch;
    const failure = await this.client.deliver(this.format === "json" ? asJsonList(batch) : lines);
    if (this.isEnding) return;
    if (!failure) this.events.ack([id, count]);
    else if (failure.isRefusal && count > 1) for (const half of cut(batch, count >> 1)) await this.post(half);
    else for (let index = 0; index < count; index++) this.events.fail([id + index, 1], failure.cause);
  }
}
