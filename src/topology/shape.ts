import type { ErrorObject } from "ajv";
import { nearest, quote, suggest } from "../base/suggest.ts";
import { DURATION_PATTERN, explainDuration } from "./duration.ts";
import type { Path, Problems } from "./problems.ts";
import { boltSchema, childSchema, type Schema, spoutSchema, topologySchema } from "./schema.ts";
import type { TopologySpec } from "./spec.ts";
import { validate } from "./validator.ts";

/**
 * Checks `data` against the schema. Returns the data without its invalid parts, so that later checks can rely on its
 * types.
 */
export function checkShape(data: unknown, problems: Problems): TopologySpec {
  if (!validate(data)) {
    for (const error of validate.errors ?? []) report(error, data, problems);
  }
  return (withoutFaults(data, topologySchema, [], problems) ?? {}) as TopologySpec;
}

export function isMap(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function describeValue(value: unknown): string {
  if (typeof value === "string") return quote(value);
  if (value === null || value === undefined) return "nothing";
  if (Array.isArray(value)) return value.length > 0 ? "a list" : "an empty list";
  return isMap(value) ? "a map" : String(value);
}

function report(error: ErrorObject, data: unknown, problems: Problems): void {
  const { path, value, schema } = follow(error.instancePath, data);
  if (error.keyword === "propertyNames") {
    problems.addAtKey([...path, error.params.propertyName], `expected ${(schema.propertyNames as Schema).title}`);
  } else if (error.keyword === "additionalProperties") {
    reportUnknownKey(error.params.additionalProperty, path, schema, problems);
  } else if (error.keyword === "uniqueItems") {
    const index = Math.max(error.params.i, error.params.j);
    problems.add([...path, index], `the field ${describeValue((value as unknown[])[index])} is listed twice`);
  } else if (error.propertyName === undefined && !problems.explains(path)) {
    problems.add(path, explainValue(value, schema));
  }
}

function follow(pointer: string, data: unknown): { path: Path; value: unknown; schema: Schema } {
  const path: (string | number)[] = [];
  let value = data;
  let schema = topologySchema;
  for (const escaped of pointer.split("/").slice(1)) {
    const step = Array.isArray(value) ? Number(escaped) : escaped.replaceAll("~1", "/").replaceAll("~0", "~");
    path.push(step);
    value = (value as Record<string, unknown>)[step];
    schema = childSchema(schema, step) ?? schema;
  }
  return { path, value, schema };
}

function reportUnknownKey(key: string, path: Path, schema: Schema, problems: Problems): void {
  const keys = Object.keys(schema.properties ?? {});
  if (schema === spoutSchema && childSchema(boltSchema, key)) {
    problems.addAtKey([...path, key], `only a bolt has ${quote(key)}; remove it from this spout`);
  } else if (schema === boltSchema && childSchema(spoutSchema, key)) {
    problems.addAtKey([...path, key], `only a spout has ${quote(key)}; set it there, or at the top`);
  } else {
    problems.addAtKey([...path, key], `unknown key ${quote(key)}; ${suggest(key, keys)}`);
    const meant = nearest(key, keys);
    if (meant !== undefined) problems.markExplained([...path, meant]);
  }
}

function explainValue(value: unknown, schema: Schema): string {
  if (schema.pattern === DURATION_PATTERN.source && (typeof value === "string" || typeof value === "number")) {
    return explainDuration(String(value));
  }
  if (schema.enum && typeof value === "string") return `unknown value ${quote(value)}; ${suggest(value, schema.enum)}`;
  return `expected ${schema.title}, but found ${describeValue(value)}`;
}

/**
 * Removes the invalid parts of a value. A setting with any problem is removed completely. A component or an input with
 * a problem is kept, together with its valid keys.
 */
function withoutFaults(value: unknown, schema: Schema | undefined, path: Path, problems: Problems): unknown {
  const isRecord = schema?.additionalProperties === false;
  const member = schema?.items ?? schema?.additionalProperties;
  const holdsRecords = member && member.additionalProperties === false;
  if (!isRecord && !holdsRecords) {
    if (!problems.liesWithin(path)) return value;
    problems.markExplained(path);
    return undefined;
  }

  if (schema?.type === "array") {
    if (!Array.isArray(value)) return undefined;
    return value.map((item, index) => withoutFaults(item, schema.items, [...path, index], problems));
  }
  if (!isMap(value)) return isRecord ? {} : undefined;
  return Object.fromEntries(
    Object.entries(value)
      .map(([key, item]) => [key, withoutFaults(item, childSchema(schema, key), [...path, key], problems)])
      .filter(([, item]) => item !== undefined),
  );
}
