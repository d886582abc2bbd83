import { timeFeature } from "../bolt-setup.ts";
import type { Connection } from "../driver.ts";
import type { ComponentWithRole } from "../hooks.ts";
import type { ByteQueue } from "../io/byte-queue.ts";
import { MARKER, readEscapes } from "../values/escapes.ts";
import { BatchOutbox } from "./batch-outbox.ts";
import { BoltHandler } from "./bolt-handler.ts";
import type { Codec } from "./codecs.ts";
import type { Profile } from "./profile.ts";
import type { Handler, Request } from "./requests.ts";
import { SpoutHandler } from "./spout-handler.ts";

/** Builds the `polybolt` key of the reply to the handshake, which tells the host what the component accepts. */
export function acceptance({ role, component }: ComponentWithRole, codec: Codec, connection: Connection): object {
  const bolt = role === "bolt" ? component : undefined;
  const isConcurrent = bolt && connection.concurrency > 1;
  const endsOnTime = bolt && (bolt.eventTime || timeFeature(bolt) === "windows");
  const hooks = { flush: bolt?.flush || isConcurrent, finish: bolt?.finish || endsOnTime };
  const features = {
    state: connection.stateIsSaved,
    "event-time": connection.hasEventTimeFeature,
    concurrency: isConcurrent,
    process_many: bolt?.processMany,
  };
  return {
    version: 1,
    codec: codec.name,
    role,
    hooks: present(hooks),
    features: present(features),
    escape: ["map", "number"],
  };
}

function present(candidates: Record<string, unknown>): string[] {
  return Object.keys(candidates).filter((name) => candidates[name]);
}

/**
 * Answers the batch protocol's requests for one component. The caller supplies the input bytes and the function that
 * writes the output, so tests need no pipe.
 */
export class BatchServer {
  readonly handler: Handler;
  readonly outbox: BatchOutbox;
  readonly #codec: Codec;
  readonly #profile: Profile | undefined;

  static async start(
    subject: ComponentWithRole,
    connection: Connection,
    codec: Codec,
    profile?: Profile,
  ): Promise<BatchServer> {
    const server = new BatchServer(subject, connection, codec, profile);
    if (server.handler instanceof BoltHandler) await server.handler.loadTimerService();
    return server;
  }

  private constructor(subject: ComponentWithRole, connection: Connection, codec: Codec, profile: Profile | undefined) {
    this.#codec = profile?.timeCodec(codec) ?? codec;
    this.#profile = profile;
    this.outbox = new BatchOutbox(this.#codec, profile?.timeWrites(connection.write) ?? connection.write);
    this.handler =
      subject.role === "bolt"
        ? new BoltHandler(subject.component, connection, this.outbox)
        : new SpoutHandler(subject.component, connection, this.outbox);
  }

  /** Returns the next request, or the next list of task ids. Returns undefined until a whole frame has arrived. */
  decode(bytes: ByteQueue): Request | number[] | undefined {
    const body = this.#codec.takeBody(bytes);
    if (body === undefined) return undefined;
    const message = this.#codec.decode(body) as Request | { command: "task_ids"; tasks: number[] };
    if (message.command === "tuples" && body.includes(MARKER)) readEscapes(message.values);
    return message.command === "task_ids" ? message.tasks : message;
  }

  async answer(request: Request): Promise<void> {
    const perform = () => this.handler.answer(request);
    const keys = await (this.#profile ? this.#profile.timeHooks(perform) : perform());
    this.outbox.flush({ command: "sync", ...keys, ...(this.#profile && { profile: this.#profile.totals() }) });
  }
}
