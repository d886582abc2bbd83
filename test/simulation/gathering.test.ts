import t from "tap";
import { Simulation } from "./simulation.ts";
import { worldFrom } from "./world.ts";

const ROOTS = 4000;

/** The batches of a fast bolt with four tasks, behind a slow one. */
function batchesOf({ maxPending, hasProcessMany, senders = 1, alsoFromSpout }) {
  const simulation = new Simulation(1, (random) => {
    const { topology } = worldFrom(random);
    const spout = { ...topology.spouts[0], kind: "listens", parallelism: 1, roots: ROOTS, pause: 0, maxPending };
    const plain = { ...topology.bolts[0], kind: "plain", tickMs: undefined, counts: false, fanOut: 1, joins: false };
    const input = (from, type) => ({ from, stream: "default", grouping: { type, fields: ["root"] } });
    const inputs = ["slow", ...(alsoFromSpout ? [spout.name] : [])].map((from) => input(from, "fields"));
    const bolts = [
      { ...plain, name: "slow", inputs: [input(spout.name, "shuffle")], parallelism: senders, msPerTuple: senders / 2 },
      { ...plain, name: "fast", inputs, parallelism: 4, msPerTuple: 0.01, hasProcessMany },
    ];
    return { topology: { ...topology, spouts: [spout], bolts }, changes: 0, faults: 0, hostKills: 0, poison: false };
  });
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
