import { OPEN_MAP, skipSpace } from "../../../values/json/tokens.ts";
import { Message } from "../message.ts";
import { CR, LF } from "../syntax.ts";
import type { FrameSink, Framing } from "./framing.ts";

const END = Buffer.from("end");
/**
 * The most pieces of broken JSON that are tried in the search for one message. It limits the time that the search
 * takes.
 */
const MAX_BROKEN_CANDIDATES = 100;

interface Found {
  readonly start: number;
  readonly message: Message;
}

/**
 * Storm's framing: a JSON object, and then a line that is exactly `end`. Any other text in the frame is stray output.
 */
export class ClassicJsonFraming implements Framing {
  #searched = 0;
  /** True if the bytes that were searched so far hold an opening brace, so that a message may have begun. */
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

  /**
   * Passes on the complete lines before the first opening brace as stray output. They cannot be part of a message, so
   * they are logged at once instead of with the next frame.
   */
  #cutStrayLines(pending: Buffer, sink: FrameSink): number {
    if (this.#opened) return 0;
    const fresh = pending.subarray(this.#searched);
    const brace = fresh.indexOf(OPEN_MAP);
    this.#opened = brace >= 0;
    const lineEnd = fresh.lastIndexOf(LF, brace);
    if (lineEnd < 0) return 0;
    const taken = this.#searched + lineEnd + 1;
    sink.strayOutput(pending.subarray(0, taken));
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
    // An `end` line with no JSON object before it is not an error, because the child may just have printed "end".
    sink.strayOutput(frame);
    sink.emptyFrame(frame);
    return;
  }
  const first = readAt(body, brace);
  const { start, message } = fillsFrame(first, body) ? first : (searchBackwards(body) ?? first);
  if (message.broken) throw message.brokenFault();
  if (start > 0) sink.strayOutput(body.subarray(0, start));
  const rest = skipSpace(body, start + message.length);
  if (rest < body.length) sink.strayOutput(body.subarray(rest));
  sink.message(message);
}

function readAt(body: Buffer, start: number): Found {
  return { start, message: new Message("json", "classic", body.subarray(start)) };
}

function fillsFrame({ start, message }: Found, body: Buffer): boolean {
  return !message.broken && skipSpace(body, start + message.length) === body.length;
}

/**
 * Searches a frame from its end for an object that looks like a message. The last such object is the real message,
 * because a child sends the message after anything that it has printed.
 */
function searchBackwards(body: Buffer): Found | undefined {
  let brokenCandidates = 0;
  for (let lineEnd = body.length; lineEnd > 0; ) {
    const line = body.subarray(0, lineEnd);
    const lineStart = line.lastIndexOf(LF) + 1;
    let found: Found | undefined;
    for (let at = line.indexOf(OPEN_MAP, lineStart); at >= 0 && brokenCandidates < MAX_BROKEN_CANDIDATES; ) {
      const candidate = readAt(body, at);
      const { message } = candidate;
      if (message.has("command") || message.has("pid")) {
        found = candidate;
        if (message.broken) break;
      }
      if (message.broken && message.length > 1) brokenCandidates++;
      at = line.indexOf(OPEN_MAP, at + (message.broken ? 1 : message.length));
    }
    if (found) return found;
    lineEnd = lineStart - 1;
  }
  return undefined;
}
