/**
 * A tuple's value, decoded without loss. Integers are bigints and floats are numbers, so the two stay distinct. Maps
 * are `Map` objects, which keep the order of their keys.
 */
export type Value = null | boolean | bigint | number | string | Uint8Array | Value[] | Map<string, Value>;

export const MAX_DEPTH = 100;
/**
 * The deepest nesting that an allowed value can have once it is encoded. An escaped map takes three levels instead of
 * one, and any other escape takes two.
 */
export const MAX_WIRE_DEPTH = MAX_DEPTH * 3 + 2;

/** An escape is a map with this as its only key. It stands for a value that cannot be sent in its plain form. */
export const MARKER = "$polybolt";

export function isInt64(integer: bigint): boolean {
  return BigInt.asIntN(64, integer) === integer;
}

/**
 * Returns the shortest text that is read back as the same float. A whole float gets `.0`, so it is not read as an
 * integer.
 */
export function floatText(float: number): string {
  if (Object.is(float, -0)) return "-0.0";
  return Number.isInteger(float) && Math.abs(float) < 1e21 ? `${float}.0` : String(float);
}
