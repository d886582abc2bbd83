// Limits that both the engine and other layers rely on. docs/faults.md states them for users.
import { MIB } from "../base/sizes.ts";

export const MAX_PARALLELISM = 1024;
/** The most bytes of tuples in one batch, unless a single tuple is larger. */
export const BATCH_BYTES = MIB;
/** The run fails when a task has crashed this many times without doing any work in between. */
export const CRASHES_IN_A_ROW = 10;
/** The interval between heartbeats to an idle bolt. */
export const HEARTBEAT_MS = 1000;
