import { JsonText, writeJson } from "./json.ts";
import { MsgpackValue, Truncated, tagged, writeMsgpack } from "./msgpack.ts";
import type { Value } from "./value.ts";

export type Framing = "classic-json" | "classic-msgpack" | "batch-json" | "batch-msgpack";

const MAX_FRAME_BYTES = 128 * 1024 * 1024;
const FRAME_MARK = 0xc1;
const HEADER_BYTES = 5;
const NEWLINE = 0x0a;
const CLASSIC_START = /^\{|\{\s*"(?:command|pid)"/m;

/**
 * A piece of a pipe's bytes, together with its content, such as a message or stray text. `bytes` is valid only until
 * the reader is given more input.
 */
export type Frame = { readonly bytes: Buffer; readonly framing: Framing } & Content;

type Content =
  | { readonly kind: "message"; readonly value: Value; readonly json?: JsonText }
  | { readonly kind: "malformed"; readonly problem: string }
  | { readonly kind: "stray" | "oversized" | "unfinished" };

export function writeFrame(framing: Framing, message: Value, unusual = false): Buffer {
  if (framing === "classic-json") return Buffer.from(`${writeJson(message, unusual)}\nend\n`);
  if (framing === "batch-json") return Buffer.from(`${writeJson(message, unusual)}\n`);
  const body = writeMsgpack(message, unusual);
  return framing === "classic-msgpack" ? body : Buffer.concat([tagged(FRAME_MARK, 4, BigInt(body.length)), body]);
}

/** Splits one direction of a pipe into frames. After a frame whose end it cannot find, it reads no further. */
export class FrameReader {
  framing: Framing;
  #store = Buffer.alloc(0);
  #start = 0;
  #end = 0;
  /** How many of the buffered bytes are already known to hold no complete frame. */
  #examined = 0;
  #lost = false;

  constructor(framing: Framing) {
    this.framing = framing;
  }

  push(bytes: Buffer): void {
    if (this.#lost) return;
    if (this.#end + bytes.length > this.#store.length) {
      const waiting = this.#waiting();
      this.#store = Buffer.allocUnsafe(Math.max(2 * (waiting.length + bytes.length), 16_384));
      this.#start = 0;
      this.#end = waiting.copy(this.#store);
    }
    this.#end += bytes.copy(this.#store, this.#end);
  }

  next(): Frame | undefined {
    const waiting = this.#waiting();
    if (waiting.length <= this.#examined) return undefined;
    const frame = this.#cut(waiting);
    if (frame !== undefined) return frame;
    return waiting.length > MAX_FRAME_BYTES + HEADER_BYTES ? this.#giveUp({ kind: "oversized" }) : undefined;
  }

  /** Gives the part of the next frame that has arrived so far, if any. */
  unfinished(): Frame | undefined {
    const bytes = this.#waiting();
    return bytes.length > 0 ? { kind: "unfinished", framing: this.framing, bytes } : undefined;
  }

  #cut(waiting: Buffer): Frame | undefined {
    switch (this.framing) {
      case "classic-json":
        return this.#classicJson(waiting);
      case "classic-msgpack":
        return this.#classicMsgpack(waiting);
      case "batch-json":
        return this.#batchJson(waiting);
      case "batch-msgpack":
        return this.#batchMsgpack(waiting);
    }
  }

  #classicJson(waiting: Buffer): Frame | undefined {
    const from = Math.max(0, this.#examined - "\nend\r\n".length);
    for (let at = waiting.indexOf("\nend", from); at >= 0; at = waiting.indexOf("\nend", at + 1)) {
      const ending = /^\nend\r?\n/.exec(waiting.toString("latin1", at, at + 6))?.[0];
      if (ending === undefined) continue;
      const content = readJson(waiting.subarray(0, at));
      // Stray text becomes a frame of its own, so that the message after it can still be read.
      const messageStart = content.kind === "malformed" ? waiting.toString("latin1", 0, at).search(CLASSIC_START) : 0;
      return messageStart > 0 ? this.#take(messageStart, { kind: "stray" }) : this.#take(at + ending.length, content);
    }
    this.#examined = waiting.length;
    return undefined;
  }

  #classicMsgpack(waiting: Buffer): Frame | undefined {
    try {
      const { value, length } = new MsgpackValue(waiting);
      return this.#take(length, { kind: "message", value });
    } catch (error) {
      if (!(error instanceof Truncated)) return this.#giveUp(malformed(error));
      if (error.needed > MAX_FRAME_BYTES) return this.#giveUp({ kind: "oversized" });
      this.#examined = error.needed - 1;
      return undefined;
    }
  }

  #batchJson(waiting: Buffer): Frame | undefined {
    const end = waiting.indexOf(NEWLINE, this.#examined);
    if (end < 0) {
      this.#examined = waiting.length;
      return undefined;
    }
    if (end > MAX_FRAME_BYTES) return this.#giveUp({ kind: "oversized" });
    const line = waiting.subarray(0, end);
    if (line.toString("latin1", 0, 1) === "{") return this.#take(end + 1, readJson(line));
    const frameStart = line.indexOf('{"command"');
    return this.#take(frameStart < 0 ? end + 1 : frameStart, { kind: "stray" });
  }

  #batchMsgpack(waiting: Buffer): Frame | undefined {
    const mark = waiting.indexOf(FRAME_MARK);
    if (mark !== 0) return this.#take(mark < 0 ? waiting.length : mark, { kind: "stray" });
    if (waiting.length < HEADER_BYTES) return undefined;
    const size = waiting.readUInt32BE(1);
    if (size > MAX_FRAME_BYTES) return this.#giveUp({ kind: "oversized" });
    const end = HEADER_BYTES + size;
    return waiting.length < end ? undefined : this.#take(end, readMsgpack(waiting.subarray(HEADER_BYTES, end)));
  }

  #waiting(): Buffer {
    return this.#store.subarray(this.#start, this.#end);
  }

  #take(length: number, content: Content): Frame {
    const bytes = this.#waiting().subarray(0, length);
    this.#start += length;
    this.#examined = 0;
    return { ...content, bytes, framing: this.framing };
  }

  #giveUp(content: Content): Frame {
    this.#lost = true;
    return this.#take(this.#end - this.#start, content);
  }
}

function readJson(body: Buffer): Content {
  try {
    const json = new JsonText(body.toString());
    return { kind: "message", value: json.value, json };
  } catch (error) {
    return malformed(error);
  }
}

function readMsgpack(body: Buffer): Content {
  try {
    const { value, length } = new MsgpackValue(body);
    if (length === body.length) return { kind: "message", value };
    return { kind: "malformed", problem: `its length is ${body.length}, but its value takes ${length} bytes` };
  } catch (error) {
    return malformed(error);
  }
}

function malformed(error: unknown): Content {
  return { kind: "malformed", problem: (error as Error).message };
}
