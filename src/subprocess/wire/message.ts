import { CLOSE_MAP, COLON, COMMA, OPEN_LIST, QUOTE, skipSpace } from "../../values/json/tokens.ts";
import type { Codec } from "../../values/rows.ts";
import { MalformedError, type Scan, scanValues, skipValue } from "../../values/scan.ts";
import { ProtocolFault, QUOTED_BYTES, quote } from "./fault.ts";
import { unpackOwn } from "./own-msgpack.ts";
import { containerHeader, startsArray, startsMap, startsText } from "./syntax.ts";

export type Protocol = "batch" | "classic";

/** What a key of a message may hold. */
export interface Shape<T> {
  readonly name: string;
  fits(value: unknown): value is T;
}

export const TEXT: Shape<string> = { name: "text", fits: (value) => typeof value === "string" };
export const FLAG: Shape<boolean> = { name: "true or false", fits: (value) => typeof value === "boolean" };
export const LIST: Shape<unknown[]> = { name: "a list", fits: Array.isArray };
export const INTEGER: Shape<number> = {
  name: "an integer",
  fits: (value): value is number => Number.isSafeInteger(value),
};

/**
 * One message from a child. Only its top level is walked, and a key is decoded when it is asked for, so that tuples and
 * spout ids never become JavaScript values.
 */
export class Message {
  readonly codec: Codec;
  /** The bytes that the message takes up, or, if it is `broken`, those that were understood. */
  readonly length: number;
  /** It is not one well-formed map. The keys before the damage can still be read. */
  readonly broken: boolean;
  readonly #protocol: Protocol;
  readonly #bytes: Buffer;
  readonly #spans = new Map<string, readonly [start: number, end: number]>();
  #at = 0;
  #values: Scan | undefined;
  /** The first bytes as they were before a scan rewrote them. */
  #head: Buffer | undefined;

  /** `bytes` start with the message, and may go on past it. */
  constructor(codec: Codec, protocol: Protocol, bytes: Buffer) {
    this.codec = codec;
    this.#protocol = protocol;
    this.#bytes = bytes;
    try {
      this.broken = !(codec === "json" ? this.#walkObject() : this.#walkMap());
    } catch (error) {
      if (!isDamage(error)) throw error;
      this.broken = true;
    }
    this.length = this.#at;
  }

  has(key: string): boolean {
    return this.#spans.has(key);
  }

  raw(key: string): Buffer | undefined {
    const span = this.#spans.get(key);
    return span && this.#bytes.subarray(span[0], span[1]);
  }

  /** Null counts as absent. */
  get(key: string): unknown {
    const span = this.#spans.get(key);
    try {
      return (span && this.#decode(span[0], span[1])) ?? undefined;
    } catch (error) {
      throw isDamage(error) ? this.brokenFault() : error;
    }
  }

  optional<T>(key: string, shape: Shape<T>): T | undefined {
    const value = this.get(key);
    if (value === undefined || shape.fits(value)) return value;
    throw this.fault(`a message whose \`${key}\` is not ${shape.name}`);
  }

  required<T>(key: string, shape: Shape<T>): T {
    const value = this.optional(key, shape);
    if (value === undefined) throw this.fault(`a message with no \`${key}\``);
    return value;
  }

  /** The tuple values of an emit. */
  values(): Scan {
    if (this.#values) return this.#values;
    const key = this.#protocol === "batch" ? "values" : "tuple";
    const raw = this.raw(key);
    if (!raw || !this.#startsList(raw[0])) throw this.fault(`an emit whose \`${key}\` is not a list`);
    try {
      // A copy, so that one small tuple does not keep a whole chunk of the pipe in memory.
      return this.#scan(Buffer.from(raw), 0);
    } catch (error) {
      throw isDamage(error) ? this.brokenFault() : error;
    }
  }

  quoted(): string {
    return quote(this.#head ?? this.#bytes.subarray(0, this.#shownLength), this.#shownLength);
  }

  fault(what: string): ProtocolFault {
    return new ProtocolFault(`sent ${what}: ${this.quoted()}`);
  }

  brokenFault(): ProtocolFault {
    return this.fault(this.codec === "json" ? "broken JSON" : "broken msgpack");
  }

  get #shownLength(): number {
    return this.broken ? this.#bytes.length : this.length;
  }

  #walkObject(): boolean {
    this.#at = 1;
    if (this.#take(CLOSE_MAP)) return true;
    do {
      this.#at = skipSpace(this.#bytes, this.#at);
      if (this.#bytes[this.#at] !== QUOTE) return false;
      const key = this.#readKey();
      if (!this.#take(COLON)) return false;
      this.#at = skipSpace(this.#bytes, this.#at);
      this.#readValue(key);
    } while (this.#take(COMMA));
    return this.#take(CLOSE_MAP);
  }

  #take(punctuation: number): boolean {
    const at = skipSpace(this.#bytes, this.#at);
    if (this.#bytes[at] !== punctuation) return false;
    this.#at = at + 1;
    return true;
  }

  #walkMap(): boolean {
    const header = startsMap(this.#bytes[0]) && containerHeader(this.#bytes, 0);
    if (!header) return false;
    this.#at = header.end;
    for (let left = header.items; left > 0; left -= 2) {
      if (!startsText(this.#bytes[this.#at])) return false;
      this.#readValue(this.#readKey());
    }
    return true;
  }

  #readKey(): string {
    const start = this.#at;
    this.#skip();
    return this.#decode(start, this.#at) as string;
  }

  #readValue(key: string): void {
    const start = this.#at;
    // Noted first, so that a message cut off in this value still shows that it has the key.
    this.#spans.set(key, [start, start]);
    // A scan rewrites bytes in place, which must not happen to an object that was only printed.
    const isEmit = this.#protocol === "batch" && key === "values" && this.has("command");
    if (isEmit && this.#startsList(this.#bytes[start])) {
      this.#head ??= Buffer.from(this.#bytes.subarray(0, QUOTED_BYTES));
      this.#values = this.#scan(this.#bytes, start);
      this.#at = this.#values.end;
    } else {
      this.#skip();
    }
    this.#spans.set(key, [start, this.#at]);
  }

  #skip(): void {
    const end = skipValue(this.codec, this.#bytes, this.#at, this.#bytes.length);
    if (end < 0) throw new SyntaxError("a value is cut off");
    this.#at = end;
  }

  #scan(bytes: Buffer, start: number): Scan {
    return scanValues(this.codec, bytes, start, bytes.length, this.#protocol);
  }

  #startsList(byte: number): boolean {
    return this.codec === "json" ? byte === OPEN_LIST : startsArray(byte);
  }

  #decode(start: number, end: number): unknown {
    if (this.codec === "json") return JSON.parse(this.#bytes.toString("utf8", start, end));
    try {
      return unpackOwn(this.#bytes, start, end);
    } catch (cause) {
      throw new SyntaxError("msgpack that cannot be decoded", { cause });
    }
  }
}

function isDamage(error: unknown): boolean {
  return error instanceof MalformedError || error instanceof SyntaxError;
}
