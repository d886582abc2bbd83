import { CLOSE_MAP, COLON, COMMA, OPEN_LIST, QUOTE, skipSpace } from "../../values/json/tokens.ts";
import { readPlain } from "../../values/msgpack/plain.ts";
import type { Codec } from "../../values/rows.ts";
import { MalformedError, type Scan, scanValues, skipValue } from "../../values/scan.ts";
import { ProtocolFault, QUOTED_BYTES, quote } from "./fault.ts";
import { containerHeader, startsArray, startsMap, startsText } from "./syntax.ts";

export type Protocol = "batch" | "classic";

/** The type that the value of a message's key must have. `name` describes the type in error messages. */
export interface FieldType<T> {
  readonly name: string;
  fits(value: unknown): value is T;
}

export const TEXT: FieldType<string> = { name: "text", fits: (value) => typeof value === "string" };
export const FLAG: FieldType<boolean> = { name: "true or false", fits: (value) => typeof value === "boolean" };
export const LIST: FieldType<unknown[]> = { name: "a list", fits: Array.isArray };
export const NUMBER: FieldType<number> = {
  name: "a finite number",
  fits: (value): value is number => Number.isFinite(value),
};
export const INTEGER: FieldType<number> = {
  name: "an integer",
  fits: (value): value is number => Number.isSafeInteger(value),
};

/**
 * One message from a child. The constructor only finds the message's keys, and a value is decoded when it is asked for.
 * Tuples and spouts' ids are therefore never decoded to JavaScript values.
 */
export class Message {
  readonly codec: Codec;
  /** The message's length in bytes. If the message is `broken`, it is the number of bytes before the error. */
  readonly length: number;
  /** True if the bytes are not one well-formed map. The keys that come before the error can still be read. */
  readonly broken: boolean;
  readonly #protocol: Protocol;
  readonly #bytes: Buffer;
  readonly #spans = new Map<string, readonly [start: number, end: number]>();
  #at = 0;
  #values: Scan | undefined;
  /**
   * A copy of the message's first bytes, for error messages. It is needed because `scanValues` changes the original.
   */
  #head: Buffer | undefined;

  /** `bytes` must start with the message, and may hold other data after it. */
  constructor(codec: Codec, protocol: Protocol, bytes: Buffer) {
    this.codec = codec;
    this.#protocol = protocol;
    this.#bytes = bytes;
    try {
      this.broken = !(codec === "json" ? this.#walkObject() : this.#walkMap());
    } catch (error) {
      if (!isDecodingError(error)) throw error;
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

  /** Decodes the value of a key. Returns undefined if the key is absent or its value is null. */
  get(key: string): unknown {
    const span = this.#spans.get(key);
    try {
      return (span && this.#decode(span[0], span[1])) ?? undefined;
    } catch (error) {
      throw isDecodingError(error) ? this.brokenFault() : error;
    }
  }

  optional<T>(key: string, type: FieldType<T>): T | undefined {
    const value = this.get(key);
    if (value === undefined || type.fits(value)) return value;
    throw this.fault(`a message whose \`${key}\` is not ${type.name}`);
  }

  required<T>(key: string, type: FieldType<T>): T {
    const value = this.optional(key, type);
    if (value === undefined) throw this.fault(`a message with no \`${key}\``);
    return value;
  }

  /** Validates the tuple values of an emit, and returns their positions and flags. */
  values(): Scan {
    if (this.#values) return this.#values;
    const key = this.#protocol === "batch" ? "values" : "tuple";
    const raw = this.raw(key);
    if (!raw || !this.#startsList(raw[0])) throw this.fault(`an emit whose \`${key}\` is not a list`);
    try {
      // The values are copied, so that one small tuple does not keep a whole chunk of the child's output in memory.
      return this.#scan(Buffer.from(raw), 0);
    } catch (error) {
      throw isDecodingError(error) ? this.brokenFault() : error;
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
    // The key is recorded before its value is read, so that `has` finds it even if the message is cut off in this
    // value.
    this.#spans.set(key, [start, start]);
    // Scanning changes the bytes, so only an object with a `command` is scanned. Any other object is one that the child
    // printed, and must reach the log unchanged.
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
      return readPlain(this.#bytes, start, end);
    } catch (cause) {
      throw new SyntaxError("msgpack that cannot be decoded", { cause });
    }
  }
}

function isDecodingError(error: unknown): boolean {
  return error instanceof MalformedError || error instanceof SyntaxError;
}
