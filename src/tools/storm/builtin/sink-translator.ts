import { MIB } from "../../../base/sizes.ts";
import { eachId } from "../../../model/id-ranges.ts";
import type { IdRanges, Origin, Request } from "../../../model/task.ts";
import { INTEGER, type Message, TEXT } from "../../../subprocess/wire/message.ts";
import { byteSize, type Rows } from "../../../values/rows.ts";
import type { Pipe, Translator } from "./translator.ts";

type FieldsBySource = Readonly<Record<string, Readonly<Record<string, readonly string[]>>>>;

/** The most tuples, and the most bytes of their values, that a sink holds before it stops reading from Storm. */
const MAX_HELD_TUPLES = 10_000;
const MAX_HELD_BYTES = 16 * MIB;
/**
 * How often the sink sends a `sync` while it is not reading from Storm. Storm's timeout for a silent child is at least
 * one second, so this is always often enough.
 */
const SYNC_MS = 500;

/**
 * Makes a built-in sink act as a classic bolt on Storm. When the sink holds too many tuples, it stops reading, and
 * Storm's backpressure then stops the spouts. The spouts' limit on unfinished tuples is not enough in an outage,
 * because Storm times those tuples out and the spouts send them again.
 */
export class SinkTranslator implements Translator {
  /** The tuples that the sink has neither acked nor failed, by the ids that it knows them by. */
  private readonly held = new Map<number, { stormId: string; size: number }>();
  private heldBytes = 0;
  /**
   * Runs while reading from Storm is paused. Storm's heartbeats cannot be read then, so this timer sends `sync`
   * messages without waiting for them.
   */
  private syncTimer: NodeJS.Timeout | undefined;
  private readonly origins = new Map<string, Origin>();
  private nextId = 1;
  /** The latest tuples, which all come from the same task and stream. They are passed to the sink as one batch. */
  private run: { id: number; origin: Origin; parts: Rows[] } | undefined;

  readonly events: Translator["events"] = {
    emit: () => undefined,
    ack: (ids) => this.settle("ack", ids),
    fail: (ids, error) => {
      if (error !== undefined) this.pipe.send({ command: "error", msg: error });
      this.settle("fail", ids);
    },
    answered: ({ error }) => error !== undefined && this.pipe.send({ command: "error", msg: error }),
  };

  constructor(
    private readonly pipe: Pipe,
    private readonly request: (request: Request) => void,
    private readonly fields: FieldsBySource,
  ) {}

  receive(message: Message): void {
    const stream = message.required("stream", TEXT);
    const id = message.required("id", TEXT);
    if (stream === "__heartbeat") this.pipe.send({ command: "sync" });
    else if (stream === "__tick") this.pipe.send({ command: "ack", id });
    else this.take(id, this.origin(message, stream), message);
  }

  private take(stormId: string, origin: Origin, message: Message): void {
    const { bytes, offsets, length, flags, refused } = message.values();
    const fault = refused?.[0].reason ?? (length === origin.fields.length ? undefined : `${length} values`);
    if (fault !== undefined) {
      this.pipe.send({ command: "error", msg: `cannot write a tuple of ${origin.component}: it holds ${fault}` });
      this.pipe.send({ command: "fail", id: stormId });
      return;
    }
    if (this.run?.origin !== origin) {
      this.sendRun();
      setImmediate(() => this.sendRun());
    }
    this.run ??= { id: this.nextId, origin, parts: [] };
    const row: Rows = { codec: "json", bytes, offsets, width: length, count: 1, flags };
    this.run.parts.push(row);
    this.held.set(this.nextId++, { stormId, size: byteSize(row) });
    this.heldBytes += byteSize(row);
    this.applyBackpressure();
  }

  private applyBackpressure(): void {
    const isFull = this.held.size >= MAX_HELD_TUPLES || this.heldBytes >= MAX_HELD_BYTES;
    if (isFull === (this.syncTimer !== undefined)) return;
    this.pipe.pauseInput(isFull);
    clearInterval(this.syncTimer);
    this.syncTimer = isFull ? setInterval(() => this.pipe.send({ command: "sync" }), SYNC_MS) : undefined;
  }

  private sendRun(): void {
    if (this.run) this.request({ command: "tuples", count: this.run.parts.length, ...this.run });
    this.run = undefined;
  }

  private origin(message: Message, stream: string): Origin {
    const component = message.required("comp", TEXT);
    const task = message.required("task", INTEGER);
    const key = `${task} ${stream}`;
    const origin = this.origins.get(key) ?? { component, task, stream, fields: this.fields[component][stream] };
    this.origins.set(key, origin);
    return origin;
  }

  private settle(command: "ack" | "fail", ids: IdRanges): void {
    for (const id of eachId(ids)) {
      const tuple = this.held.get(id);
      if (!tuple) continue;
      this.pipe.send({ command, id: tuple.stormId });
      this.held.delete(id);
      this.heldBytes -= tuple.size;
    }
    this.applyBackpressure();
  }
}
