import assert from "node:assert/strict";
import test from "node:test";
import { testBolt } from "polybolt/adapter/testing";
import { Count } from "./count.ts";

test("emits totals at the end", async () => {
  const bolt = await testBolt(new Count(), { inputs: ["word"], outputs: ["word", "count"] });
  await bolt.feed(["rain"], ["hail"], ["rain"]);
  await bolt.finish();
  assert.deepEqual(Object.fromEntries(bolt.emitted()), { rain: 2, hail: 1 });
});
