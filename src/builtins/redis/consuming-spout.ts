import { counted } from "../../base/number-text.ts";
import type { Answer, Request, TaskEvents } from "../../model/task.ts";
import { encodeRows } from "../../values/encode.ts";
import type { Value } from "../../values/value.ts";
import type { BuiltinContext } from "../builtin.ts";
import { ReconnectingClient } from "../database/reconnecting-client.ts";
import { EndingError, SerialTask } from "../serial-task.ts";
import { type RedisConnection, redisAt } from "./connection.ts";
import { Consumer } from "./consumer.ts";
import { EntryReader, entryAsWritten } from "./entry-reader.ts";
import type { Entry } from "./group.ts";

const MAINTENANCE_MS = 500;
const WAKE_UP: Request = { command: "heartbeat" };

/** A spout that reads a stream when the engine asks for tuples. Between requests, a timer keeps its consumer alive. */
export class ConsumingSpout extends SerialTask {
  private readonly context: BuiltinContext;
  private readonly client: ReconnectingClient<RedisConnection>;
  private readonly consumer: Consumer;
  private readonly reader: EntryReader;
  private timer: NodeJS.Timeout | undefined;
  /** The latest job that was given to the client. Jobs are chained, because the client runs one at a time. */
  private lastJob: Promise<unknown> = Promise.resolve();
  private isMaintaining = false;

  constructor(context: BuiltinContext, events: TaskEvents) {
    super(events);
    this.context = context;
    this.client = new ReconnectingClient(redisAt(context.options), context);
    this.consumer = new Consumer(context);
    this.reader = new EntryReader(context.options, context.component.outputs.get("default") as readonly string[]);
  }

  get quietMs(): number {
    return this.client.outage === undefined ? this.consumer.quiet.ms : 0;
  }

  override kill(cause: string): void {
    this.client.close();
    super.kill(cause);
  }

  protected get failure(): string {
    return `could not read from ${this.client.title}`;
  }

  protected async open(): Promise<void> {
    const { options, component } = this.context;
    if (options.id_field !== undefined && !component.outputs.get("default")?.includes(options.id_field as string)) {
      throw new EndingError("fatal", `has no output for its "id_field". Add "${options.id_field}" to "outputs"`);
    }
    this.isDurable = true;
    this.events.state();
    await this.attempt((connection) => this.consumer.start(connection));
    if (!this.isEnding) this.timer = setInterval(() => this.maintain(), MAINTENANCE_MS);
  }

  protected async handle(request: Request): Promise<Answer> {
    // If the timer's last job failed with an error that ends the run, that error is thrown here.
    await this.lastJob;
    if (request.command === "next" && !this.isClosing) await this.next(request.count);
    if (request.command === "ack") {
      this.consumer.unacked.end(request.ids);
      await this.attempt((connection) => this.consumer.sendAcks(connection));
    }
    return {};
  }

  protected async release(): Promise<void> {
    clearInterval(this.timer);
    try {
      await this.lastJob.catch(() => {});
      if (this.timer) await this.client.attempt((connection) => this.consumer.leave(connection));
    } finally {
      this.client.close();
      const { length } = this.consumer.unacked.ended;
      const message = `Redis has not heard that ${counted(length, "record")} ended; a resumed run will tell it`;
      if (length > 0) this.context.log("warn", this.context.label, message);
    }
  }

  private async next(count: number): Promise<void> {
    await this.attempt(async (connection) => {
      const entries = await this.consumer.read(connection, count);
      if (entries.length > 0 && !this.isEnding) this.emit(entries);
    });
  }

  private maintain(): void {
    if (this.isMaintaining) return;
    this.isMaintaining = true;
    this.attempt((connection) => this.consumer.maintain(connection)).then(
      () => {
        this.isMaintaining = false;
      },
      () => this.send(WAKE_UP),
    );
  }

  /** Runs `job` after all earlier jobs. The job is skipped while the client is waiting to reconnect. */
  private attempt(job: (connection: RedisConnection) => Promise<void>): Promise<unknown> {
    this.lastJob = this.lastJob.then(() => this.client.isBackingOff || this.client.attempt(job));
    return this.lastJob;
  }

  private emit(entries: readonly Entry[]): void {
    const entryIds = entries.map(([id]) => id.toString("latin1"));
    const firstId = this.consumer.unacked.add(entryIds);
    let tuples: Value[][] = [];
    const emitUpTo = (end: number) => {
      const id = firstId + end - tuples.length;
      if (tuples.length > 0) this.events.emit({ stream: "default", rows: encodeRows(tuples, "msgpack"), id });
      tuples = [];
    };
    for (let index = 0; index < entries.length; index++) {
      const tuple = this.reader.read(entryIds[index], entries[index][1]);
      if (typeof tuple !== "string") tuples.push(tuple);
      else {
        emitUpTo(index);
        this.refuse(firstId + index, entries[index], tuple);
      }
    }
    emitUpTo(entries.length);
    this.events.state(this.consumer.position);
  }

  private refuse(id: number, [entryId, fields]: Entry, reason: string): void {
    const { component, options } = this.context;
    this.events.emit({
      stream: "default",
      rows: encodeRows([entryAsWritten(String(entryId), fields)], "msgpack"),
      id,
      refusal: `${component.name}, stream default: entry ${entryId} of ${options.stream} ${reason}`,
    });
  }
}
