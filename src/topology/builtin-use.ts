import { resolve } from "node:path";
import { nearest, quote, suggest } from "../base/suggest.ts";
import type { Builtin, BuiltinOption } from "../builtins/builtin.ts";
import { builtins, findBuiltin } from "../builtins/index.ts";
import type { BuiltinUse, Component } from "../model/topology.ts";
import { fileIdentity } from "../subprocess/process/files.ts";
import type { Context, Declaration } from "./context.ts";
import { parseDuration } from "./duration.ts";
import type { Problems } from "./problems.ts";
import { describeValue, isMap } from "./shape.ts";
import { fromText } from "./variables.ts";

const isText = (value: unknown) => typeof value === "string";

const OPTION_TYPES: Record<BuiltinOption["type"], { title: string; accepts(value: unknown): boolean }> = {
  string: { title: "text in quotes", accepts: isText },
  path: { title: "a path in quotes", accepts: (value) => typeof value === "string" && /^[^\0]+$/.test(value) },
  boolean: { title: "true or false", accepts: (value) => typeof value === "boolean" },
  integer: { title: "a whole number", accepts: Number.isSafeInteger },
  duration: {
    title: "a duration such as 250ms or 5s",
    accepts: (value) => typeof value === "string" && parseDuration(value) !== undefined,
  },
  list: { title: "a list of texts", accepts: (value) => Array.isArray(value) && value.every(isText) },
  map: {
    title: "a map of names to texts in quotes",
    accepts: (value) => isMap(value) && Object.values(value).every(isText),
  },
};

/** Checks a component's `use` and `with` keys against the options that the built-in declares. */
export function resolveBuiltin(name: string, declaration: Declaration, context: Context): BuiltinUse | undefined {
  const { role, spec, path } = declaration;
  const { problems } = context;
  const builtin = findBuiltin(role, name);
  if (!builtin) {
    const otherRole = role === "spout" ? "bolt" : "spout";
    const names = [...builtins.values()].filter((other) => other.role === role).map((other) => other.name);
    const advice = findBuiltin(otherRole, name) ? `it belongs under "${otherRole}s"` : suggest(name, names);
    problems.add([...path, "use"], `there is no built-in ${role} ${quote(name)}; ${advice}`);
    return undefined;
  }
  if ((spec.parallelism ?? 1) > builtin.maxParallelism) {
    problems.add([...path, "parallelism"], `the ${name} ${role} allows at most ${builtin.maxParallelism}`);
  }
  if (problems.explains([...path, "with"]) && !spec.with) return undefined;

  const options = readOptions(builtin, declaration, context);
  if (problems.liesWithin([...path, "with"])) return undefined;
  const outputs = (isMap(spec.outputs) ? spec.outputs.default : spec.outputs) as readonly string[] | undefined;
  const use = { outputs, isIncremental: context.top.incremental === true };
  for (const { option, message } of builtin.check?.(options, use) ?? [])
    problems.add([...path, "with", option], message);
  return { kind: "builtin", name, options };
}

function readOptions(builtin: Builtin, { spec, path }: Declaration, context: Context): Record<string, unknown> {
  const { dir, problems } = context;
  const written = spec.with ?? {};
  const known = Object.keys(builtin.options);
  const unknown = Object.keys(written).filter((key) => !known.includes(key));
  for (const key of unknown) {
    problems.addAtKey([...path, "with", key], `${builtin.name} has no option ${quote(key)}; ${suggest(key, known)}`);
  }

  const options: Record<string, unknown> = {};
  for (const [key, { type, choices, secret, required, description, default: fallback }] of Object.entries(
    builtin.options,
  )) {
    const given = written[key] ?? fallback;
    const value =
      typeof given === "string"
        ? type === "list"
          ? given.split(",").map((item) => item.trim())
          : fromText(given, [type])
        : given;
    const place = [...path, "with", key];
    if (value === undefined) {
      const misspelt = unknown.some((other) => nearest(other, known) === key);
      if (required && !misspelt) problems.add(place, `${builtin.name} needs this option. ${description}`);
    } else if (choices && typeof value === "string" && !choices.includes(value)) {
      problems.add(place, `there is no ${key} ${quote(value)}; ${suggest(value, choices)}`);
    } else if (OPTION_TYPES[type].accepts(value)) {
      if (type === "path") options[key] = resolve(dir, value as string);
      else options[key] = type === "duration" ? parseDuration(value as string) : value;
    } else {
      problems.add(
        place,
        `expected ${OPTION_TYPES[type].title}, but found ${secret ? "something else" : describeValue(value)}`,
      );
    }
  }
  return options;
}

/**
 * Reports a built-in sink whose file is also read or written by another built-in, because the sink would destroy that
 * built-in's input or output.
 */
export function checkSharedFiles(components: readonly Component[], problems: Problems): void {
  const users = new Map<string, Component>();
  for (const component of components) {
    const { name, role, source } = component;
    if (source.kind !== "builtin") continue;
    for (const [key, { type }] of Object.entries(findBuiltin(role, source.name)?.options ?? {})) {
      const file = source.options[key];
      const identity = key === "path" && type === "path" && typeof file === "string" ? fileIdentity(file) : undefined;
      if (identity === undefined) continue;
      const other = users.get(identity) ?? components.find((spout) => wouldRead(spout, file as string));
      if (other && role === "bolt") {
        const use = other.role === "spout" ? "reads" : "writes";
        problems.add(["bolts", name, "with", key], `${quote(other.name)} ${use} the same file; choose another`);
      }
      users.set(identity, other ?? component);
    }
  }
}

function wouldRead({ role, source }: Component, file: string): boolean {
  return source.kind === "builtin" && findBuiltin(role, source.name)?.reads?.(source.options, file) === true;
}

/**
 * Reports every `stdin` spout after the first, because each reader of standard input would get an arbitrary part of it.
 */
export function checkSharedStdin(spouts: readonly Component[], problems: Problems): void {
  const [first, ...others] = spouts.filter(({ source }) => source.kind === "builtin" && source.name === "stdin");
  for (const { name } of others) {
    problems.add(
      ["spouts", name, "use"],
      `${quote(first.name)} already reads standard input; let bolts share that spout`,
    );
  }
}
