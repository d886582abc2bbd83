import { duration } from "../../engine/words.ts";
import { Backoff, WEB_BACKOFF } from "../backoff.ts";
import type { BuiltinContext } from "../builtin.ts";
import { ServiceError, serviceError } from "../service-error.ts";
import type { Feed, Flow, Message } from "./feed.ts";

/** A connection that lasted this long starts the backoff anew, even if the feed was quiet. */
const STEADY_MS = 10_000;

export interface Subscriber {
  readonly origin: string;
  readonly silenceMs: number;
  /** Where to carry on after all that it has taken. */
  position(): string | undefined;
  take(message: Message): void;
  skipTo(position: string): void;
  opened(): void;
  /** Part of the feed is gone for good. */
  missed(): void;
}

/** Keeps one connection to a feed: notices silence, reconnects with backoff, and says what may have been missed. */
export class Subscription {
  private readonly feed: Feed;
  private readonly subscriber: Subscriber;
  private readonly context: BuiltinContext;
  private readonly stopper = new AbortController();
  private readonly backoff: Backoff;
  private flow: Flow | undefined;
  private watchdog: NodeJS.Timeout | undefined;
  private isHeld = false;
  private openedAt: number | undefined;
  private heardAt = 0;
  /** Since when this connection has brought no message, and for how long the feed had none before that. */
  private quietSince = 0;
  private quietBeforeMs = 0;
  /** When the last try ended, if that opened and no message has come since. */
  private closedAt: number | undefined;

  constructor(context: BuiltinContext, feed: Feed, subscriber: Subscriber) {
    this.feed = feed;
    this.context = context;
    this.subscriber = subscriber;
    this.backoff = new Backoff(subscriber.origin, WEB_BACKOFF, context, () => this.stopper.signal.aborted);
  }

  /** The time between two connections counts only once the second has ended with no message either. */
  get quietMs(): number {
    if (this.flow) return this.quietBeforeMs + performance.now() - this.quietSince;
    return this.closedAt === undefined ? 0 : this.quietBeforeMs;
  }

  /** Resolves when the feed has ended or is stopped. Rejects with what reconnecting cannot mend. */
  async run(): Promise<void> {
    await this.backoff.retry(() => this.connect());
  }

  /** While it is held, nothing is read from the socket, so the feed's sender must wait. */
  hold(on: boolean): void {
    if (on === this.isHeld) return;
    this.isHeld = on;
    if (on) this.flow?.pause();
    else {
      this.watchdog?.refresh();
      this.flow?.resume();
    }
  }

  stop(): void {
    this.stopper.abort();
  }

  private async connect(): Promise<void> {
    const { silenceMs } = this.subscriber;
    const connection = new AbortController();
    const abort = () => connection.abort();
    const silent = new ServiceError(`it was silent for ${duration(silenceMs)}`, false);
    const position = this.subscriber.position();
    this.stopper.signal.addEventListener("abort", abort);
    this.watchdog = setTimeout(() => (this.isHeld && this.flow) || connection.abort(silent), silenceMs);
    try {
      const reader = {
        opened: (flow: Flow) => this.opened(flow, position),
        heard: () => this.heard(),
        skipTo: this.subscriber.skipTo,
        take: (message: Message) => {
          this.backoff.succeeded();
          this.quietBeforeMs = 0;
          this.quietSince = performance.now();
          this.closedAt = undefined;
          this.subscriber.take(message);
        },
      };
      await this.feed.read(position, reader, connection.signal);
    } catch (error) {
      const failure = connection.signal.reason === silent ? silent : serviceError(error);
      // If the very first connection fails, a wrong address is more likely than an outage.
      if (this.openedAt === undefined) throw new ServiceError(failure.message, true);
      if (this.flow && performance.now() - this.openedAt >= STEADY_MS) this.backoff.succeeded();
      throw failure;
    } finally {
      if (this.flow) this.quietBeforeMs += performance.now() - (this.closedAt ?? this.quietSince);
      this.closedAt = this.flow && performance.now();
      clearTimeout(this.watchdog);
      this.flow = this.watchdog = undefined;
      this.stopper.signal.removeEventListener("abort", abort);
      abort();
    }
  }

  private opened(flow: Flow, position: string | undefined): void {
    const { origin } = this.subscriber;
    const { label, log } = this.context;
    this.backoff.reconnected();
    if (this.openedAt === undefined) {
      log("info", label, `connected to ${origin}${position === undefined ? "" : ", resuming after its last message"}`);
    } else if (position === undefined) {
      const gap = `what it sent in the last ${duration(performance.now() - this.heardAt)}`;
      log("warn", label, `reconnected to ${origin} with no position, so ${gap}, and any backlog it held, was missed`);
      this.subscriber.missed();
    }
    this.openedAt = this.quietSince = performance.now();
    this.flow = flow;
    if (this.isHeld) flow.pause();
    this.heard();
    this.subscriber.opened();
  }

  private heard(): void {
    this.heardAt = performance.now();
    this.watchdog?.refresh();
  }
}
