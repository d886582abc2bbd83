import { hex, type Value } from "../../../subprocess/inspect/decode/value.ts";

/** Describes a value as nested lists of ASCII text, in the notation of protocol/testee.md. */
export function describe(value: Value): Value {
  if (value === null) return ["null"];
  if (typeof value === "boolean") return ["bool", String(value)];
  if (typeof value === "bigint") return ["int", String(value)];
  if (typeof value === "string") return ["text", hex(value)];
  if (value instanceof Uint8Array) return ["bytes", hex(value)];
  if (Array.isArray(value)) return ["list", ...value.map(describe)];
  if (value instanceof Map)
    return ["map", ...[...value].flatMap(([key, item]) => [hex(key as string), describe(item)])];
  const bits = Buffer.alloc(8);
  bits.writeDoubleBE(value as number);
  return ["float", hex(bits)];
}
