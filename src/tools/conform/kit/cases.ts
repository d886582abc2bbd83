import { readdirSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import { type CollectionTag, parse, type ScalarTag } from "yaml";
import { packagePath } from "../../../base/package-root.ts";
import type { Role } from "../../../subprocess/inspect/checks/message.ts";
import { fromPlain, toPlain, type Value, type ValueMap } from "../../../subprocess/inspect/decode/value.ts";
import { LEVELS, type Level, protocolOf } from "./levels.ts";

/**
 * One test case of `polybolt conform`, at one level of the protocol. protocol/cases/README.md describes the files that
 * cases are read from.
 */
export interface Case {
  /** The full name, in the form `LEVEL/FILE/NAME`. */
  readonly name: string;
  readonly level: Level;
  readonly rule: string;
  readonly testee: string;
  readonly role: Role;
  readonly needs: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly conf: ValueMap;
  /** Changes how the handshake is performed. It is set only in cases that test the handshake itself. */
  readonly handshake?: { readonly offer?: object; readonly only?: boolean };
  readonly delivery?: "bytewise" | "unusual" | "escaped" | "bare" | "extra-keys";
  /**
   * The task ids with which `polybolt conform` answers an emit that asks for them. The key is the emit's first value.
   */
  readonly taskIds: Readonly<Record<string, number[]>>;
  /** The factor by which this case multiplies the timeout. */
  readonly slow: number;
  /** Whether the case needs a process that serves no other case. */
  readonly alone: boolean;
  readonly script: readonly ValueMap[];
}

const repeat: CollectionTag = {
  tag: "!repeat",
  collection: "seq",
  resolve(node) {
    const [times, item] = fromPlain(node.toJSON()) as [bigint, Value];
    return typeof item === "string" ? item.repeat(Number(times)) : Array(Number(times)).fill(item);
  },
};

const nest: ScalarTag = {
  tag: "!nest",
  resolve: (depth) => Array.from({ length: Number(depth) }).reduce((inner) => [inner], "core"),
};

/** Loads the cases in one folder of protocol/cases, once for each of their levels, ordered by level. */
export function loadCases(folder: "testee" | "component"): Case[] {
  const files = readdirSync(packagePath("protocol", "cases", folder)).sort();
  const written = files.flatMap((file) => readCaseFile(folder, file));
  return LEVELS.flatMap((level) =>
    written.filter((entry) => (entry.get("levels") as Value[]).includes(level.name)).map((entry) => at(level, entry)),
  );
}

/** Reads the cases of one file. The file's top-level keys are the defaults for each case. */
export function readCaseFile(folder: string, file: string): ValueMap[] {
  const text = readFileSync(packagePath("protocol", "cases", folder, file), "utf8");
  const defaults: ValueMap = parse(text, { intAsBigInt: true, mapAsMap: true, customTags: ["binary", repeat, nest] });
  const cases = defaults.get("cases") as ValueMap[];
  defaults.delete("cases");
  const group = basename(file, ".yaml").replace(/^\d+-/, "");
  return cases.map((entry) => new Map([...defaults, ...entry, ["name", `${group}/${entry.get("name")}`]]));
}

function at(level: Level, entry: ValueMap): Case {
  const plain = <T>(key: string, fallback: T): T => (toPlain(entry.get(key) ?? null) as T | null) ?? fallback;
  const rule = plain<string | Record<string, string>>("rule", "");
  const testee = plain("testee", "bolt");
  return {
    name: `${level.name}/${entry.get("name")}`,
    level,
    rule: typeof rule === "string" ? rule : rule[protocolOf(level)],
    testee,
    role: testee.endsWith("spout") ? "spout" : "bolt",
    needs: plain("needs", []),
    env: plain("env", {}),
    conf: (entry.get("conf") ?? new Map()) as ValueMap,
    handshake: plain("handshake", undefined),
    delivery: plain("delivery", undefined),
    taskIds: plain("task-ids", {}),
    slow: plain("slow", 1),
    alone: plain("alone", false) || ["conf", "env", "handshake"].some((key) => entry.has(key)),
    script: entry.get("script") as ValueMap[],
  };
}
