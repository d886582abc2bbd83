import type { Options } from "../builtin.ts";

export const FORMATS = ["text", "bytes", "json"] as const;
export type FormatName = (typeof FORMATS)[number];

const PARTS = ["value", "key", "headers", "topic", "partition", "offset", "timestamp"] as const;
export type Part = (typeof PARTS)[number];

/**
 * With `format: json`, a field's name is a key of the JSON object. A field that wants a part of the Kafka record, such
 * as its offset, then needs this prefix, as in `kafka_offset`.
 */
const PREFIX = "kafka_";

/** Returns the part of a record that a field names, if it names one. */
export function partOf(field: string, format: FormatName): Part | undefined {
  if (format !== "json" && field === "line") return "value";
  return PARTS.find((part) => field === PREFIX + part || (format !== "json" && field === part));
}

export function formatOf(options: Options, fields: readonly string[]): FormatName {
  return (options.format as FormatName | undefined) ?? (fields.every((name) => partOf(name, "text")) ? "text" : "json");
}

export const PART_NAMES = PARTS.join(", ");
