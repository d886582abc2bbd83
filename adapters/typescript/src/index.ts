import { guardStdio } from "./io/stdio-guard.ts";

export { Bolt, type BoltEmitOptions, type TimerOptions } from "./bolt.ts";
export type { EmitOptions, LogLevel, Row } from "./component.ts";
export type { Conf, Context } from "./link.ts";
export { Spout, type SpoutEmitOptions } from "./spout.ts";
export type { Key } from "./state/keys.ts";
export type { Time } from "./time/seconds.ts";
export type { Tuple } from "./tuple.ts";
export type { Batch } from "./tuple-batch.ts";
export { type Emittable, Float, type Value } from "./values/value.ts";
export { Session, Sliding, Tumbling, type Window, WindowBolt } from "./window-bolt.ts";

// Under the host, a print made while the component loads is already kept off the pipe.
if (process.env.POLYBOLT_TASK !== undefined) guardStdio();
