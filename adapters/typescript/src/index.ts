import { guardStdio } from "./io/stdio-guard.ts";

export { Bolt } from "./bolt.ts";
export type { Conf, Context } from "./context.ts";
export type { Window } from "./hooks.ts";
export type { BoltEmitOptions, EmitOptions, LogLevel, Row, SpoutEmitOptions, TimerOptions } from "./options.ts";
export { Spout } from "./spout.ts";
export type { Key } from "./state/keys.ts";
export type { Time } from "./time/seconds.ts";
export type { Tuple } from "./tuple.ts";
export type { Batch } from "./tuple-batch.ts";
export { type Emittable, Float, type Value } from "./values/value.ts";
export { Session, Sliding, Tumbling, WindowBolt } from "./window-bolt.ts";

// If the host started this process, redirect stdout to stderr now. Text that is printed while the component's modules
// load then cannot reach the protocol's pipe.
if (process.env.POLYBOLT_TASK !== undefined) guardStdio();
