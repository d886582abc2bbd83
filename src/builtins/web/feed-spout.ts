import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { counted } from "../../base/number-text.ts";
import { MIB } from "../../base/sizes.ts";
import { BATCH_BYTES } from "../../model/limits.ts";
import type { Answer, Request, TaskEvents } from "../../model/task.ts";
import { encodeRows } from "../../values/encode.ts";
import type { BuiltinContext } from "../builtin.ts";
import { EndingError } from "../serial-task.ts";
import type { Feed, Message } from "./feed.ts";
import { MessageDecoder } from "./message-decoder.ts";
import { PushSpout } from "./push-spout.ts";
import { Subscription } from "./subscription.ts";

/** When this many bytes of messages are waiting for the topology, the spout stops reading the feed. */
const BUFFER_BYTES = MIB;
const MESSAGE_OVERHEAD_BYTES = 128;

const POSITION_KEY = "position";

/** A spout that emits a live feed's messages, and keeps the position of the last one in its state. */
export class FeedSpout extends PushSpout {
  private readonly feed: Feed;
  private readonly origin: string;
  /**
   * The text that is put in front of the position in state. It holds a format version and a hash of the feed's URL. The
   * URL is hashed because its path may be secret.
   */
  private readonly positionPrefix: string;
  private readonly decoder: MessageDecoder;
  private readonly subscription: Subscription;
  private readonly messages: Message[] = [];
  /**
   * For a message that waits to be emitted, the later position that the feed reached without sending another message.
   * That position becomes the spout's position when the message is emitted.
   */
  private readonly skips = new WeakMap<Message, string>();
  private bufferedBytes = 0;
  private emittedPosition: string | undefined;
  private isPositionReported = true;
  private isOpen = false;
  private isDeactivated = false;
  /**
   * Set once a part of the feed was missed, and says whether the engine has been told. Only the first gap is reported,
   * since one is enough to set the exit code.
   */
  private gap: "unreported" | "reported" | undefined;
  private outcome: "done" | EndingError | undefined;

  constructor(context: BuiltinContext, events: TaskEvents, feed: Feed) {
    super(context, events);
    const { origin, pathname } = new URL(context.options.url as string);
    this.feed = feed;
    this.origin = origin;
    this.positionPrefix = `v1 feed=${createHash("sha256").update(`${origin}${pathname}`).digest("hex").slice(0, 12)} `;
    this.decoder = new MessageDecoder(context, feed.leading);
    this.subscription = new Subscription(context, feed, {
      origin,
      silenceMs: context.options.silence as number,
      position: () => (this.positionAfter(this.messages) ?? this.emittedPosition) || undefined,
      take: (message) => this.take(message),
      skipTo: (position) => this.skipTo(position),
      opened: () => {
        this.isOpen = true;
        this.wake();
      },
      missed: () => {
        this.gap ??= "unreported";
      },
    });
  }

  get quietMs(): number {
    return this.subscription.quietMs;
  }

  protected get failure(): string {
    return `could not read the feed at ${this.origin}`;
  }

  protected async open(): Promise<void> {
    this.isDurable = true;
    this.events.state();
    const stored = this.context.stored.get(POSITION_KEY);
    if (stored === this.positionPrefix)
      this.log("warn", "it has no position, so what was sent between runs was missed");
    else if (stored?.startsWith(this.positionPrefix)) this.emittedPosition = stored.slice(this.positionPrefix.length);
    else if (stored) this.log("warn", "its stored position belongs to another feed, so it reads this one from now on");
    void this.subscribe();
    while (!this.isOpen && !this.outcome && !this.isEnding) await this.change();
    if (!this.isOpen && this.outcome instanceof EndingError) throw this.outcome;
  }

  protected override async handle(request: Request): Promise<Answer> {
    const answer = await super.handle(request);
    if (this.gap !== "unreported") return answer;
    this.gap = "reported";
    return { ...answer, loss: `missed part of its feed, having no position to resume from` };
  }

  protected emitWaiting(count: number): Answer | undefined {
    if (this.messages.length > 0) {
      this.emit(count);
      return {};
    }
    if (!this.isPositionReported) this.reportPosition();
    if (this.outcome instanceof EndingError) throw this.outcome;
    return this.outcome && { done: true };
  }

  protected handleControl({ command }: Request): void {
    if (command !== "activate" && command !== "deactivate") return;
    this.isDeactivated = command === "deactivate";
    this.applyBackpressure();
    // Without a position, a later run could not read these messages again, so they are emitted now.
    if (this.isDeactivated && this.hasUnresumableMessages()) while (this.messages.length > 0) this.emit(Infinity);
  }

  protected async release(): Promise<void> {
    this.subscription.stop();
    if (this.hasUnresumableMessages()) {
      this.log("warn", `dropped ${counted(this.messages.length, "message")} that came as the run was ending`);
    }
  }

  private async subscribe(): Promise<void> {
    this.outcome = await this.subscription.run().then(
      () => "done" as const,
      ({ message }) => new EndingError("fatal", `${this.failure}: ${message}`),
    );
    this.wake();
  }

  private take(message: Message): void {
    this.messages.push(message);
    this.bufferedBytes += message.data.length + MESSAGE_OVERHEAD_BYTES;
    this.applyBackpressure();
    this.wake();
  }

  private skipTo(position: string): void {
    const last = this.messages.at(-1);
    if (last) this.skips.set(last, position);
    else if (position !== this.emittedPosition) {
      this.emittedPosition = position;
      this.isPositionReported = false;
      this.wake();
    }
  }

  private reportPosition(): void {
    // A prefix with no position after it tells the next run that it has missed messages.
    this.events.state([POSITION_KEY, this.positionPrefix + (this.emittedPosition ?? "")]);
    this.isPositionReported = true;
  }

  private applyBackpressure(): void {
    this.subscription.setPaused(this.isDeactivated || this.bufferedBytes >= BUFFER_BYTES);
  }

  private hasUnresumableMessages(): boolean {
    return this.messages.length > 0 && !(this.positionAfter(this.messages) ?? this.emittedPosition);
  }

  private positionAfter(messages: readonly Message[]): string | undefined {
    let position: string | undefined;
    for (let index = messages.length - 1; index >= 0 && position === undefined; index--) {
      position = this.skips.get(messages[index]) ?? this.feed.positionAfter(messages[index]);
    }
    return position;
  }

  private emit(count: number): void {
    const bounds: number[] = [];
    let bytes = 0;
    for (const { data } of this.messages) {
      bounds.push(bytes, bytes + data.length);
      bytes += data.length;
      if (bounds.length / 2 >= count || bytes >= BATCH_BYTES) break;
    }
    const group = this.messages.splice(0, bounds.length / 2);
    this.decoder.decode(
      { text: Buffer.concat(group.map(({ data }) => data)), bounds },
      {
        good: (rows) => this.events.emit({ stream: "default", rows }),
        bad: (index, reason) => this.refuse(group[index], reason),
      },
      group.map(({ event }) => event),
    );
    this.emittedPosition = this.positionAfter(group) ?? this.emittedPosition;
    this.reportPosition();
    this.bufferedBytes -= bytes + group.length * MESSAGE_OVERHEAD_BYTES;
    this.applyBackpressure();
  }

  private refuse({ data }: Message, reason: string): void {
    this.events.emit({
      stream: "default",
      rows: encodeRows([[isUtf8(data) ? data.toString() : data]], "msgpack"),
      refusal: `${this.context.component.name}, stream default: a message from ${this.origin} ${reason}`,
    });
  }
}
