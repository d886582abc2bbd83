import type { Role } from "../checks/message.ts";
import { fromPlain, type Value, type ValueMap } from "../wire/value.ts";

/** The little topology that the child is told it is part of. */
export interface Stage {
  /** Field names by stream, for what the child emits. Undefined leaves it free to emit anything. */
  readonly outputs: Readonly<Record<string, readonly string[]>> | undefined;
  /** The field names of a bolt's ordinary input. */
  readonly fields: readonly string[];
}

export const TESTEE_STAGE: Stage = {
  outputs: { default: ["payload"], pair: ["left", "right"], straight: ["payload"], late: ["key", "time", "value"] },
  fields: ["script_steps"],
};

export interface Source {
  readonly comp: string;
  readonly stream: string;
  readonly task: bigint;
}

export const ORDINARY_SOURCE: Source = { comp: "source", stream: "default", task: 5n };
/** Its tuples have three fields. */
export const WIDE_SOURCE: Source = { comp: "other", stream: "wide", task: 2n };

export function context({ outputs, fields }: Stage, role: Role): Value {
  const shuffle = { type: "SHUFFLE" };
  const bySource = (ordinary: unknown, wide: unknown) =>
    role === "spout" ? {} : { source: { default: ordinary }, other: { wide } };
  const streams = Object.keys(outputs ?? {});
  const readers = streams.map((stream) => [stream, { sink: stream === "straight" ? { type: "DIRECT" } : shuffle }]);
  return fromPlain({
    taskid: 1,
    componentid: "examinee",
    "task->component": { 1: "examinee", 2: "other", 3: "sink", 4: "sink", 5: "source" },
    ...(outputs && {
      streams,
      "stream->outputfields": outputs,
      "stream->target->grouping": Object.fromEntries(readers),
    }),
    "source->stream->grouping": bySource(shuffle, shuffle),
    "source->stream->fields": bySource(fields, ["script_steps", "first", "second"]),
  });
}

export function conf(settings: ValueMap): ValueMap {
  return new Map<Value, Value>([
    ["topology.name", "conformance"],
    ["topology.message.timeout.secs", 30n],
    ["topology.max.spout.pending", null],
    ...settings,
  ]);
}
