import { MIB } from "../../base/sizes.ts";
import type { Builtin, OptionProblem, Options } from "../builtin.ts";
import { ServiceError } from "../service-error.ts";
import { formatOptions } from "./message-options.ts";
import { checkClient, checkRange, checkWait } from "./option-checks.ts";

export interface Message {
  readonly data: Buffer;
  readonly event?: string;
  readonly id?: string | undefined;
}

/** The interface of a protocol for live feeds. It is implemented for server-sent events and for WebSocket. */
export interface Feed {
  /** The fields that come before the message itself in a tuple, such as `event`. */
  readonly leading: readonly string[];
  /**
   * The position from which to resume after this message, or undefined if the message has none. An empty text clears
   * the position.
   */
  positionAfter(message: Message): string | undefined;
  /**
   * Connects to the feed, resuming after `position`, and passes what arrives to `reader`. Rejects when the connection
   * ends. Resolves only if the server says that the feed itself has ended.
   */
  read(position: string | undefined, reader: FeedReader, signal: AbortSignal): Promise<void>;
}

export interface FeedReader {
  opened(input: Pausable): void;
  /** Called when anything arrives, even a comment or a pong, since that shows that the connection works. */
  sawActivity(): void;
  take(message: Message): void;
  /** Called when the feed has moved on to this position without a message for the topology. */
  skipTo(position: string): void;
}

export interface Pausable {
  pause(): void;
  resume(): void;
}

/** The options that the `sse` and `websocket` spouts share. */
export const FEED_OPTIONS: Builtin["options"] = {
  url: { type: "string", secret: true, required: true, description: "The feed's address." },
  headers: { type: "map", secret: true, description: "Request headers, such as `Authorization`." },
  ...formatOptions(["json", "keys", "text"]),
  silence: { type: "duration", description: "Reconnect when nothing has arrived for this long.", default: "60s" },
  max_message: { type: "integer", description: "The most bytes in a message.", default: 16 * MIB },
};

export function checkFeed(options: Options, scheme: "http" | "ws"): OptionProblem[] {
  return [
    ...checkClient(options, scheme),
    ...checkWait(options, "silence"),
    ...checkRange(options, "max_message", 1, 64 * MIB),
  ];
}

/**
 * The error for a message that is too large. It ends the run, since the feed would send the same message after a
 * reconnection.
 */
export function tooLarge({ max_message: limit }: Options): ServiceError {
  return new ServiceError(`it sent a message of over ${limit} bytes. Raise "max_message"`, true);
}
