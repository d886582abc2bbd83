import { MIB } from "../../engine/limits.ts";
import type { Builtin, OptionProblem, Options } from "../builtin.ts";
import { ServiceError } from "../service-error.ts";
import { formatOptions } from "./message-options.ts";
import { checkClient, checkRange, checkWait } from "./option-checks.ts";

export interface Message {
  readonly data: Buffer;
  readonly event?: string;
  readonly id?: string | undefined;
}

/** One kind of live feed. */
export interface Feed {
  /** The fields that come before a whole message. */
  readonly leading: readonly string[];
  /** Where to carry on after this message, if it says. Empty text forgets the position. */
  positionAfter(message: Message): string | undefined;
  /** Reads until the connection ends. It resolves only if the feed has ended for good. */
  read(position: string | undefined, reader: FeedReader, signal: AbortSignal): Promise<void>;
}

export interface FeedReader {
  opened(flow: Flow): void;
  /** Something arrived, if only a comment or a pong. */
  heard(): void;
  take(message: Message): void;
  /** The feed has moved on to this position without a message for the topology. */
  skipTo(position: string): void;
}

export interface Flow {
  pause(): void;
  resume(): void;
}

/** What the `sse` and `websocket` spouts share. */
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

/** A resumed feed would send the same message again, so reconnecting cannot help. */
export function tooLarge({ max_message: limit }: Options): ServiceError {
  return new ServiceError(`it sent a message of over ${limit} bytes. Raise "max_message"`, true);
}
