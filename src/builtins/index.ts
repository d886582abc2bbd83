import type { Builtin } from "./builtin.ts";
import { fileSink } from "./files/file-sink.ts";
import { fileSpout } from "./files/file-spout.ts";
import { stdinSpout } from "./files/stdin-spout.ts";
import { stdoutSink } from "./files/stdout-sink.ts";
import { kafkaSink } from "./kafka/kafka-sink.ts";
import { kafkaSpout } from "./kafka/kafka-spout.ts";
import { postgresSink } from "./postgres/postgres-sink.ts";
import { redisSink } from "./redis/redis-sink.ts";
import { redisSpout } from "./redis/redis-spout.ts";
import { drpcSpout } from "./web/drpc-spout.ts";
import { httpSink } from "./web/http-sink.ts";
import { httpSpout } from "./web/http-spout.ts";
import { replySink } from "./web/reply-sink.ts";
import { sseSpout } from "./web/sse-spout.ts";
import { websocketSpout } from "./web/websocket-spout.ts";

/** All built-ins. A key has the role and the name, as in `spout:file`, because a spout and a sink can share a name. */
export const builtins: ReadonlyMap<string, Builtin> = new Map(
  [
    fileSpout,
    stdinSpout,
    fileSink,
    stdoutSink,
    kafkaSpout,
    kafkaSink,
    redisSpout,
    redisSink,
    postgresSink,
    httpSpout,
    httpSink,
    drpcSpout,
    replySink,
    sseSpout,
    websocketSpout,
  ].map((builtin) => [`${builtin.role}:${builtin.name}`, builtin]),
);

export function findBuiltin(role: Builtin["role"], name: string): Builtin | undefined {
  return builtins.get(`${role}:${name}`);
}
