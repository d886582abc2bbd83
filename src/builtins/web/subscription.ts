import { duration } from "../../base/number-text.ts";
import { Backoff, WEB_BACKOFF } from "../backoff.ts";
import type { BuiltinContext } from "../builtin.ts";
import { ServiceError, serviceError } from "../service-error.ts";
import type { Feed, Message, Pausable } from "./feed.ts";

/**
 * After a connection has lasted this long, the backoff starts again from its shortest wait, even if no message came.
 */
const STABLE_CONNECTION_MS = 10_000;

export interface Subscriber {
  readonly origin: string;
  readonly silenceMs: number;
  /** The position from which to resume, so that no message that the subscriber has taken comes again. */
  position(): string | undefined;
  take(message: Message): void;
  skipTo(position: string): void;
  opened(): void;
  /** Called when a part of the feed was missed and cannot be read again. */
  missed(): void;
}

/** Keeps one connection to a feed: notices silence, reconnects with backoff, and says what may have been missed. */
export class Subscription {
  private readonly feed: Feed;
  private readonly subscriber: Subscriber;
  private readonly context: BuiltinContext;
  private readonly stopper = new AbortController();
  private readonly backoff: Backoff;
  private input: Pausable | undefined;
  private silenceTimer: NodeJS.Timeout | undefined;
  private isPaused = false;
  private openedAt: number | undefined;
  private lastActivityAt = 0;
  /**
   * When the current connection opened or brought its last message, whichever is later. `quietBeforeMs` is the time
   * without a message on earlier connections.
   */
  private quietSince = 0;
  private quietBeforeMs = 0;
  /**
   * When the last connection closed. It is undefined if the last try failed to connect, or if a message has come since.
   */
  private closedAt: number | undefined;

  constructor(context: BuiltinContext, feed: Feed, subscriber: Subscriber) {
    this.feed = feed;
    this.context = context;
    this.subscriber = subscriber;
    this.backoff = new Backoff(subscriber.origin, WEB_BACKOFF, context, () => this.stopper.signal.aborted);
  }

  /**
   * How long the feed has had no message. The time between two connections counts only after the second one has also
   * closed without a message. Until then, it is not known whether messages were waiting on the server in that time.
   */
  get quietMs(): number {
    if (this.input) return this.quietBeforeMs + performance.now() - this.quietSince;
    return this.closedAt === undefined ? 0 : this.quietBeforeMs;
  }

  /**
   * Reads the feed, and reconnects when needed. Resolves when the feed has ended or `stop` is called. Rejects on an
   * error that reconnecting cannot fix.
   */
  async run(): Promise<void> {
    await this.backoff.retry(() => this.connect());
  }

  /** Pauses or resumes reading. While paused, nothing is read from the socket, so the server has to wait. */
  setPaused(on: boolean): void {
    if (on === this.isPaused) return;
    this.isPaused = on;
    if (on) this.input?.pause();
    else {
      this.silenceTimer?.refresh();
      this.input?.resume();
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
    this.silenceTimer = setTimeout(() => (this.isPaused && this.input) || connection.abort(silent), silenceMs);
    try {
      const reader = {
        opened: (input: Pausable) => this.opened(input, position),
        sawActivity: () => this.sawActivity(),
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
      if (this.input && performance.now() - this.openedAt >= STABLE_CONNECTION_MS) this.backoff.succeeded();
      throw failure;
    } finally {
      if (this.input) this.quietBeforeMs += performance.now() - (this.closedAt ?? this.quietSince);
      this.closedAt = this.input && performance.now();
      clearTimeout(this.silenceTimer);
      this.input = this.silenceTimer = undefined;
      this.stopper.signal.removeEventListener("abort", abort);
      abort();
    }
  }

  private opened(input: Pausable, position: string | undefined): void {
    const { origin } = this.subscriber;
    const { label, log } = this.context;
    this.backoff.reconnected();
    if (this.openedAt === undefined) {
      log("info", label, `connected to ${origin}${position === undefined ? "" : ", resuming after its last message"}`);
    } else if (position === undefined) {
      const gap = `what it sent in the last ${duration(performance.now() - this.lastActivityAt)}`;
      log("warn", label, `reconnected to ${origin} with no position, so ${gap}, and any backlog it held, was missed`);
      this.subscriber.missed();
    }
    this.openedAt = this.quietSince = performance.now();
    this.input = input;
    if (this.isPaused) input.pause();
    this.sawActivity();
    this.subscriber.opened();
  }

  private sawActivity(): void {
    this.lastActivityAt = performance.now();
    this.silenceTimer?.refresh();
  }
}
