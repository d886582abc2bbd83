import { type Frame, FrameReader, type Framing } from "./frames.ts";
import { clip, show } from "./value.ts";

export type Side = "host" | "child";
export type Serializer = "json" | "msgpack";

/**
 * Splits both pipes of one child into frames. When the child accepts the batch protocol, the reader switches to that
 * protocol's framing.
 */
export class ConversationReader {
  readonly #readers: Record<Side, FrameReader>;
  readonly #onFrame: (from: Side, frame: Frame) => void;
  #replied = false;

  constructor(serializer: Serializer | undefined, onFrame: (from: Side, frame: Frame) => void) {
    const framing = serializer === "msgpack" ? "classic-msgpack" : "classic-json";
    this.#readers = { host: new FrameReader(framing), child: new FrameReader(framing) };
    this.#onFrame = onFrame;
  }

  get framing(): Framing {
    return this.#readers.host.framing;
  }

  push(from: Side, bytes: Buffer): void {
    const reader = this.#readers[from];
    reader.push(bytes);
    for (let frame = reader.next(); frame !== undefined; frame = reader.next()) {
      if (from === "child" && !this.#replied) this.#switchFramingAfter(frame);
      this.#onFrame(from, frame);
    }
  }

  unfinished(from: Side): Frame | undefined {
    return this.#readers[from].unfinished();
  }

  #switchFramingAfter(frame: Frame): void {
    const reply = frame.kind === "message" ? frame.value : undefined;
    if (!(reply instanceof Map) || reply.has("command")) return;
    this.#replied = true;
    const accepted = reply.get("polybolt");
    if (!(accepted instanceof Map)) return;
    const framing = accepted.get("codec") === "msgpack" ? "batch-msgpack" : "batch-json";
    this.#readers.host.framing = framing;
    this.#readers.child.framing = framing;
  }
}

/**
 * Formats a frame as one line for a person to read: a message as JSON, whatever its codec, and anything else as quoted
 * text.
 */
export function showFrame(frame: Frame, limit = 400): string {
  if (frame.kind === "message") return show(frame.value, limit);
  return `${frame.kind}: ${clip(JSON.stringify(frame.bytes.toString("utf8", 0, limit)), limit)}`;
}
