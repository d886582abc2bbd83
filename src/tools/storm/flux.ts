import { isDeepStrictEqual } from "node:util";
import { Scalar, stringify } from "yaml";
import type { Bolt, Component, Input, Topology } from "../../model/topology.ts";
import { STORM_KEYS } from "../../topology/schema.ts";
import { Float } from "../../values/float.ts";

type Config = Record<string, unknown>;

const SHELL_CLASSES = {
  spout: "org.apache.storm.flux.wrappers.spouts.FluxShellSpout",
  bolt: "org.apache.storm.flux.wrappers.bolts.FluxShellBolt",
};
/**
 * The default limit on a spout's unfinished tuples. Storm itself has no limit by default. But Storm's timeout includes
 * the time in queues, so without a limit the tuples of a fast spout would time out.
 */
const DEFAULT_MAX_PENDING = 1000;
/**
 * The classes that Storm's JSON parser uses for lists, maps and long floats. They must be registered with Kryo to pass
 * between workers.
 */
const VALUE_CLASSES = [
  "org.apache.storm.shade.net.minidev.json.JSONArray",
  "org.apache.storm.shade.net.minidev.json.JSONObject",
  "java.math.BigDecimal",
];
/**
 * This option makes Storm's JSON parser read a direct emit's task id as a Long. Without it, Storm fails when it casts
 * the id.
 */
const DIRECT_EMITS = "-DJSON_SMART_SIMPLE=true";
/**
 * Config entries that tell polybolt's adapters what Storm lacks. With them, an adapter sends no metrics, refuses to use
 * state, and replays a failed tuple without limit, since Storm has no dead letters.
 */
const FOR_ADAPTERS = { "polybolt.metrics": false, "polybolt.state": false, "polybolt.attempts": 0 };
/**
 * Matches the characters that are escaped in a Flux file. All characters outside printable ASCII are escaped, except
 * the line feed, because Flux reads its file in the locale's encoding, which may be ASCII. The dollar sign of `${` is
 * escaped too, because Flux would read it as the start of a property.
 */
const NEEDS_ESCAPE = /[^\n -~]|\$(?=\{)/gu;

/** The topology as a Flux file. `commandOf` gives the argv that starts a component on a worker. */
export function fluxFile(topology: Topology, commandOf: (component: Component) => string[], workers?: number): string {
  const shared = sharedConfig(topology);
  const edges = topology.bolts.flatMap((bolt) => bolt.inputs.map((input) => ({ bolt, input })));
  const shell = (component: Component) => ({
    id: component.name,
    className: SHELL_CLASSES[component.role],
    constructorArgs: [commandOf(component)],
    parallelism: component.parallelism,
    configMethods: [
      ...[...component.outputs].map((args) => ({ name: "setNamedStream", args })),
      ...Object.entries(ownConfig(component, shared)).map((args) => ({ name: "addComponentConfig", args })),
    ],
  });
  const flux = {
    name: topology.name,
    config: { ...topologyConfig(topology, shared), ...(workers !== undefined && { "topology.workers": workers }) },
    components: edges.flatMap(({ input: { grouping } }, index) =>
      grouping.type === "partial-key"
        ? [{ id: keyId(index), className: "org.apache.storm.tuple.Fields", constructorArgs: [grouping.fields] }]
        : [],
    ),
    spouts: topology.spouts.map(shell),
    bolts: topology.bolts.map(shell),
    streams: edges.map(({ bolt, input }, index) => stream(bolt, input, index)),
  };
  const text = stringify(flux, spellFloats, {
    schema: "yaml-1.1",
    defaultStringType: "QUOTE_DOUBLE",
    defaultKeyType: "QUOTE_DOUBLE",
    doubleQuotedAsJSON: true,
    aliasDuplicateObjects: false,
    lineWidth: 0,
  });
  return text.replace(NEEDS_ESCAPE, yamlEscape);
}

/**
 * Returns the YAML escape for a character. Such an escape works only inside double quotes, and every key and text of
 * the Flux file is in double quotes.
 */
function yamlEscape(character: string): string {
  const hex = (character.codePointAt(0) as number).toString(16);
  return hex.length > 4 ? `\\U${hex.padStart(8, "0")}` : `\\u${hex.padStart(4, "0")}`;
}

function spellFloats(_key: unknown, value: unknown): unknown {
  return value instanceof Float ? Object.assign(new Scalar(Number(value)), { minFractionDigits: 1 }) : value;
}

/** Returns the entries of `config` that are the same in every component. */
export function sharedConfig({ spouts, bolts }: Topology): Config {
  const [first, ...others] = [...spouts, ...bolts];
  const isShared = ([key, value]: [string, unknown]) => others.every((it) => isDeepStrictEqual(it.config[key], value));
  return Object.fromEntries(withoutSettings(first.config).filter(isShared));
}

/**
 * Returns the entries of `config` without the Storm keys that match a polybolt setting, such as the timeout. The Flux
 * file gets the values of those keys from the settings instead.
 */
function withoutSettings(config: Readonly<Config>): [string, unknown][] {
  return Object.entries(config).filter(([key]) => !Object.values<string>(STORM_KEYS).includes(key));
}

function topologyConfig({ spouts, bolts }: Topology, shared: Config): Config {
  const longest = (times: number[]) => Math.ceil(Math.max(...times) / 1000);
  const hasDirect = bolts.some(({ inputs }) => inputs.some(({ grouping }) => grouping.type === "direct"));
  const extended = (key: string, items: string[]) => ({ [key]: [shared[key] ?? [], items].flat() });
  return {
    ...FOR_ADAPTERS,
    ...shared,
    ...(bolts.length > 0 && { [STORM_KEYS.timeout]: longest(bolts.map(({ timeoutMs }) => timeoutMs)) }),
    [STORM_KEYS.liveness]: longest([...spouts, ...bolts].map(({ livenessMs }) => livenessMs)),
    ...extended("topology.kryo.register", VALUE_CLASSES),
    ...(hasDirect && extended("topology.worker.childopts", [DIRECT_EMITS])),
  };
}

function ownConfig(component: Component, shared: Config): Config {
  const own = withoutSettings(component.config).filter(([key, value]) => value !== null && !Object.hasOwn(shared, key));
  const settings =
    component.role === "spout"
      ? { [STORM_KEYS.max_pending]: component.maxPending ?? DEFAULT_MAX_PENDING }
      : component.tickMs !== undefined && { [STORM_KEYS.tick]: component.tickMs / 1000 };
  return { ...Object.fromEntries(own), ...settings };
}

function keyId(edge: number): string {
  return `key-of-stream-${edge}`;
}

function stream(bolt: Bolt, { from, stream: streamId, grouping }: Input, edge: number): object {
  const customClass = {
    className: "org.apache.storm.grouping.PartialKeyGrouping",
    constructorArgs: [{ ref: keyId(edge) }],
  };
  const how =
    grouping.type === "partial-key"
      ? { type: "CUSTOM", customClass }
      : {
          type: grouping.type.toUpperCase().replaceAll("-", "_"),
          args: "fields" in grouping ? grouping.fields : undefined,
        };
  return { from, to: bolt.name, grouping: { streamId, ...how } };
}
