import type { Builtin, Options } from "../../../builtins/builtin.ts";
import { kafkaSink } from "../../../builtins/kafka/kafka-sink.ts";
import { kafkaSpout } from "../../../builtins/kafka/kafka-spout.ts";
import { redisSink } from "../../../builtins/redis/redis-sink.ts";
import { redisSpout } from "../../../builtins/redis/redis-spout.ts";

/** Everything that is needed to run one built-in on a Storm worker. It is stored as a JSON file in the jar. */
export interface BuiltinSpec {
  readonly version: 1;
  readonly topologyName: string;
  readonly component: string;
  readonly role: Builtin["role"];
  readonly use: string;
  readonly outputs: [stream: string, fields: readonly string[]][];
  readonly options: Options;
  /** The secret options as the user wrote them. Each `${NAME}` in them is replaced from the worker's environment. */
  readonly templates: Readonly<Record<string, string>>;
}

/**
 * Returns the built-in with this role and name if it can run on Storm, and otherwise undefined. A built-in can run on
 * Storm if it stores nothing on the machine that runs it.
 */
export function portableBuiltin(role: Builtin["role"], name: string): Builtin | undefined {
  return [kafkaSpout, kafkaSink, redisSpout, redisSink].find((it) => it.role === role && it.name === name);
}
