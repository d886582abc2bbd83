import { setTimeout as sleep } from "node:timers/promises";
import { backoff } from "../../engine/limits.ts";
import { duration } from "../../engine/words.ts";
import { ServiceError, serviceError } from "../service-error.ts";
import { RECONNECT_BACKOFF_MS } from "./client.ts";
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
  log(level: "info" | "warn", message: string): void;
}

/** Keeps one connection to a feed: notices silence, reconnects with backoff, and says what may have been missed. */
export class Subscription {
  private readonly feed: Feed;
  private readonly subscriber: Subscriber;
  private readonly stopper = new AbortController();
  private flow: Flow | undefined;
  private watchdog: NodeJS.Timeout | undefined;
  private isHeld = false;
  private openedAt: number | undefined;
  private heardAt = 0;
  private isAway = false;
  private setbacks = 0;
  /** Since when this connection has brought no message, and for how long the feed had none before that. */
  private quietSince = 0;
  private quietBeforeMs = 0;
  /** When the last try ended, if that opened and no message has come since. */
  private closedAt: number | undefined;

  constructor(feed: Feed, subscriber: Subscriber) {
    this.feed = feed;
    this.subscriber = subscriber;
  }

  /** The time between two connections counts only once the second has ended with no message either. */
  get quietMs(): number {
    if (this.flow) return this.quietBeforeMs + performance.now() - this.quietSince;
    return this.closedAt === undefined ? 0 : this.quietBeforeMs;
  }

  /** Resolves when the feed has ended or is stopped. Rejects with what reconnecting cannot mend. */
  async run(): Promise<void> {
    const { signal } = this.stopper;
    while (!signal.aborted) {
      const error = await this.connect();
      if (!error || signal.aborted) return;
      if (error.isLasting || this.openedAt === undefined) throw error;
      if (!this.isAway) this.subscriber.log("warn", `lost ${this.subscriber.origin}: ${error.message}; reconnecting`);
      if (!this.isAway && performance.now() - this.openedAt >= STEADY_MS) this.setbacks = 0;
      this.isAway = true;
      const waitMs = Math.max(error.waitMs, backoff(RECONNECT_BACKOFF_MS, this.setbacks++));
      await sleep(waitMs, undefined, { signal }).catch(() => {});
    }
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

  private async connect(): Promise<ServiceError | undefined> {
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
          this.setbacks = this.quietBeforeMs = 0;
          this.quietSince = performance.now();
          this.closedAt = undefined;
          this.subscriber.take(message);
        },
      };
      await this.feed.read(position, reader, connection.signal);
      return undefined;
    } catch (error) {
      return connection.signal.reason === silent ? silent : serviceError(error);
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
    const { origin, log } = this.subscriber;
    const verb = this.isAway ? "reconnected" : "connected";
    if (position !== undefined) log("info", `${verb} to ${origin}, resuming after its last message`);
    else if (!this.isAway) log("info", `connected to ${origin}`);
    else {
      const gap = `what it sent in the last ${duration(performance.now() - this.heardAt)}`;
      log("warn", `reconnected to ${origin} with no position, so ${gap}, and any backlog it held, was missed`);
      this.subscriber.missed();
    }
    this.isAway = false;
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
