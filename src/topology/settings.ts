import type { Bolt } from "../model/topology.ts";
import { Float } from "../values/float.ts";
import { explainDuration, parseDuration } from "./duration.ts";
import type { Path, Problems } from "./problems.ts";
import { STORM_KEYS } from "./schema.ts";
import { isMap } from "./shape.ts";
import type { ComponentSpec, TopologySettings } from "./spec.ts";

const DURATION_KEYS = ["tick", "timeout", "liveness", "startup", "idle_input", "checkpoint"] as const;

/**
 * The settings of the whole topology or of one component. Durations are in milliseconds. Null switches a setting off,
 * as it does in Storm.
 */
export type Settings = Partial<Record<(typeof DURATION_KEYS)[number] | "max_pending", number | null>>;

/**
 * Reads the settings of the whole topology or of one component, from polybolt's keys and from Storm's keys under
 * `config`.
 */
export function readSettings(spec: TopologySettings, path: Path, problems: Problems): Settings {
  const settings: Settings = spec.max_pending === undefined ? {} : { max_pending: spec.max_pending };
  for (const key of DURATION_KEYS) {
    if (spec[key] !== undefined) settings[key] = readDuration(spec[key], [...path, key], problems);
  }

  for (const key of Object.keys(STORM_KEYS) as (keyof typeof STORM_KEYS)[]) {
    const written = spec.config?.[STORM_KEYS[key]] as number | null | undefined;
    if (written === undefined) continue;
    const value = written === null || key === "max_pending" ? written : Math.round(written * 1000);
    if (settings[key] !== undefined && settings[key] !== value) {
      problems.add([...path, "config", STORM_KEYS[key]], `this disagrees with "${key}"; keep only one of the two`);
    }
    settings[key] = value;
  }

  if (spec.config) checkJson(spec.config, [...path, "config"], problems);
  return settings;
}

export function readBatch({ batch }: ComponentSpec, path: Path, problems: Problems): Bolt["batch"] {
  if (batch?.wait === undefined) return batch && { size: batch.size, waitMs: 0 };
  if (batch.size === undefined) problems.add([...path, "batch"], 'add "size", the number of tuples to wait for');
  return { size: batch.size, waitMs: readDuration(batch.wait, [...path, "batch", "wait"], problems) ?? 0 };
}

export function readDuration(text: string, path: Path, problems: Problems): number | undefined {
  const ms = parseDuration(text);
  if (ms === undefined) problems.add(path, explainDuration(text));
  return ms;
}

/** Checks that a `config` value can be written as JSON, because components receive `config` in the JSON handshake. */
function checkJson(value: unknown, path: Path, problems: Problems): void {
  if (value instanceof Float) checkJson(Number(value), path, problems);
  else if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) checkJson(item, [...path, index], problems);
  } else if (isMap(value) && [Object.prototype, null].includes(Object.getPrototypeOf(value))) {
    for (const [key, item] of Object.entries(value)) checkJson(item, [...path, key], problems);
  } else if (value !== null && !Number.isFinite(value) && !["string", "boolean", "bigint"].includes(typeof value)) {
    problems.add(path, `JSON has no way to write ${String(value)}; use text, a finite number, a list or a map`);
  }
}
