import assert from "node:assert/strict";
import test from "node:test";
import { testBolt } from "polybolt/adapter/testing";
import { Split } from "./split.ts";

test("emits each word", async () => {
  const bolt = await testBolt(new Split(), { inputs: ["line"], outputs: ["word"] });
  await bolt.feed([" rain and  hail"], [""]);
  assert.deepEqual(bolt.emitted(), [["rain"], ["and"], ["hail"]]);
});
