import t from "tap";
import { scenario } from "./scenario.ts";

const ROOTS = 4000;

/** The batches of a fast bolt with four tasks, behind a slow one. */
function batchesOf({ maxPending, hasProcessMany, senders = 1, alsoFromSpout }) {
  const from = ["slow", ...(alsoFromSpout ? ["spout"] : [])];
  const simulation = scenario({ roots: ROOTS, maxPending }, [
    { name: "slow", parallelism: senders, msPerTuple: senders / 2 },
    { name: "fast", from, grouping: "fields", parallelism: 4, hasProcessMany },
  ]);
  simulation.run();
  return simulation.batches.filter(({ bolt }) => bolt === "fast");
}

t.test("behind a backed-up bolt, small batches gather, unless they are for process_many", async (t) => {
  const [gathered, atOnce] = [false, true].map((hasProcessMany) => batchesOf({ hasProcessMany }).length);
  t.ok(gathered < atOnce * 0.7, `${gathered} batches, against ${atOnce}`);
});

t.test("the batches of several senders share one wait", async (t) => {
  const longest = Math.max(...batchesOf({ senders: 4 }).map(({ waitedMs }) => waitedMs));
  t.ok(longest >= 80 && longest < 90, `${longest} ms`);
});

t.test("no batch waits while a sender is not backed up", async (t) => {
  for (const world of [{ maxPending: 1 }, { alsoFromSpout: true }]) {
    const [mayGather, atOnce] = [false, true].map((hasProcessMany) => batchesOf({ ...world, hasProcessMany }));
    t.ok(atOnce.length > 0);
    t.strictSame(mayGather, atOnce);
  }
});
