import { OPEN_MAP, SPACE, skipSpace } from "../../../values/json/tokens.ts";
import { Message } from "../message.ts";
import { LF } from "../syntax.ts";
import type { FrameSink, Framing } from "./framing.ts";

const COMMAND_KEY = Buffer.from('"command"');

/** One JSON object a line. It is the `command` key that tells a frame from a printed object. */
export class BatchJsonFraming implements Framing {
  #searched = 0;

  cut(pending: Buffer, sink: FrameSink): number {
    const lineEnd = pending.indexOf(LF, this.#searched);
    this.#searched = lineEnd < 0 ? pending.length : 0;
    if (lineEnd < 0) return 0;
    const line = pending.subarray(0, lineEnd);
    const found = findFrame(line);
    if (found) {
      if (found.start > 0) sink.stray(line.subarray(0, found.start));
      sink.message(found.message);
    } else {
      sink.stray(pending.subarray(0, lineEnd + 1));
    }
    return lineEnd + 1;
  }
}

/** A frame runs to the end of its line, but a fragment of stray text may be glued to its front. */
function findFrame(line: Buffer): { start: number; message: Message } | undefined {
  let key = line.indexOf(COMMAND_KEY);
  if (key < 0) return undefined;
  let start = line[0] === OPEN_MAP ? 0 : braceBefore(line, key);
  for (;;) {
    let resume = key + 1;
    if (start >= 0) {
      const message = new Message("json", "batch", line.subarray(start));
      if (message.has("command")) {
        if (message.broken) throw message.brokenFault();
        if (skipSpace(line, start + message.length) === line.length) return { start, message };
      }
      resume = start + (message.broken ? 1 : message.length);
      if (start === braceBefore(line, key)) resume = Math.max(resume, key + 1);
    }
    key = line.indexOf(COMMAND_KEY, resume);
    if (key < 0) return undefined;
    start = braceBefore(line, key);
  }
}

/** Where the object starts whose first key is at `key`, or -1 if that is no first key. */
function braceBefore(line: Buffer, key: number): number {
  let at = key - 1;
  while (line[at] <= SPACE) at--;
  return line[at] === OPEN_MAP ? at : -1;
}
