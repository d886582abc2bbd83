import { dirname, parse, resolve } from "node:path";
import { quote } from "../../base/suggest.ts";
import type { ImportOptions } from "../import-options.ts";
import type { Path } from "../problems.ts";
import { FluxFiles, refuseJava } from "./flux-files.ts";
import { FluxFilter } from "./flux-filter.ts";
import { KAFKA_SPOUT, translateKafka } from "./flux-kafka.ts";
import { findResources, translateShell } from "./flux-shell.ts";
import { translateStream } from "./flux-streams.ts";
import type { FluxValue } from "./flux-value.ts";
import { INSTEAD_OF_JAVA, type Keys, type Translated, Translation } from "./translation.ts";

const SHELL_CLASSES = {
  spout: "org.apache.storm.flux.wrappers.spouts.FluxShellSpout",
  bolt: "org.apache.storm.flux.wrappers.bolts.FluxShellBolt",
};

const SERIALIZER = "topology.multilang.serializer";

const COMPONENT_KEYS = [
  ...["id", "className", "constructorArgs", "factory", "factoryArgs", "properties", "configMethods", "config"],
  ...["parallelism", "numTasks", "onHeapMemoryLoad", "offHeapMemoryLoad", "cpuLoad"],
];

/**
 * Reads a topology file that was written for Storm's Flux. Its components must be shell spouts, shell bolts or Kafka
 * spouts.
 */
export async function readFlux(file: string, options: ImportOptions): Promise<Translation> {
  const translation = new Translation(file, dirname(resolve(file)));
  const { data, problems } = translation;
  const files = await FluxFiles.read(file, await FluxFilter.open(options), translation);
  const resources = findResources(translation.dir);

  if (!files.name) translation.setTopKey("name", parse(file).name);
  else {
    translation.setOrigin(["name"], files.name.place);
    if (translation.isRead(files.name.place)) translation.setTopKey("name", files.name.text());
  }
  translation.setTopKey(
    "config",
    Object.fromEntries([...files.config].map(([key, value]) => [key, value.asConfig(key)])),
  );
  for (const [key, { place }] of files.config) translation.setOrigin(["config", key], place);

  for (const role of ["spout", "bolt"] as const) {
    for (const [id, object] of files[`${role}s`]) {
      const path = [`${role}s`, id];
      translation.setOrigin(path, object.get("id").place);
      object.allowKeys(COMPONENT_KEYS);
      const className = object.get("className").value;
      let component: Translated;
      if (className === SHELL_CLASSES[role]) {
        component = translateShell(object, path, resources, translation);
        addOwnConfig(component, object, path, translation);
        component.parallelism = countTasks(
          object,
          { ...(data.config as Keys), ...(component.config as Keys) },
          path,
          translation,
        );
        component.serializer = serializerOf(
          [object.get("config").get(SERIALIZER), files.config.get(SERIALIZER)].find((setting) => setting?.isSet),
        );
      } else if (className === KAFKA_SPOUT && role === "spout") {
        component = translateKafka(object, path, files, translation);
        addOwnConfig(component, object, path, translation);
      } else {
        refuseJava(object, `the ${role} ${quote(id)}`, INSTEAD_OF_JAVA);
        component = translation.placeholderFor(path);
      }
      translation.addComponent(role, id, component);
    }
  }

  for (const stream of files.streams) translateStream(stream, files, translation);
  // A bolt that no stream leads to is left out, as it is in Flux.
  const senders = new Set(files.streams.map((stream) => stream.get("from").value));
  for (const [id, { inputs }] of Object.entries(data.bolts)) {
    if (inputs) continue;
    if (!senders.has(id)) translation.removeBolt(id);
    else {
      files.bolts
        .get(id)
        ?.get("id")
        .refuse(`no stream leads to ${quote(id)}; add one, or remove the streams from it`);
      problems.markExplained(["bolts", id, "inputs"]);
    }
  }
  return translation;
}

/**
 * Adds the `config` entries of a Flux component to its translation. They override what `addComponentConfig` has set,
 * because Flux applies them last.
 */
function addOwnConfig(component: Translated, object: FluxValue, path: Path, translation: Translation): void {
  for (const [key, value] of object.get("config").entries()) {
    component.config = { ...(component.config as Keys), [key]: value.asConfig(key) };
    translation.setOrigin([...path, "config", key], value.place);
  }
}

/**
 * Returns a component's number of tasks, which becomes its parallelism. Storm starts one process for each task, even if
 * several tasks share an executor.
 */
function countTasks(object: FluxValue, config: Keys, path: Path, translation: Translation): unknown {
  const written = object.get(object.get("numTasks").isSet ? "numTasks" : "parallelism");
  translation.setOrigin([...path, "parallelism"], written.place);
  const given = object.get("numTasks").value ?? config["topology.tasks"] ?? written.value ?? 1;
  const tasks = typeof given === "string" && /^\d+$/.test(given) ? Number(given) : given;
  const most = config["topology.max.task.parallelism"];
  return typeof tasks === "number" && typeof most === "number" ? Math.min(tasks, most) : tasks;
}

function serializerOf(setting: FluxValue | undefined): "json" | "msgpack" {
  const className = setting?.text();
  if (className?.endsWith(".MessagePackSerializer")) return "msgpack";
  if (className && className !== "org.apache.storm.multilang.JsonSerializer") {
    setting?.refuse(`the serializer ${className} is unknown; polybolt speaks Storm's JSON and pyleus's MessagePack`);
  }
  return "json";
}
