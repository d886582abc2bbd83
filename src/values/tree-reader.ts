import { isText } from "./utf8.ts";
import { isInt64, MARKER, MAX_DEPTH, type Value } from "./value.ts";

export const TOO_DEEP = `a value nested more than ${MAX_DEPTH} deep`;
export const MALFORMED_ESCAPE = `a malformed ${MARKER} escape`;

const INTEGER_TEXT = /^-?(0|[1-9]\d*)$/;
const FLOAT_TEXT = /^(NaN|-?Infinity|-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?)$/;
const BASE64_TEXT = /^[A-Za-z0-9+/]*={0,2}$/;
const LONGEST_REASON = 200;

/**
 * Decodes well-formed bytes to exact values. This base class holds the rules that both codecs share about which values
 * the protocol allows. A value that is not allowed is recorded in `refusal` and replaced by readable text.
 */
export abstract class TreeReader {
  /** Describes the first value that no sender is allowed to send. */
  refusal: string | undefined;
  /** Describes the first integer beyond 64 bits, which only a classic child may send. */
  hugeInteger: string | undefined;
  /** Describes the first unescaped `NaN` or `Infinity` in JSON, which a child on the batch protocol may not send. */
  unescapedNonFinite: string | undefined;
  sawIntegerKey = false;
  protected readonly bytes: Buffer;
  protected at: number;

  constructor(bytes: Buffer, start: number) {
    this.bytes = bytes;
    this.at = start;
  }

  /** Reads the next value. `depth` is the number of lists and maps that enclose it. */
  abstract read(depth: number): Value;

  protected refuse(reason: string): string {
    this.refusal ??= reason;
    return `<${reason}>`;
  }

  protected text(start: number, end: number): string {
    const text = this.bytes.toString("utf8", start, end);
    if (text.includes("\ufffd") && !isText(this.bytes, start, end)) this.refuse("text that is not valid UTF-8");
    return text;
  }

  protected integer(integer: bigint): bigint {
    if (!isInt64(integer)) this.hugeInteger ??= "an integer beyond 64 bits";
    return integer;
  }

  protected key(key: Value): string {
    if (typeof key === "string") return key;
    if (typeof key !== "bigint") return this.refuse("a map key that is neither text nor an integer");
    this.sawIntegerKey = true;
    return String(key);
  }

  /**
   * Returns the value that a map stands for if the map is an escape, and otherwise the map itself. `written` is the
   * number of entries that the sender wrote, including repeated keys.
   */
  protected resolve(map: Map<string, Value>, written: number): Value {
    const body = map.get(MARKER);
    if (body === undefined) return map;
    const value = written === 1 && Array.isArray(body) && body.length === 2 ? this.unescape(body[0], body[1]) : null;
    if (value !== null) return value;
    this.refuse(MALFORMED_ESCAPE);
    return map;
  }

  /** Returns the value that an escape stands for, or null if the escape is malformed. */
  private unescape(kind: Value, content: Value): Value {
    if (kind === "map") return Array.isArray(content) && content.length % 2 === 0 ? this.pairUp(content) : null;
    if (typeof content !== "string") return null;
    switch (kind) {
      case "bytes":
        return content.length % 4 === 0 && BASE64_TEXT.test(content) ? Buffer.from(content, "base64") : null;
      case "float":
        return FLOAT_TEXT.test(content) ? Number(content) : null;
      case "int":
        return INTEGER_TEXT.test(content) ? this.integer(BigInt(content)) : null;
      case "refused":
        return this.refuse(content.slice(0, LONGEST_REASON));
      default:
        return null;
    }
  }

  private pairUp(entries: Value[]): Map<string, Value> {
    const map = new Map<string, Value>();
    for (let i = 0; i < entries.length; i += 2) map.set(this.key(entries[i]), entries[i + 1]);
    return map;
  }
}
