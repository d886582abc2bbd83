import { dirname, join, parse, relative, resolve } from "node:path";
import { execa } from "execa";
import { packagePath } from "../../base/package-root.ts";
import { quote } from "../../base/suggest.ts";
import { UserError } from "../../base/user-error.ts";
import { isFile, isFolder } from "../../subprocess/process/files.ts";
import { resolveLaunch } from "../../subprocess/process/launch.ts";
import { type Place, type PlacedProblem, placedError } from "../problems.ts";
import { readText, YamlFile } from "../yaml-file.ts";
import { INSTEAD_OF_JAVA, javaRefusal, type Keys, Translation } from "./translation.ts";

const LOAD_MINUTES = 5;

/** A component or a grouping. If it is a Java class, `java` holds the name of that class. */
type Part = Keys & { readonly java?: string };

/** The description of a topology that describe_streamparse.py prints. */
interface Description {
  readonly problem?: PlacedProblem;
  readonly config: Keys;
  readonly components: readonly {
    readonly name: string;
    readonly role: "spout" | "bolt";
    readonly place: Omit<Place, "file">;
    readonly keys: Part;
    readonly inputs: readonly Part[];
  }[];
}

/** Returns the name of a streamparse topology and the folder of its project, without running the topology's file. */
export async function locateStreamparse(file: string): Promise<{ name: string; dir: string }> {
  await readText(file);
  const { name, dir } = parse(resolve(file));
  const folders = [dir, dirname(dir), dirname(dirname(dir))];
  const project = folders.find((folder) => isFile(join(folder, "config.json")));
  return { name, dir: project ?? (parse(dir).name === "topologies" ? dirname(dir) : dir) };
}

/** Reads `topologies/NAME.py` by running it in the project's own Python, as `sparse` does. */
export async function readStreamparse(file: string, environment: string | undefined): Promise<Translation> {
  const { name, dir } = await locateStreamparse(file);
  const { problem, config, components } = await describe(file, dir, environment);
  if (problem) throw placedError([{ ...problem, file: relative(".", problem.file) }]);

  const translation = new Translation(file, dir);
  translation.setTopKey("name", name);
  translation.setTopKey("config", config);
  const cwd = isFolder(join(dir, "src")) ? "src" : ".";
  for (const { name, role, keys, inputs, ...written } of components) {
    const path = [`${role}s`, name];
    const place = { file, ...written.place };
    translation.setOrigin(path, place);
    if (keys.java)
      translation.refuse(place, `${javaRefusal(`the ${role} ${quote(name)}`, keys.java)}; ${INSTEAD_OF_JAVA}`);
    for (const { java } of inputs) {
      if (java) translation.refuse(place, `${javaRefusal(`a grouping of ${quote(name)}`, java)}; choose another`);
    }
    translation.addComponent(role, name, {
      ...(keys.java ? translation.placeholderFor(path) : { ...keys, cwd }),
      ...(role === "bolt" && { inputs: inputs.map(({ java, ...input }) => input) }),
    });
  }
  return translation;
}

async function describe(file: string, dir: string, environment: string | undefined): Promise<Description> {
  const script = packagePath("src/topology/import/describe_streamparse.py");
  const run = ["python3", script, resolve(file), dir, ...(environment === undefined ? [] : [environment])];
  const { argv, env } = resolveLaunch({
    kind: "program",
    run,
    cwd: dir,
    env: {},
    serializer: "json",
    protocol: "classic",
    codec: undefined,
  });
  const { stdout, stderr, timedOut } = await execa(argv[0], argv.slice(1), {
    cwd: dir,
    env,
    stdin: "ignore",
    reject: false,
    timeout: LOAD_MINUTES * 60_000,
  });
  if (timedOut)
    throw new UserError(`${file}: it did not load within ${LOAD_MINUTES} minutes; move slow work into initialize()`);
  if (!stdout) throw new UserError(`${file}: Python ended while loading it\n${stderr}`.trim());
  // The output is JSON, but it is read with the YAML parser, because `JSON.parse` would round long integers.
  const yaml = new YamlFile(file, stdout);
  return yaml.withFloats(yaml.read(), []) as Description;
}
