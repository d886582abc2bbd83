import { Float, floatText, floatValue, integerValue, mapValue, type Value } from "../values/value.ts";

/**
 * Tells the parser how to build floats and maps. A float can become a `number` or a `Float`, and a map can become an
 * object or a `Map`.
 */
interface Forms {
  float(number: number): Value;
  map(entries: [string, Value][]): Value;
}

const TOKEN = /\s*([[\]{}:,"]|[\w.+-]+)/y;
const NUMBER = /^(-?\d+(\.\d+)?(e[+-]?\d+)?|NaN|-?Infinity)$/i;
const LITERALS = new Map<string, Value>([
  ["null", null],
  ["true", true],
  ["false", false],
]);

/**
 * Parses JSON. Unlike `JSON.parse`, it keeps big integers, whole floats such as `1.0`, and the order of keys. It also
 * reads an unquoted NaN or Infinity.
 */
export function parseExact(text: string): Value {
  return new Parser(text, { float: floatValue, map: mapValue }).parse();
}

/** Parses the JSON of settings. Big integers stay exact, but every float is a number and every map is an object. */
export function parsePlain(text: string): Value {
  return new Parser(text, { float: Number, map: Object.fromEntries }).parse();
}

export function stringifyExact(value: unknown): string {
  if (typeof value === "bigint") return String(value);
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (value instanceof Float) return floatText(value.valueOf());
  if (Array.isArray(value)) return `[${value.map(stringifyExact).join(",")}]`;
  const members = (value instanceof Map ? [...value] : Object.entries(value))
    .filter(([, item]) => item !== undefined)
    .map(([key, item]) => `${JSON.stringify(key)}:${stringifyExact(item)}`);
  return `{${members.join(",")}}`;
}

class Parser {
  readonly #text: string;
  readonly #forms: Forms;
  #position = 0;

  constructor(text: string, forms: Forms) {
    this.#text = text;
    this.#forms = forms;
  }

  parse(): Value {
    return this.#value(this.#token());
  }

  #value(token: string): Value {
    if (token === '"') return this.#restOfString();
    if (token === "[") return this.#items("]", (first) => this.#value(first));
    if (token === "{") return this.#forms.map(this.#items("}", (first) => this.#member(first)));
    if (/^-?\d+$/.test(token)) return integerValue(token);
    if (NUMBER.test(token)) return this.#forms.float(Number(token));
    const literal = LITERALS.get(token);
    return literal === undefined ? this.#reject() : literal;
  }

  #items<Item>(closer: string, readItem: (firstToken: string) => Item): Item[] {
    const items: Item[] = [];
    for (let token = this.#token(); token !== closer; token = this.#token()) {
      if (items.length > 0) token = token === "," ? this.#token() : this.#reject();
      items.push(readItem(token));
    }
    return items;
  }

  #member(token: string): [string, Value] {
    const key = token === '"' ? this.#restOfString() : this.#reject();
    return this.#token() === ":" ? [key, this.parse()] : this.#reject();
  }

  #restOfString(): string {
    const text = this.#text;
    const start = this.#position - 1;
    let end = this.#position;
    while (end < text.length && text[end] !== '"') end += text[end] === "\\" ? 2 : 1;
    this.#position = end + 1;
    return JSON.parse(text.slice(start, this.#position));
  }

  #token(): string {
    TOKEN.lastIndex = this.#position;
    const match = TOKEN.exec(this.#text) ?? this.#reject();
    this.#position = TOKEN.lastIndex;
    return match[1];
  }

  #reject(): never {
    const nearby = this.#text.slice(Math.max(0, this.#position - 40), this.#position + 40);
    throw new SyntaxError(`not JSON near ${JSON.stringify(nearby)}`);
  }
}
