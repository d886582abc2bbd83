import { floatText, MARKER } from "../../../values/value.ts";
import { clip, type Value, type ValueMap } from "./value.ts";

const SPACE = /[ \t\r\n]*/y;
const LITERAL = /null|true|false|NaN|-?Infinity|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const WORDS = new Map<string, Value>([
  ["null", null],
  ["true", true],
  ["false", false],
]);

/** Reads one JSON text exactly, and records whether it uses a spelling that a protocol rule forbids. */
export class JsonText {
  readonly value: Value;
  /** Whether the text holds a bare `NaN`, `Infinity` or `-Infinity`. */
  bareWord = false;
  /** Whether the text spells the escape marker, `$polybolt`, with a backslash escape. */
  escapedMarker = false;
  readonly #text: string;
  #at = 0;

  /** Throws a SyntaxError that quotes the place where the text stops being JSON. */
  constructor(text: string) {
    this.#text = text;
    this.value = this.#value();
    if (this.#peek() !== undefined) throw this.#unexpected();
  }

  #value(): Value {
    const first = this.#peek();
    if (first === '"') return this.#string();
    if (first === "[") return this.#items("]", () => this.#value());
    if (first === "{") return new Map(this.#items("}", () => this.#entry())) as ValueMap;
    const literal = this.#match(LITERAL);
    if (literal === undefined) throw this.#unexpected();
    const word = WORDS.get(literal);
    if (word !== undefined) return word;
    if (/[NI]/.test(literal)) this.bareWord = true;
    return /^-?\d+$/.test(literal) ? BigInt(literal) : Number(literal);
  }

  #items<T>(close: string, read: () => T): T[] {
    const items: T[] = [];
    this.#at++;
    while (this.#peek() !== close) {
      if (items.length > 0) this.#take(",");
      items.push(read());
    }
    this.#at++;
    return items;
  }

  #entry(): [Value, Value] {
    if (this.#peek() !== '"') throw this.#unexpected();
    const start = this.#at;
    const key = this.#string();
    if (key === MARKER && this.#at - start !== MARKER.length + 2) this.escapedMarker = true;
    this.#take(":");
    return [key, this.#value()];
  }

  #string(): string {
    const start = this.#at;
    let backslashes: number;
    do {
      this.#at = this.#text.indexOf('"', this.#at + 1);
      if (this.#at < 0) throw new SyntaxError("a string never ends");
      backslashes = 0;
      while (this.#text[this.#at - backslashes - 1] === "\\") backslashes++;
    } while (backslashes % 2 === 1);
    return JSON.parse(this.#text.slice(start, ++this.#at));
  }

  #peek(): string | undefined {
    this.#match(SPACE);
    return this.#text[this.#at];
  }

  #take(character: string): void {
    if (this.#peek() !== character) throw this.#unexpected();
    this.#at++;
  }

  #match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.#at;
    const match = pattern.exec(this.#text)?.[0];
    this.#at += match?.length ?? 0;
    return match;
  }

  #unexpected(): SyntaxError {
    const rest = clip(this.#text.slice(this.#at, this.#at + 41), 40);
    return new SyntaxError(rest === "" ? "the JSON ends too soon" : `not JSON at ${JSON.stringify(rest)}`);
  }
}

/**
 * Writes a value as JSON. If `unusual` is true, it uses legal spellings that a hand-written reader may not handle: `\u`
 * and `\/` escapes, spaces, and `E` exponents.
 */
export function writeJson(value: Value, unusual = false): string {
  const write = (item: Value): string => writeJson(item, unusual);
  const comma = unusual ? " , " : ",";
  if (Array.isArray(value)) return `[${value.map(write).join(comma)}]`;
  if (value instanceof Map) {
    return `{${[...value].map(([key, item]) => `${write(key)}:${write(item)}`).join(comma)}}`;
  }
  if (typeof value === "string") {
    const text = JSON.stringify(value);
    return unusual ? text.replace(/[^ -~]/g, unicodeEscape).replaceAll("/", "\\/") : text;
  }
  if (typeof value === "number") {
    return unusual && Number.isFinite(value) && value !== 0 ? value.toExponential().toUpperCase() : floatText(value);
  }
  return String(value);
}

export function unicodeEscape(unit: string): string {
  return `\\u${unit.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
}
