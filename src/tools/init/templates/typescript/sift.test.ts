import assert from "node:assert/strict";
import test from "node:test";
import { testBolt } from "polybolt/adapter/testing";
import { Sift } from "./sift.ts";

test("drops common words", async () => {
  const bolt = await testBolt(new Sift(), { inputs: ["word"], outputs: ["word"] });
  await bolt.feed(["The"], ["rain"], ["and"], ["hail"]);
  assert.deepEqual(bolt.emitted(), [["rain"], ["hail"]]);
});
