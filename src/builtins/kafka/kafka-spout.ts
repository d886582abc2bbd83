import type { Builtin, OptionProblem, Options } from "../builtin.ts";
import { ConsumingSpout } from "./consuming-spout.ts";
import { FORMATS } from "./layout.ts";
import { CONNECTION_OPTIONS, checkConnection, checkTopics, problemIf } from "./options.ts";
import { parsePartitions } from "./partition-list.ts";

export const kafkaSpout: Builtin = {
  name: "kafka",
  role: "spout",
  description: "Emits the records of Kafka topics, as a member of a consumer group. See [Kafka](kafka.md).",
  guarantee:
    "Every record is processed or becomes a dead letter before the spout commits an offset beyond it. The offsets " +
    "are part of the checkpoint, so each record counts once in `state`, `file` sinks and dead letters, also after a " +
    "crash. If a partition moves to another host after a crash, that host may repeat records.",
  options: {
    topic: { type: "list", required: true, description: "The topic to read, or several." },
    group: { type: "string", description: "The consumer group. By default `TOPOLOGY.SPOUT`." },
    format: {
      type: "string",
      choices: FORMATS,
      description: "What a value is. By default `text` if `outputs` names only parts of a record, and else `json`.",
    },
    allow_missing: {
      type: "boolean",
      default: false,
      description: "JSON: a missing key or a null value gives nulls instead of a dead letter.",
    },
    start: {
      type: "string",
      choices: ["earliest", "latest"],
      default: "earliest",
      description: "Where a group with no offsets begins.",
    },
    partitions: {
      type: "string",
      description: 'Read only these partitions, such as `"0-2,5"`, and never take over others.',
    },
    skip_missing: {
      type: "boolean",
      default: false,
      description:
        "If Kafka no longer has the next record, or the topic that the state was read from, go on from the oldest record that it has instead of failing.",
    },
    session_timeout: {
      type: "duration",
      default: "10s",
      description: "How long the group waits for a silent host before others get its partitions.",
    },
    ...CONNECTION_OPTIONS,
  },
  fields: (written, named) => named ?? (written.format === "json" ? undefined : ["value"]),
  maxParallelism: 1,
  // The input is a "log", which a later run does not repeat: records that the group has committed are not read again.
  input: () => "log",
  check,
  start: (context, events) => new ConsumingSpout(context, events),
};

function check(options: Options): OptionProblem[] {
  const { partitions, group } = options;
  return [
    ...checkTopics(options.topic as string[]),
    ...problemIf(group === "", "group", "expected a name"),
    ...problemIf(
      partitions !== undefined && !parsePartitions(partitions as string),
      "partitions",
      'expected numbers below 100000 and ranges of them, such as "0-2,5"',
    ),
    ...checkConnection(options),
  ];
}
