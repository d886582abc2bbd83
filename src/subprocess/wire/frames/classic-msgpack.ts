import { MalformedError, skipValue } from "../../../values/scan.ts";
import { Message } from "../message.ts";
import { containerHeader, startsArray, startsMap, startsText } from "../syntax.ts";
import type { FrameSink, Framing } from "./framing.ts";

/** pyleus's framing: msgpack maps end to end. Anything between them is stray text. */
export class ClassicMsgpackFraming implements Framing {
  /** How far the current message has been walked, and how many values it still lacks from there. */
  #walked = 0;
  #lacking = 0;

  cut(pending: Buffer, sink: FrameSink): number {
    if (this.#lacking === 0) {
      const stray = strayLength(pending);
      if (stray > 0) sink.stray(pending.subarray(0, stray));
      if (stray > 0 || !startsMessage(pending, 0)) return stray;
      this.#walked = 0;
      this.#lacking = 1;
    }
    if (!this.#walk(pending)) return 0;
    const message = new Message("msgpack", "classic", pending.subarray(0, this.#walked));
    if (message.broken) throw message.brokenFault();
    sink.message(message);
    return message.length;
  }

  #walk(pending: Buffer): boolean {
    for (; this.#lacking > 0; this.#lacking--) {
      if (this.#walked === pending.length) return false;
      const byte = pending[this.#walked];
      const step =
        startsMap(byte) || startsArray(byte) ? containerHeader(pending, this.#walked) : this.#scalar(pending);
      if (!step) return false;
      this.#walked = step.end;
      this.#lacking += step.items;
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

/** Whole UTF-8 characters are skipped, because their later bytes look like the start of a map. */
function strayLength(bytes: Buffer): number {
  let at = 0;
  while (at < bytes.length) {
    const length = characterLength(bytes, at);
    if (length === undefined || (length === 1 && startsMessage(bytes, at) !== false)) break;
    at += length;
  }
  return at;
}

/** Undefined if that depends on bytes yet to come. A byte that starts no character counts as one. */
function characterLength(bytes: Buffer, at: number): number | undefined {
  const lead = bytes[at];
  const length = lead < 0xc2 || lead > 0xf4 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  for (let next = at + 1; next < at + length; next++) {
    if (next === bytes.length) return undefined;
    if (bytes[next] >> 6 !== 0b10) return 1;
  }
  return length;
}

/** A message is a map whose first key is text. Undefined if that depends on bytes yet to come. */
function startsMessage(bytes: Buffer, at: number): boolean | undefined {
  if (!startsMap(bytes[at])) return false;
  const header = containerHeader(bytes, at);
  if (!header) return undefined;
  if (header.items === 0) return true;
  return header.end === bytes.length ? undefined : startsText(bytes[header.end]);
}
