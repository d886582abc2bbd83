import { finished } from "node:stream/promises";
import type { Builtin, Options } from "../builtin.ts";
import { ServiceError } from "../service-error.ts";
import { exchange, headersFor, LONGEST_RETRY_AFTER_MS, statusError } from "./client.ts";
import { checkFeed, FEED_OPTIONS, type Feed, type FeedReader, type Message, tooLarge } from "./feed.ts";
import { FeedSpout } from "./feed-spout.ts";
import { messageFields } from "./message-options.ts";
import { type Block, SseParser } from "./sse-parser.ts";

const EVENT_STREAM = "text/event-stream";
const LEADING = ["event"];
const FITS_A_HEADER = /^[\t -~\x80-\xff]*$/;

export const sseSpout: Builtin = {
  name: "sse",
  role: "spout",
  description: "Emits the events of a [live feed](web.md#live-feeds) of server-sent events.",
  guarantee:
    "Every event that the spout emits is processed or becomes a dead letter. If each event has an id and the server " +
    "supports `Last-Event-ID`, `state` counts each event once, also across reconnects and runs. If the feed has no " +
    "ids, a reconnect may miss events, and the run then ends with exit code 3.",
  options: { ...FEED_OPTIONS, events: { type: "list", description: "Emit only events of these types." } },
  fields: messageFields(LEADING),
  maxParallelism: 1,
  check: (options) => checkFeed(options, "http"),
  input: () => "live",
  start: (context, events) => new FeedSpout(context, events, new EventStream(context.options)),
};

/** A feed of server-sent events. Its position is the last `id` that the server sent. */
class EventStream implements Feed {
  readonly leading = LEADING;
  private readonly options: Options;
  private retryMs = 0;

  constructor(options: Options) {
    this.options = options;
  }

  positionAfter({ id }: Message): string | undefined {
    return id === undefined ? undefined : positionOf(id);
  }

  async read(position: string | undefined, reader: FeedReader, signal: AbortSignal): Promise<void> {
    const url = new URL(this.options.url as string);
    const headers = headersFor(this.options, { accept: EVENT_STREAM, "cache-control": "no-cache" });
    if (position !== undefined) headers["last-event-id"] = position;
    const response = await exchange(url, { method: "GET", headers, signal });
    if (response.statusCode === 204) return;
    if (response.statusCode !== 200) throw statusError(response, url);
    if (!response.headers["content-type"]?.toLowerCase().startsWith(EVENT_STREAM)) {
      throw new ServiceError(`its answer is not of type ${EVENT_STREAM}. Check "url"`, true);
    }
    const parser = new SseParser(this.options.max_message as number, {
      block: (block) => this.pass(block, reader),
      retry: (ms) => {
        this.retryMs = Math.min(ms, LONGEST_RETRY_AFTER_MS);
      },
    });
    response.setEncoding("latin1").on("data", (text: string) => {
      reader.sawActivity();
      if (!response.errored && !parser.push(text)) response.destroy(tooLarge(this.options));
    });
    reader.opened(response);
    await finished(response).catch((error) => {
      if (error.code !== "ECONNRESET") throw error;
    });
    throw new ServiceError("it closed the connection", false, this.retryMs);
  }

  /**
   * Passes a block to `reader` as a message. If the block has no data or its event type is not wanted, only its id is
   * passed, as the new position.
   */
  private pass({ id, event: name, data }: Block, reader: FeedReader): void {
    const event = name ? Buffer.from(name, "latin1").toString() : "message";
    const isWanted = (this.options.events as string[] | undefined)?.includes(event) ?? true;
    if (isWanted && data !== undefined) reader.take({ id, event, data: Buffer.from(data, "latin1") });
    else if (id !== undefined) reader.skipTo(positionOf(id));
  }
}

/**
 * Returns the position for an event id, which is the id itself. If the id cannot be sent back in an HTTP header,
 * returns an empty text, which clears the position.
 */
function positionOf(id: string): string {
  return FITS_A_HEADER.test(id) ? id : "";
}
