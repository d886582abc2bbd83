import { OPEN_MAP, skipSpace } from "../../../values/json/tokens.ts";
import { Message } from "../message.ts";
import { CR, LF } from "../syntax.ts";
import type { FrameSink, Framing } from "./framing.ts";

const END = Buffer.from("end");
/** Bounds the search for a message among text that only looks like JSON. */
const MAX_FALSE_STARTS = 100;

interface Found {
  readonly start: number;
  readonly message: Message;
}

/** Storm's framing: a JSON object, then a line that is exactly `end`. Anything else in the frame is stray. */
export class ClassicJsonFraming implements Framing {
  #searched = 0;
  /** There is a brace among the bytes searched, so a message may have begun. */
  #opened = false;

  cut(pending: Buffer, sink: FrameSink): number {
    const end = findEndLine(pending, Math.max(0, this.#searched - END.length));
    const taken = end < 0 ? this.#cutStrayLines(pending, sink) : end + END.length + 1;
    this.#searched = end < 0 ? pending.length - taken : 0;
    if (end >= 0) {
      this.#opened = false;
      readFrame(pending.subarray(0, taken), end, sink);
    }
    return taken;
  }

  /** Lines that cannot begin a message are logged at once, without waiting for the next frame. */
  #cutStrayLines(pending: Buffer, sink: FrameSink): number {
    if (this.#opened) return 0;
    const fresh = pending.subarray(this.#searched);
    const brace = fresh.indexOf(OPEN_MAP);
    this.#opened = brace >= 0;
    const lineEnd = fresh.lastIndexOf(LF, brace);
    if (lineEnd < 0) return 0;
    const taken = this.#searched + lineEnd + 1;
    sink.stray(pending.subarray(0, taken));
    return taken;
  }
}

function findEndLine(bytes: Buffer, from: number): number {
  for (let at = bytes.indexOf(END, from); at >= 0; at = bytes.indexOf(END, at + END.length)) {
    if ((at === 0 || endsLine(bytes[at - 1])) && endsLine(bytes[at + END.length])) return at;
  }
  return -1;
}

function endsLine(byte: number): boolean {
  return byte === LF || byte === CR;
}

function readFrame(frame: Buffer, end: number, sink: FrameSink): void {
  const body = frame.subarray(0, end);
  const brace = body.indexOf(OPEN_MAP);
  if (brace < 0) {
    // A printed word "end" looks just like this, so it cannot be a fault.
    sink.stray(frame);
    sink.emptyFrame(frame);
    return;
  }
  const first = readAt(body, brace);
  const { start, message } = fillsFrame(first, body) ? first : (searchBackwards(body) ?? first);
  if (message.broken) throw message.brokenFault();
  if (start > 0) sink.stray(body.subarray(0, start));
  const rest = skipSpace(body, start + message.length);
  if (rest < body.length) sink.stray(body.subarray(rest));
  sink.message(message);
}

function readAt(body: Buffer, start: number): Found {
  return { start, message: new Message("json", "classic", body.subarray(start)) };
}

function fillsFrame({ start, message }: Found, body: Buffer): boolean {
  return !message.broken && skipSpace(body, start + message.length) === body.length;
}

/** What a child prints comes before the message that it then sends, so the last one that looks like a message wins. */
function searchBackwards(body: Buffer): Found | undefined {
  let falseStarts = 0;
  for (let lineEnd = body.length; lineEnd > 0; ) {
    const line = body.subarray(0, lineEnd);
    const lineStart = line.lastIndexOf(LF) + 1;
    let found: Found | undefined;
    for (let at = line.indexOf(OPEN_MAP, lineStart); at >= 0 && falseStarts < MAX_FALSE_STARTS; ) {
      const candidate = readAt(body, at);
      const { message } = candidate;
      if (message.has("command") || message.has("pid")) {
        found = candidate;
        if (message.broken) break;
      }
      if (message.broken && message.length > 1) falseStarts++;
      at = line.indexOf(OPEN_MAP, at + (message.broken ? 1 : message.length));
    }
    if (found) return found;
    lineEnd = lineStart - 1;
  }
  return undefined;
}
