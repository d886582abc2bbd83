import { delimiter, dirname, join } from "node:path";
import { quote, suggest } from "../../base/suggest.ts";
import { isFile, isFolder } from "../../subprocess/process/files.ts";
import type { Path } from "../problems.ts";
import type { FluxValue } from "./flux-value.ts";
import type { Translated, Translation } from "./translation.ts";

const RESOURCE_FOLDERS = ["resources", "multilang/resources", "src/main/resources/resources"];
const BUILD_FILES = ["pom.xml", "build.gradle", "build.gradle.kts", "project.clj"];

/** One call that Flux would make to configure a Java object. */
export interface Call {
  readonly method: string;
  readonly args: readonly FluxValue[];
  readonly at: FluxValue;
}

/**
 * Returns the calls that Flux makes on an object after it has built it: a setter for each of `properties`, and then
 * `configMethods`.
 */
export function callsOf(object: FluxValue): Call[] {
  const setters = object
    .get("properties")
    .items()
    .flatMap((property) => {
      const at = property.get("name");
      const name = at.text();
      const args = [property.get("ref").isSet ? property : property.get("value")];
      return name ? [{ method: `set${name[0].toUpperCase()}${name.slice(1)}`, args, at }] : [];
    });
  const methods = object
    .get("configMethods")
    .items()
    .flatMap((call) => {
      const at = call.get("name");
      const method = at.text();
      return method === undefined ? [] : [{ method, args: call.get("args").items(), at }];
    });
  return [...setters, ...methods];
}

/**
 * Finds the folder that would be the jar's `resources/`. It is beside the Flux file, or in the Java project that
 * contains the file.
 */
export function findResources(dir: string): string {
  let project = dir;
  while (project !== dirname(project) && !BUILD_FILES.some((name) => isFile(join(project, name))))
    project = dirname(project);
  const roots = project === dirname(project) ? [dir] : [dir, project];
  return roots.flatMap((root) => RESOURCE_FOLDERS.map((folder) => join(root, folder))).find(isFolder) ?? dir;
}

/** Translates a `FluxShellSpout` or `FluxShellBolt` to a component that runs a program. */
export function translateShell(object: FluxValue, path: Path, resources: string, translation: Translation): Translated {
  const [command, fields, ...extra] = object.get("constructorArgs").items();
  if (!Array.isArray(command?.value) || extra.length > 0) {
    object
      .get("constructorArgs")
      .refuse('expected a command and, if it emits, its fields: [["python3", "split.py"], ["word"]]');
    return translation.placeholderFor(path);
  }
  translation.setOrigin([...path, "run"], command.place);
  const [outputs, config, env] = [0, 1, 2].map(() => new Map<string, unknown>());
  let cwd = resources;

  const setStream = (stream: string, names: FluxValue) => {
    outputs.set(stream, names.texts());
    if (!names.items().every(({ place }) => translation.isRead(place)))
      translation.problems.markExplained([...path, "outputs"]);
    translation.setOrigin([...path, "outputs", stream], names.place);
  };
  const methods: Record<string, (...args: FluxValue[]) => void> = {
    setDefaultStream: (names) => setStream("default", names),
    setNamedStream: (stream, names) => setStream(stream.text() ?? "default", names),
    addComponentConfig: (key, value) => {
      if (value.get("ref").isSet) value.refuse("a Java object cannot be a config value; write the value itself");
      config.set(key.text() ?? "", value.asConfig(key.text() ?? ""));
      translation.setOrigin([...path, "config", key.text() ?? ""], value.place);
    },
    setEnv: (variables) => {
      env.clear();
      for (const [name, value] of variables.entries()) env.set(name, value.text() ?? "");
      if (env.has("PATH")) env.set("PATH", [process.env.PATH, env.get("PATH")].filter(Boolean).join(delimiter));
    },
    changeChildCWD: (changes) => {
      cwd = changes.value === false ? translation.dir : resources;
    },
  };
  if (fields) setStream("default", fields);
  for (const { method, args, at } of callsOf(object)) {
    if (!Object.hasOwn(methods, method))
      at.refuse(`a shell component has no method ${quote(method)}; ${suggest(method, Object.keys(methods))}`);
    else if (args.length === methods[method].length) methods[method](...args);
    else at.refuse(`${method} takes ${methods[method].length} in "args", but has ${args.length}`);
  }

  // polybolt looks for a script in the topology's folder before the working folder. If both have a file of that name,
  // the command needs the script's full path, or the wrong file would run.
  const isShadowed = (word: string) =>
    cwd !== translation.dir && [cwd, translation.dir].every((dir) => isFile(join(dir, word)));
  return {
    run: command.texts().map((word) => (isShadowed(word) ? join(cwd, word) : word)),
    cwd,
    outputs: translation.problems.explains([...path, "outputs"]) ? undefined : Object.fromEntries(outputs),
    config: Object.fromEntries(config),
    env: Object.fromEntries(env),
  };
}
