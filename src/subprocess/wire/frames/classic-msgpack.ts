import { MalformedError, skipValue } from "../../../values/scan.ts";
import { Message } from "../message.ts";
import { containerHeader, startsArray, startsMap, startsText } from "../syntax.ts";
import type { FrameSink, Framing } from "./framing.ts";

/** The framing of pyleus: msgpack maps that follow each other directly. Any bytes between them are stray output. */
export class ClassicMsgpackFraming implements Framing {
  /**
   * `#walked` is the number of bytes of the current message that were examined. `#missingValues` is the number of
   * values that must still follow before the message is complete.
   */
  #walked = 0;
  #missingValues = 0;

  cut(pending: Buffer, sink: FrameSink): number {
    if (this.#missingValues === 0) {
      const stray = strayLength(pending);
      if (stray > 0) sink.strayOutput(pending.subarray(0, stray));
      if (stray > 0 || !startsMessage(pending, 0)) return stray;
      this.#walked = 0;
      this.#missingValues = 1;
    }
    if (!this.#walk(pending)) return 0;
    const message = new Message("msgpack", "classic", pending.subarray(0, this.#walked));
    if (message.broken) throw message.brokenFault();
    sink.message(message);
    return message.length;
  }

  #walk(pending: Buffer): boolean {
    for (; this.#missingValues > 0; this.#missingValues--) {
      if (this.#walked === pending.length) return false;
      const byte = pending[this.#walked];
      const step =
        startsMap(byte) || startsArray(byte) ? containerHeader(pending, this.#walked) : this.#scalar(pending);
      if (!step) return false;
      this.#walked = step.end;
      this.#missingValues += step.items;
    }
    return true;
  }

  #scalar(pending: Buffer): { end: number; items: 0 } | undefined {
    try {
      const end = skipValue("msgpack", pending, this.#walked, pending.length);
      return end < 0 ? undefined : { end, items: 0 };
    } catch (error) {
      throw error instanceof MalformedError ? new Message("msgpack", "classic", pending).brokenFault() : error;
    }
  }
}

/**
 * Returns the number of bytes before the next possible message. It skips whole UTF-8 characters, because the later
 * bytes of a character look like the start of a msgpack map.
 */
function strayLength(bytes: Buffer): number {
  let at = 0;
  while (at < bytes.length) {
    const length = characterLength(bytes, at);
    if (length === undefined || (length === 1 && startsMessage(bytes, at) !== false)) break;
    at += length;
  }
  return at;
}

/**
 * Returns the length of the UTF-8 character at `at`, or undefined if more bytes must arrive to know it. A byte that
 * starts no valid character has the length 1.
 */
function characterLength(bytes: Buffer, at: number): number | undefined {
  const lead = bytes[at];
  const length = lead < 0xc2 || lead > 0xf4 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  for (let next = at + 1; next < at + length; next++) {
    if (next === bytes.length) return undefined;
    if (bytes[next] >> 6 !== 0b10) return 1;
  }
  return length;
}

/**
 * Whether a message starts at `at`. A message is a map whose first key is a text. The result is undefined if more bytes
 * must arrive to know it.
 */
function startsMessage(bytes: Buffer, at: number): boolean | undefined {
  if (!startsMap(bytes[at])) return false;
  const header = containerHeader(bytes, at);
  if (!header) return undefined;
  if (header.items === 0) return true;
  return header.end === bytes.length ? undefined : startsText(bytes[header.end]);
}
