import type { Builtin, OptionProblem, Options } from "../builtin.ts";
import { checkRedis, REDIS_OPTIONS } from "./connection.ts";
import { ConsumingSpout } from "./consuming-spout.ts";
import { WHOLE_ENTRY } from "./entry-reader.ts";

/**
 * The shortest `claim_after`. A live consumer sends several heartbeats, or tries several times to reconnect, within
 * this time.
 */
const SHORTEST_CLAIM_MS = 3000;

export const redisSpout: Builtin = {
  name: "redis",
  role: "spout",
  description: "Emits the entries of a [Redis stream](redis-and-postgres.md#reading-a-stream), in a consumer group.",
  guarantee:
    "An entry is acked only when it has been processed or is a dead letter. Each entry counts once in `state`, " +
    "`file` sinks and dead letters, also if the host crashes. If a consumer dies, another one takes over its " +
    "entries, and may repeat some. With `state`, only one host may read the group, and a crash of the server repeats " +
    "nothing either.",
  options: {
    ...REDIS_OPTIONS,
    group: { type: "string", description: "The consumer group. By default `TOPOLOGY.SPOUT`, from their names." },
    consumer: {
      type: "string",
      description: "The consumer's name. By default it comes from the host name and state folder.",
    },
    start: {
      type: "string",
      choices: ["earliest", "latest"],
      description: "Where a new group begins.",
      default: "earliest",
    },
    claim_after: {
      type: "duration",
      description: "Take over the entries of a consumer that is silent for this long.",
      default: "30s",
    },
    values: {
      type: "string",
      choices: ["text", "json"],
      description: "Whether each field's value is passed on as it is, or read as JSON.",
      default: "text",
    },
    id_field: { type: "string", description: "The name in `outputs` that gets the entry's id." },
    allow_missing: { type: "boolean", description: "A missing field gives null, not a dead letter.", default: false },
  },
  fields: (_written, named) => named ?? WHOLE_ENTRY,
  maxParallelism: 1,
  check: (options) => [...checkRedis(options), ...checkClaim(options)],
  input: () => "log",
  start: (context, events) => new ConsumingSpout(context, events),
};

function checkClaim({ claim_after: ms }: Options): OptionProblem[] {
  if ((ms as number) >= SHORTEST_CLAIM_MS) return [];
  return [{ option: "claim_after", message: "expected 3s or more, or a live consumer could be taken for dead" }];
}
