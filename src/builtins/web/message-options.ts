import type { Builtin, Options } from "../builtin.ts";

export type MessageFormat = "json" | "keys" | "text";

export function formatOptions(choices: readonly MessageFormat[]): Builtin["options"] {
  const description = "What a tuple holds. By default `json`; but `keys` if `outputs` names other fields.";
  return {
    format: { type: "string", choices, description },
    allow_missing: { type: "boolean", description: "With `keys`: a missing key gives null.", default: false },
  };
}

/**
 * The format that the user chose, or else the one that `outputs` implies. `leading` are the fields that come before the
 * message.
 */
export function messageFormat(
  { format }: Options,
  named: readonly string[] | undefined,
  leading: readonly string[] = [],
): MessageFormat {
  if (format !== undefined) return format as MessageFormat;
  return named === undefined || named.join() === [...leading, "json"].join() ? "json" : "keys";
}

export function messageFields(leading: readonly string[] = []): Builtin["fields"] {
  return (written, named) => {
    const format = messageFormat(written, named, leading);
    return format === "keys" ? named : [...leading, format];
  };
}
