import { createHash } from "node:crypto";
import { printable } from "../../base/printable.ts";
import { treeReader } from "../../values/decode.ts";
import type { Value } from "../../values/value.ts";
import type { Builtin, Options } from "../builtin.ts";
import { ServiceError } from "../service-error.ts";
import { headersFor, statusError } from "./client.ts";
import { checkFeed, FEED_OPTIONS, type Feed, type FeedReader, type Message, tooLarge } from "./feed.ts";
import { FeedSpout } from "./feed-spout.ts";
import { whyNotJson } from "./message-decoder.ts";
import { messageFields } from "./message-options.ts";

const DIGEST_LENGTH = 16;

export const websocketSpout: Builtin = {
  name: "websocket",
  role: "spout",
  description: "Emits the messages of a [live feed](web.md#live-feeds) over a WebSocket.",
  guarantee:
    "Every message that the spout emits is processed or becomes a dead letter. If each message has its own `cursor` " +
    "value and the server can resume from it, `state` counts each message once, also across reconnects and runs. " +
    "Without `cursor`, a reconnect may miss messages, and the run then ends with exit code 3.",
  options: {
    ...FEED_OPTIONS,
    send: { type: "string", secret: true, description: "Text to send on each connection, such as a subscription." },
    cursor: { type: "string", description: "The key that holds a message's position: `time_us`, or `payload.seq`." },
    cursor_param: {
      type: "string",
      description: "The query parameter that sends the position on reconnecting.",
      default: "cursor",
    },
  },
  fields: messageFields(),
  maxParallelism: 1,
  check: (options) => checkFeed(options, "ws"),
  input: () => "live",
  start: (context, events) => new FeedSpout(context, events, new SocketFeed(context.options)),
};

/**
 * A feed over a WebSocket. Its position is a hash of the last message, followed by that message's cursor value. Some
 * servers resume by sending that message again, and the hash lets the spout recognise and skip it.
 */
class SocketFeed implements Feed {
  readonly leading = [];
  private readonly options: Options;

  constructor(options: Options) {
    this.options = options;
  }

  positionAfter({ data }: Message): string | undefined {
    const keys = (this.options.cursor as string | undefined)?.split(".");
    if (!keys || whyNotJson(data) !== undefined) return undefined;
    let value: Value | undefined = treeReader("json", data, 0).read(0);
    for (const key of keys) value = value instanceof Map ? value.get(key) : undefined;
    return ["string", "bigint", "number"].includes(typeof value) ? `${digest(data)} ${value}` : undefined;
  }

  async read(position: string | undefined, reader: FeedReader, signal: AbortSignal): Promise<void> {
    const { WebSocket } = await import("ws");
    const { options } = this;
    const url = new URL(options.url as string);
    url.hash = "";
    if (position) url.searchParams.set(options.cursor_param as string, position.slice(DIGEST_LENGTH + 1));
    let mayRepeat = position?.slice(0, DIGEST_LENGTH);
    signal.throwIfAborted();
    const socket = new WebSocket(url, {
      headers: headersFor(options),
      maxPayload: options.max_message as number,
      // A message with invalid UTF-8 becomes one dead letter. If the library checked it, every connection would end at
      // that message.
      skipUTF8Validation: true,
      // The library would go on decompressing messages while the feed is paused, which would defeat backpressure.
      perMessageDeflate: false,
    });
    // Send pings, so that a feed with no messages still sends pongs and is not mistaken for a dead connection.
    const pinger = setInterval(
      () => socket.readyState === WebSocket.OPEN && socket.ping(),
      (options.silence as number) / 3,
    );
    signal.addEventListener("abort", () => socket.terminate());
    socket.on("open", () => {
      if (options.send !== undefined) socket.send(options.send as string);
      reader.opened(socket);
    });
    socket.on("ping", reader.sawActivity).on("pong", reader.sawActivity);
    socket.on("message", (data: Buffer) => {
      reader.sawActivity();
      if (signal.aborted) return;
      if (mayRepeat === undefined || mayRepeat !== digest(data)) reader.take({ data });
      mayRepeat = undefined;
    });
    await new Promise((_, reject) => {
      socket.on("unexpected-response", (_request, response) => reject(statusError(response, url)));
      socket.on("error", (error: NodeJS.ErrnoException) =>
        reject(error.code === "WS_ERR_UNSUPPORTED_MESSAGE_LENGTH" ? tooLarge(options) : error),
      );
      socket.on("close", (code, reason) => {
        const closeReason = printable(`${code} ${reason}`.trim());
        reject(new ServiceError(`it closed the connection (${closeReason})`, false));
      });
    }).finally(() => clearInterval(pinger));
  }
}

function digest(data: Buffer): string {
  return createHash("sha256").update(data).digest("hex").slice(0, DIGEST_LENGTH);
}
