import { quote, suggest } from "../../base/suggest.ts";
import { type FluxFiles, refuseJava } from "./flux-files.ts";
import type { FluxValue } from "./flux-value.ts";
import type { Keys, Translation } from "./translation.ts";

const TYPES = ["SHUFFLE", "FIELDS", "ALL", "GLOBAL", "NONE", "DIRECT", "LOCAL_OR_SHUFFLE", "CUSTOM"];
const PARTIAL_KEY = "org.apache.storm.grouping.PartialKeyGrouping";

/** Adds one of Flux's `streams` to the inputs of the bolt that it leads to. */
export function translateStream(stream: FluxValue, files: FluxFiles, translation: Translation): void {
  stream.allowKeys(["name", "from", "to", "grouping"]);
  const [from, to] = [stream.get("from").text(), stream.get("to").text()];
  if (to === undefined) return;
  if (!translation.data.bolts[to]) {
    stream.get("to").refuse(`there is no bolt ${quote(to)}; ${suggest(to, files.bolts.keys())}`);
    return;
  }

  const grouping = stream.get("grouping");
  grouping.allowKeys(["type", "streamId", "args", "customClass"]);
  const streamId = grouping.get("streamId");
  const path = translation.addInput(to, {
    from,
    stream: streamId.isSet ? streamId.text() : "default",
    ...translateGrouping(grouping, files),
  });
  if (from === undefined) translation.problems.markExplained([...path, "from"]);
  translation.setOrigin(path, stream.place);
  translation.setOrigin([...path, "from"], stream.get("from").place);
  translation.setOrigin([...path, "stream"], streamId.place);
  translation.setOrigin([...path, "grouping"], grouping.get("type").place);
  translation.setOrigin([...path, "fields"], grouping.get("args").place);
}

function translateGrouping(grouping: FluxValue, files: FluxFiles): Keys {
  const type = grouping.get("type").text();
  if (type === undefined) return {};
  if (!TYPES.includes(type)) {
    grouping.get("type").refuse(`Flux has no grouping ${quote(type)}; ${suggest(type, TYPES)}`);
    return {};
  }
  if (type === "CUSTOM") return translateCustom(grouping.get("customClass"), files);
  if (type !== "FIELDS") return { grouping: type.toLowerCase().replaceAll("_", "-") };
  const fields = grouping.get("args").texts();
  // Storm treats a fields grouping with no fields as the global grouping.
  return fields.length > 0 ? { grouping: "fields", fields } : { grouping: "global" };
}

function translateCustom(custom: FluxValue, files: FluxFiles): Keys {
  const [key, ...others] = custom.get("constructorArgs").items();
  if (custom.get("className").value !== PARTIAL_KEY || others.length > 0) {
    refuseJava(custom, "this grouping", "choose another, or move to a topology file and write it in JavaScript");
    return {};
  }
  const fields = key && files.follow(key.get("ref"))?.get("constructorArgs").get(0).texts();
  return { grouping: "partial-key", fields };
}
