import t from "tap";
import { Simulation } from "./simulation.ts";
import { worldFrom } from "./world.ts";

/** When a fast bolt with four tasks got its batches, behind a slow one whose spout has this many roots open. */
function batchTimes({ maxPending, hasProcessMany }) {
  const simulation = new Simulation(1, (random) => {
    const { topology } = worldFrom(random);
    const spout = { ...topology.spouts[0], kind: "listens", parallelism: 1, roots: 2000, pause: 0, maxPending };
    const plain = { ...topology.bolts[0], kind: "plain", tickMs: undefined, counts: false, fanOut: 1, joins: false };
    const byRoot = (from) => [{ from, stream: "default", grouping: { type: "fields", fields: ["root"] } }];
    const bolts = [
      { ...plain, name: "slow", inputs: byRoot(spout.name), parallelism: 1, msPerTuple: 0.5 },
      { ...plain, name: "fast", inputs: byRoot("slow"), parallelism: 4, msPerTuple: 0.01, hasProcessMany },
    ];
    return { topology: { ...topology, spouts: [spout], bolts }, changes: 0, faults: 0, hostKills: 0, poison: false };
  });
  simulation.run();
  return simulation.batches.filter(({ bolt }) => bolt === "fast").map(({ at }) => at);
}

t.test("behind a backed-up bolt, small batches gather, unless they are for process_many", async (t) => {
  const [gathered, atOnce] = [false, true].map((hasProcessMany) => batchTimes({ hasProcessMany }).length);
  t.ok(gathered < atOnce * 0.7, `${gathered} batches, against ${atOnce}`);
});

t.test("while nothing is backed up, no batch waits", async (t) => {
  const [mayGather, atOnce] = [false, true].map((hasProcessMany) => batchTimes({ maxPending: 1, hasProcessMany }));
  t.equal(atOnce.length, 2000);
  t.strictSame(mayGather, atOnce);
});
