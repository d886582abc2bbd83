import { findBuiltin } from "../builtins/index.ts";
import type { Declaration } from "./context.ts";
import type { Problems } from "./problems.ts";
import { isMap } from "./shape.ts";

export type Outputs = ReadonlyMap<string, readonly string[]>;

/** Returns a component's streams and their fields, or undefined if a problem leaves them unknown. */
export function resolveOutputs({ spec, role, path }: Declaration, problems: Problems): Outputs | undefined {
  const place = [...path, "outputs"];
  const { outputs, use } = spec;
  const written = outputs && (new Map(Object.entries(isMap(outputs) ? outputs : { default: outputs })) as Outputs);
  if (!written && problems.explains(place)) return undefined;
  if (spec.run !== undefined) return written ?? new Map();

  const builtin = use === undefined ? undefined : findBuiltin(role, use);
  if (!builtin) return written;
  const { fields: declared } = builtin;
  const fields = typeof declared === "function" ? declared(spec.with ?? {}, written?.get("default")) : declared;
  if (!fields || (fields.length === 0 && role === "spout")) {
    problems.addAtKey(
      written ? place : path,
      `this ${use} ${role} needs the columns or keys to read, as in "outputs: [id, name]"`,
    );
    return undefined;
  }
  if (fields.length === 0) {
    if (written) problems.addAtKey(place, `the ${use} sink emits nothing; remove "outputs"`);
    return new Map();
  }
  if (written && (written.size !== 1 || written.get("default")?.length !== fields.length)) {
    const other = "format" in builtin.options ? ', or set "format"' : "";
    problems.add(
      place,
      `${use} emits [${fields.join(", ")}] on the default stream; give one name for each field${other}`,
    );
    return undefined;
  }
  return written ?? new Map([["default", fields]]);
}
