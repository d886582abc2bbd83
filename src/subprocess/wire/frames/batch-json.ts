import { OPEN_MAP, SPACE, skipSpace } from "../../../values/json/tokens.ts";
import { Message } from "../message.ts";
import { LF } from "../syntax.ts";
import type { FrameSink, Framing } from "./framing.ts";

const COMMAND_KEY = Buffer.from('"command"');

/**
 * The batch protocol's JSON framing, which has one object on each line. Only an object with a `command` key is a frame.
 * Any other object is one that the child printed, and is stray output.
 */
export class BatchJsonFraming implements Framing {
  #searched = 0;

  cut(pending: Buffer, sink: FrameSink): number {
    const lineEnd = pending.indexOf(LF, this.#searched);
    this.#searched = lineEnd < 0 ? pending.length : 0;
    if (lineEnd < 0) return 0;
    const line = pending.subarray(0, lineEnd);
    const found = findFrame(line);
    if (found) {
      if (found.start > 0) sink.strayOutput(line.subarray(0, found.start));
      sink.message(found.message);
    } else {
      sink.strayOutput(pending.subarray(0, lineEnd + 1));
    }
    return lineEnd + 1;
  }
}

/**
 * Finds the frame in a line. A frame always ends at the end of its line, but it may not start at the beginning, because
 * the child may have printed text without a line end just before it.
 */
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

/**
 * Returns the position of the opening brace directly before the key at `key`, or -1 if that key is not the first of an
 * object.
 */
function braceBefore(line: Buffer, key: number): number {
  let at = key - 1;
  while (line[at] <= SPACE) at--;
  return line[at] === OPEN_MAP ? at : -1;
}
