import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { importModule } from "../base/import-module.ts";
import { quote, suggest } from "../base/suggest.ts";
import type { CustomGrouping, Grouping } from "../model/topology.ts";
import { isFile, missingFile } from "../subprocess/process/files.ts";
import type { Context } from "./context.ts";
import type { Path } from "./problems.ts";
import type { LooseInputSpec } from "./spec.ts";

/**
 * Checks an input's grouping and returns it. Returns undefined if a problem leaves the grouping unknown. `available`
 * holds the fields of the input's stream, if they are known.
 */
export async function resolveGrouping(
  input: LooseInputSpec,
  available: readonly string[] | undefined,
  place: Path,
  context: Context,
): Promise<Grouping | undefined> {
  const { problems } = context;
  const groupingPlace = [...place, "grouping"];
  for (const [index, field] of (input.fields ?? []).entries()) {
    if (available && !available.includes(field)) {
      problems.add(
        [...place, "fields", index],
        `the stream has no field ${quote(field)}; ${suggest(field, available)}`,
      );
    }
  }
  if (["grouping", "fields", "module"].some((key) => problems.explains([...place, key]))) return undefined;

  const type = input.grouping ?? "shuffle";
  const keyed = type === "fields" || type === "partial-key";
  if (input.fields && !keyed) {
    problems.addAtKey([...place, "fields"], `the ${type} grouping takes no fields; did you mean "grouping: fields"?`);
  }
  if (input.module && type !== "custom") {
    problems.addAtKey([...place, "module"], `the ${type} grouping takes no module; did you mean "grouping: custom"?`);
  }

  if (keyed) {
    // A partial-key grouping without `fields` uses the stream's first field, as it does on Storm.
    const fields = input.fields ?? (type === "partial-key" ? available?.slice(0, 1) : []);
    if (fields?.length === 0) {
      problems.add(groupingPlace, `this grouping needs a key; add "fields: [${available?.[0] ?? "NAME"}]"`);
    }
    return fields && { type, fields };
  }
  if (type !== "custom") return { type };
  if (input.module) return loadCustomGrouping(resolve(context.dir, input.module), [...place, "module"], context);
  problems.add(groupingPlace, 'this grouping needs "module", a JavaScript file');
  return undefined;
}

async function loadCustomGrouping(file: string, place: Path, { problems }: Context): Promise<Grouping | undefined> {
  if (!isFile(file)) {
    problems.add(place, missingFile("module", file));
    return undefined;
  }
  try {
    const { default: create } = await importModule(pathToFileURL(file).href);
    if (typeof create === "function") return { type: "custom", create: create as CustomGrouping };
    problems.add(place, `${file} must have a function as its default export: (context) => (values) => task`);
  } catch (error) {
    problems.add(place, `cannot load ${file}: ${String(error).split("\n")[0]}`);
  }
  return undefined;
}
