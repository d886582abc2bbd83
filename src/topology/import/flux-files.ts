import { dirname, isAbsolute, join } from "node:path";
import type { ScalarTag } from "yaml";
import { quote, suggest } from "../../base/suggest.ts";
import { UserError } from "../../base/user-error.ts";
import { isFile } from "../../subprocess/process/files.ts";
import { readText, YamlFile } from "../yaml-file.ts";
import type { FluxFilter } from "./flux-filter.ts";
import { FluxValue } from "./flux-value.ts";
import { javaRefusal, type Translation } from "./translation.ts";

const SECTIONS = ["components", "spouts", "bolts"] as const;
const TOP_KEYS = ["name", "config", ...SECTIONS, "streams", "includes", "topologySource", "workerHooks"];
const SUBSTITUTED =
  "Placeholders were replaced first, so the cause may be a value; quotes in a properties file are part of it.";

/** Flux's YAML parser also reads yes, no, on and off as booleans, so this parser must do the same. */
const WORD_BOOLEAN: ScalarTag = {
  tag: "tag:yaml.org,2002:bool",
  default: true,
  test: /^(?:[Yy]es|YES|[Nn]o|NO|[Oo]n|ON|[Oo]ff|OFF)$/,
  resolve: (word) => /^(yes|on)$/i.test(word),
};

/** The content of a Flux file, merged with the content of the files that it includes. */
export class FluxFiles {
  name: FluxValue | undefined;
  readonly config = new Map<string, FluxValue>();
  readonly components = new Map<string, FluxValue>();
  readonly spouts = new Map<string, FluxValue>();
  readonly bolts = new Map<string, FluxValue>();
  readonly streams: FluxValue[] = [];

  static async read(file: string, filter: FluxFilter, translation: Translation): Promise<FluxFiles> {
    const open = async (path: string) => {
      const written = await readText(path);
      const text = filter.apply(path, written, translation);
      const yaml = new YamlFile(path, text, { uniqueKeys: false, customTags: [WORD_BOOLEAN] });
      try {
        return new FluxValue(yaml, translation, yaml.read());
      } catch (error) {
        if (!(error instanceof UserError) || text === written) throw error;
        throw new UserError(`${error.message}\n${SUBSTITUTED}`);
      }
    };
    const files = new FluxFiles();
    const main = await open(file);
    files.merge(main, true);
    // Only the main file's includes are read. As in Flux, the includes of an included file are ignored.
    for (const include of main.get("includes").items()) {
      const found = findInclude(include, dirname(file));
      if (found) files.merge(await open(found), include.get("override").value === true);
      else translation.problems.markExplained(["spouts"]);
    }
    if (main.get("topologySource").isSet) translation.problems.markExplained(["spouts"]);
    return files;
  }

  /** Returns the entry of `components` that an argument such as `{ ref: id }` refers to. */
  follow(ref: FluxValue): FluxValue | undefined {
    const id = ref.text();
    if (id === undefined) return undefined;
    if (!this.components.has(id))
      ref.refuse(`"components" has no ${quote(id)}; ${suggest(id, this.components.keys())}`);
    return this.components.get(id);
  }

  private merge(top: FluxValue, overrides: boolean): void {
    top.allowKeys(TOP_KEYS);
    if (top.get("name").isSet && (overrides || !this.name)) this.name = top.get("name");
    for (const [key, value] of top.get("config").entries()) {
      if (overrides || !this.config.has(key)) this.config.set(key, value);
    }
    for (const section of SECTIONS) {
      const seen = new Set<string>();
      for (const entry of top.get(section).items()) {
        const id = entry.get("id").text();
        if (id === undefined) continue;
        if (seen.has(id)) entry.get("id").refuse(`the id ${quote(id)} is used twice; rename one of the two`);
        else if (overrides || !this[section].has(id)) this[section].set(id, entry);
        seen.add(id);
      }
    }
    this.streams.push(...top.get("streams").items());

    const source = top.get("topologySource");
    if (source.isSet) refuseJava(source, "the topology's source", "list its spouts, bolts and streams instead");
    for (const hook of top.get("workerHooks").items()) refuseJava(hook, "a worker hook", "remove it");
  }
}

export function refuseJava(object: FluxValue, what: string, advice: string): void {
  const className = object.get("className");
  const name = className.text();
  if (name !== undefined) className.refuse(`${javaRefusal(what, name)}; ${advice}`);
}

/**
 * Finds an included file. Flux looks for a plain file in the working folder, and for a resource in the jar. There is no
 * jar here, so the search includes src/main/resources, from which Maven fills the jar.
 */
function findInclude(include: FluxValue, dir: string): string | undefined {
  include.allowKeys(["file", "resource", "override"]);
  const name = include.get("file").text();
  if (name === undefined) return undefined;
  const candidates =
    include.get("resource").value === true
      ? [join(dir, name), join(dir, "src/main/resources", name), join("src/main/resources", name)]
      : [name, ...(isAbsolute(name) ? [] : [join(dir, name)])];
  const found = candidates.find(isFile);
  if (!found) include.get("file").refuse(`there is no file to include at ${[...new Set(candidates)].join(" or ")}`);
  return found;
}
