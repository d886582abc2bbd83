import { BatchServer } from "../batch/batch-server.ts";
import { json } from "../batch/codecs.ts";
import type { Request } from "../batch/requests.ts";
import type { Conf, Context } from "../context.ts";
import type { ComponentWithRole } from "../hooks.ts";
import { ByteQueue } from "../io/byte-queue.ts";
import { LOG_LEVELS, type LogLevel } from "../options.ts";
import type { RejectionReason } from "../tuple.ts";
import { readEscapes } from "../values/escapes.ts";
import type { Value } from "../values/value.ts";

/** The field names of the `default` stream, or the field names of each stream, as in a topology. */
export type Streams = readonly string[] | Readonly<Record<string, readonly string[]>>;

export interface TestOptions {
  readonly outputs?: Streams;
  readonly conf?: Conf;
}

export interface Emitted {
  readonly stream: string;
  readonly values: Value[];
  readonly directTask?: number;
  /** For a bolt's tuple, the values of the inputs that it is anchored to, or null if it has no input. */
  readonly anchors?: Value[][] | null;
}

export interface Log {
  readonly level: LogLevel;
  readonly message: string;
}

/** Lists the keys that a harness reads from the component's messages. */
export interface Message {
  command: string;
  stream: string;
  task?: number;
  count: number;
  values: Value[];
  anchors: (number | number[] | null)[];
  counts: number[];
  id?: number;
  replay?: string;
  ids: number[];
  error?: string;
  reason?: RejectionReason;
  times: number[];
  done?: boolean;
  msg: string;
  level: number;
  name: string;
  params: Value;
}

/** Lists the members of a spout or bolt that a harness uses directly. */
export interface Testable {
  // biome-ignore lint/suspicious/noExplicitAny: as in Component.
  readonly state: Map<any, any>;
  close?(): unknown;
}

/**
 * Acts as the host for one component, in the test's process. Every message passes through the same `BatchServer` as in
 * a real run.
 */
export abstract class Harness {
  readonly emits: Emitted[] = [];
  readonly logs: Log[] = [];
  /** The errors that the component passed to `reportError`. */
  readonly errors: string[] = [];
  readonly metrics: { name: string; value: Value }[] = [];
  /** The wall clock of timers and windows, in seconds. */
  protected clock = 0;
  protected server!: BatchServer;
  readonly #component: Testable;
  #sync: Message | undefined;

  constructor(component: Testable) {
    this.#component = component;
  }

  get state(): Testable["state"] {
    return this.#component.state;
  }

  /** Returns the values of each tuple emitted on a stream so far. */
  emitted(stream = "default"): Value[][] {
    return this.emits.filter((emit) => emit.stream === stream).map((emit) => emit.values);
  }

  async close(): Promise<void> {
    await this.#component.close?.();
  }

  protected async start(
    role: ComponentWithRole["role"],
    options: TestOptions & { readonly timezone?: string },
    sources: Record<string, Streams>,
  ): Promise<void> {
    const componentid = this.#component.constructor.name || role;
    const context = {
      taskid: 1,
      componentid,
      "task->component": { 1: componentid },
      "stream->outputfields": byStream(options.outputs ?? {}),
      "source->stream->fields": Object.fromEntries(
        Object.entries(sources).map(([from, streams]) => [from, byStream(streams)]),
      ),
    } as Context;
    const connection = {
      conf: options.conf ?? {},
      context,
      stateIsSaved: true,
      hasEventTimeFeature: true,
      timezone: options.timezone,
      sendsMetrics: true,
      concurrency: 1,
      now: () => this.clock,
      write: (frame: Uint8Array) => this.#read(json.decode(Buffer.from(frame)) as Message),
      taskIds: async () => [],
    };
    this.server = await BatchServer.start(
      { role, component: this.#component } as unknown as ComponentWithRole,
      connection,
      json,
    );
  }

  /** Sends a request and returns its `sync` answer. If the answer holds an error, it throws that error. */
  protected async ask(request: Request): Promise<Message> {
    const bytes = new ByteQueue();
    bytes.push(Buffer.from(json.encode(request)));
    await this.server.answer(this.server.decode(bytes) as Request);
    const sync = this.#sync as Message;
    if (sync.error !== undefined) throw new Error(sync.error);
    return sync;
  }

  /** Receives every message of the component. For an `emit` message, `tuples` holds the decoded tuples. */
  protected abstract receive(message: Message, tuples: Emitted[]): void;

  #read(message: Message): void {
    const { command, msg } = message;
    if (command === "sync") this.#sync = message;
    if (command === "log") this.logs.push({ level: LOG_LEVELS[message.level], message: msg });
    if (command === "error") this.errors.push(msg);
    if (command === "metrics") this.metrics.push({ name: message.name, value: readEscapes(message.params) });
    this.receive(message, command === "emit" ? tuplesOf(message) : []);
  }
}

export function byStream(streams: Streams): Record<string, string[]> {
  return Array.isArray(streams) ? { default: streams } : (streams as Record<string, string[]>);
}

function tuplesOf({ stream, task, count, values }: Message): Emitted[] {
  const width = values.length / count;
  return Array.from({ length: count }, (_, row) => ({
    stream,
    values: values.slice(row * width, (row + 1) * width).map(readEscapes),
    ...(task !== undefined && { directTask: task }),
  }));
}
