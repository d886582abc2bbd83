import { timeFeature } from "../bolt-setup.ts";
import type { ByteQueue } from "../io/byte-queue.ts";
import type { Session } from "../runner.ts";
import type { Player } from "../session.ts";
import { MARKER, readEscapes } from "../values/escapes.ts";
import { BatchLink } from "./batch-link.ts";
import { BoltHandler } from "./bolt-handler.ts";
import type { Codec } from "./codecs.ts";
import type { Profile } from "./profile.ts";
import type { Handler, Request } from "./requests.ts";
import { SpoutHandler } from "./spout-handler.ts";

/** The `polybolt` key of the reply to the handshake. */
export function acceptance({ role, component }: Player, codec: Codec, session: Session): object {
  const bolt = role === "bolt" ? component : undefined;
  const isConcurrent = bolt && session.concurrency > 1;
  const endsOnTime = bolt && (bolt.eventTime || timeFeature(bolt) === "windows");
  const hooks = { flush: bolt?.flush || isConcurrent, finish: bolt?.finish || endsOnTime };
  const features = { state: session.stateIsSaved, concurrency: isConcurrent, process_many: bolt?.processMany };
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

/** Serves one component over the batch protocol, whatever carries the bytes. */
export class BatchDriver {
  readonly handler: Handler;
  readonly link: BatchLink;
  readonly #codec: Codec;
  readonly #profile: Profile | undefined;

  static async start(player: Player, session: Session, codec: Codec, profile?: Profile): Promise<BatchDriver> {
    const driver = new BatchDriver(player, session, codec, profile);
    if (driver.handler instanceof BoltHandler) await driver.handler.loadTimerService();
    return driver;
  }

  private constructor(player: Player, session: Session, codec: Codec, profile: Profile | undefined) {
    this.#codec = profile?.timeCodec(codec) ?? codec;
    this.#profile = profile;
    this.link = new BatchLink(this.#codec, profile?.timeWrites(session.write) ?? session.write);
    this.handler =
      player.role === "bolt"
        ? new BoltHandler(player.component, session, this.link)
        : new SpoutHandler(player.component, session, this.link);
  }

  /** The next request or reply with task ids, if all of it has arrived. */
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
    this.link.flush({ command: "sync", ...keys, ...(this.#profile && { profile: this.#profile.totals() }) });
  }
}
