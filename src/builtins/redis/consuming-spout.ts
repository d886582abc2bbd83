import type { Answer, Request, TaskEvents } from "../../engine/task.ts";
import { counted } from "../../engine/words.ts";
import { encodeRows } from "../../values/encode.ts";
import type { Value } from "../../values/value.ts";
import type { BuiltinContext } from "../builtin.ts";
import { Link } from "../database/link.ts";
import { EndingError, SerialTask } from "../serial-task.ts";
import { type RedisConnection, redisAt } from "./connection.ts";
import { Consumer } from "./consumer.ts";
import { EntryReader, entryAsWritten } from "./entry-reader.ts";
import type { Entry } from "./group.ts";

const KEEP_UP_MS = 500;
const KEEP_UP: Request = { command: "heartbeat" };

/** A spout that reads a stream when it is asked to, and keeps its place in the group meanwhile. */
export class ConsumingSpout extends SerialTask {
  private readonly context: BuiltinContext;
  private readonly link: Link<RedisConnection>;
  private readonly consumer: Consumer;
  private readonly reader: EntryReader;
  private timer: NodeJS.Timeout | undefined;
  /** The latest job on the link, which takes one at a time. */
  private lastJob: Promise<unknown> = Promise.resolve();
  private isKeepingUp = false;

  constructor(context: BuiltinContext, events: TaskEvents) {
    super(events);
    this.context = context;
    this.link = new Link(redisAt(context.options), context);
    this.consumer = new Consumer(context);
    this.reader = new EntryReader(context.options, context.component.outputs.get("default") as readonly string[]);
  }

  get quietMs(): number {
    return this.link.outage === undefined ? this.consumer.quiet.ms : 0;
  }

  override kill(cause: string): void {
    this.link.close();
    super.kill(cause);
  }

  protected get failure(): string {
    return `could not read from ${this.link.title}`;
  }

  protected async open(): Promise<void> {
    const { options, component } = this.context;
    if (options.id_field !== undefined && !component.outputs.get("default")?.includes(options.id_field as string)) {
      throw new EndingError("fatal", `has no output for its "id_field". Add "${options.id_field}" to "outputs"`);
    }
    this.isDurable = true;
    this.events.state();
    await this.attempt((connection) => this.consumer.start(connection));
    if (!this.isEnding) this.timer = setInterval(() => this.keepUp(), KEEP_UP_MS);
  }

  protected async handle(request: Request): Promise<Answer> {
    // A fault that `keepUp` has met is thrown here.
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
      if (this.timer) await this.link.attempt((connection) => this.consumer.leave(connection));
    } finally {
      this.link.close();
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

  private keepUp(): void {
    if (this.isKeepingUp) return;
    this.isKeepingUp = true;
    this.attempt((connection) => this.consumer.keepUp(connection)).then(
      () => {
        this.isKeepingUp = false;
      },
      () => this.send(KEEP_UP),
    );
  }

  /** Does nothing while Redis is to be left alone. */
  private attempt(job: (connection: RedisConnection) => Promise<void>): Promise<unknown> {
    this.lastJob = this.lastJob.then(() => this.link.isBackingOff || this.link.attempt(job));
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
