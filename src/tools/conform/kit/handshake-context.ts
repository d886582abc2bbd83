import type { Role } from "../../../subprocess/inspect/checks/message.ts";
import { fromPlain, type Value, type ValueMap } from "../../../subprocess/inspect/decode/value.ts";

/** The component, stream and task that an input comes from. */
export interface Source {
  readonly comp: string;
  readonly stream: string;
  readonly task: bigint;
}

/** The small, made-up topology that the handshake describes to the child. */
export interface MockTopology {
  /** The name of the child's own component. */
  readonly component: string;
  /** The field names of each stream that the child may emit on. If this is undefined, it may emit anything. */
  readonly outputs: Readonly<Record<string, readonly string[]>> | undefined;
  /** Where a bolt's ordinary inputs come from, and their field names. */
  readonly source: Source;
  readonly fields: readonly string[];
}

export const TESTEE_TOPOLOGY: MockTopology = {
  component: "examinee",
  outputs: { default: ["payload"], pair: ["left", "right"], straight: ["payload"], late: ["key", "time", "value"] },
  source: { comp: "source", stream: "default", task: 5n },
  fields: ["script_steps"],
};

/** A second source of inputs in the made-up topology. Its tuples have three fields. */
export const WIDE_SOURCE: Source = { comp: "other", stream: "wide", task: 2n };

export const TICK_KEY = "topology.tick.tuple.freq.secs";

/** The `context` of the handshake. */
export function context({ component, outputs, source, fields }: MockTopology, role: Role): Value {
  const shuffle = { type: "SHUFFLE" };
  const bySource = (ordinary: unknown, wide: unknown) =>
    role === "spout" ? {} : { other: { wide }, [source.comp]: { [source.stream]: ordinary } };
  const streams = Object.keys(outputs ?? {});
  const readers = streams.map((stream) => [stream, { sink: stream === "straight" ? { type: "DIRECT" } : shuffle }]);
  return fromPlain({
    taskid: 1,
    componentid: component,
    "task->component": { 1: component, 2: "other", 3: "sink", 4: "sink", 5: source.comp },
    ...(outputs && {
      streams,
      "stream->outputfields": outputs,
      "stream->target->grouping": Object.fromEntries(readers),
    }),
    "source->stream->grouping": bySource(shuffle, shuffle),
    "source->stream->fields": bySource(fields, ["script_steps", "first", "second"]),
  });
}

/** The `conf` of the handshake: a case's settings, on top of those that every host sends. */
export function conf(settings: ValueMap): ValueMap {
  return new Map<Value, Value>([
    ["topology.name", "conformance"],
    ["topology.message.timeout.secs", 30n],
    ["topology.max.spout.pending", null],
    ...settings,
  ]);
}

/** The seconds between ticks that these settings ask for, if they ask for any. */
export function tickSeconds(settings: ValueMap): bigint | number | undefined {
  const seconds = settings.get(TICK_KEY);
  return (typeof seconds === "bigint" || typeof seconds === "number") && seconds > 0 ? seconds : undefined;
}
