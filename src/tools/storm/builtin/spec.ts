import type { Builtin, Options } from "../../../builtins/builtin.ts";
import { kafkaSink } from "../../../builtins/kafka/kafka-sink.ts";
import { kafkaSpout } from "../../../builtins/kafka/kafka-spout.ts";
import { redisSink } from "../../../builtins/redis/redis-sink.ts";
import { redisSpout } from "../../../builtins/redis/redis-spout.ts";

/** All that the runner of a built-in is told, as a JSON file in the jar. */
export interface BuiltinSpec {
  readonly version: 1;
  readonly topologyName: string;
  readonly component: string;
  readonly role: Builtin["role"];
  readonly use: string;
  readonly outputs: [stream: string, fields: readonly string[]][];
  readonly options: Options;
  /** The secret options as they were written, with `${NAME}` for the worker's environment to fill. */
  readonly templates: Readonly<Record<string, string>>;
}

/** Finds a built-in that can run on Storm. Those are the ones that keep nothing on their own machine. */
export function portableBuiltin(role: Builtin["role"], name: string): Builtin | undefined {
  return [kafkaSpout, kafkaSink, redisSpout, redisSink].find((it) => it.role === role && it.name === name);
}
