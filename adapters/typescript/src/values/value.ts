/** Represents a float with no fraction, such as `1.0`. As a plain number, it would be emitted as an integer. */
export class Float extends Number {}

/** The types of value that a tuple's field can hold. */
export type Value =
  | null
  | boolean
  | number
  | bigint
  | Float
  | string
  | Uint8Array
  | Value[]
  | { [key: string]: Value }
  | Map<string, Value>;

/**
 * The types of value that `emit` accepts. Objects are checked only at run time, because a stricter type would refuse
 * interfaces, which have no index signature.
 */
export type Emittable = null | boolean | number | bigint | string | object;

export function floatValue(number: number): number | Float {
  return looksLikeInteger(number) ? new Float(number) : number;
}

export function looksLikeInteger(number: number): boolean {
  return Number.isSafeInteger(number) && !Object.is(number, -0);
}

export function integerValue(digits: string): number | bigint {
  const number = Number(digits);
  // Adding zero turns "-0" into the integer 0.
  return Number.isSafeInteger(number) ? number + 0 : BigInt(digits);
}

/**
 * Builds a map value as a plain object. It uses a `Map` if an object would reorder the keys, or a key is `__proto__`.
 */
export function mapValue(entries: [string, Value][]): Value {
  const map = new Map(entries);
  if (map.has("__proto__")) return map;
  const object = Object.fromEntries(entries);
  const keys = map.keys();
  return Object.keys(object).every((key) => key === keys.next().value) ? object : map;
}

/** Formats a float so that no reader takes it for an integer, for example as `1.0` and not `1`. */
export function floatText(number: number): string {
  const text = Object.is(number, -0) ? "-0" : String(number);
  return /^-?\d+$/.test(text) ? `${text}.0` : text;
}
