import { disableRun } from "../serve.ts";

export { type BoltHarness, type BoltTestOptions, type Failure, type Rejection, testBolt } from "./bolt-harness.ts";
export type { Emitted, Log, TestOptions } from "./harness.ts";
export { type SpoutHarness, testSpout } from "./spout-harness.ts";

disableRun();
