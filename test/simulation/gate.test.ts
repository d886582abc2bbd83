import t from "tap";
import { range } from "../support/components.ts";
import { scenario } from "./scenario.ts";
import { randomFrom } from "./world.ts";

const orderIn = ({ totals }, bolt) => totals.get(`${bolt}/0`).get("order").trim().split(" ").map(Number);

/** Raises only the first time that it gets one of these roots. */
function failsOnce(...numbers) {
  const left = new Set(numbers);
  return (root) => left.delete(root);
}

t.test("roots that fail in a stateful bolt make no other root pass the bolts before it again", async (t) => {
  const simulation = scenario({ roots: 20_000 }, [
    { name: "paid" },
    { name: "count", counts: true, failsIf: (root) => root % 1000 === 999 },
  ]);
  t.match(simulation.run(), { dead_letters: 20, components: { paid: { received: 20_000 + 2 * 20 } } });
});

t.test("a stateful bolt gets roots in order through parallel tasks, two paths and retries", async (t) => {
  for (const grouping of ["shuffle", "fields"]) {
    const simulation = scenario({ roots: 500 }, [
      { name: "parse", parallelism: 3, grouping, msPerTuple: 1, failsIf: failsOnce(0, 90, 499) },
      { name: "last", from: ["parse", "spout"], counts: true },
    ]);
    t.match(simulation.run(), { exit_code: 0 });
    t.strictSame(
      orderIn(simulation, "last"),
      range(500).flatMap((root) => [root, root]),
      grouping,
    );
  }
});

t.test("with no fault and a single path, no bolt gets a root twice", async (t) => {
  for (const countsFrom of [0, 700]) {
    const { components } = scenario({ roots: 1000 }, [
      { name: "split", fanOut: 2 },
      { name: "count", counts: true, countsFrom, parallelism: 2, grouping: "shuffle" },
    ]).run();
    t.match(components, { split: { received: 1000 }, count: { received: 2000 } });
  }
});

t.test("checkpoints do not slow the bolts before a stateful one", async (t) => {
  const seconds = (counts) => {
    const slow = range(5).map((index) => ({ name: `slow${index}`, msPerTuple: 50 }));
    return scenario({ roots: 400, kind: "position" }, [...slow, { name: "count", counts }]).run().seconds;
  };
  const [without, withState] = [seconds(false), seconds(true)];
  t.ok(withState < without * 1.02, `${withState} s with state, and ${without} s without`);
});

t.test("random failures make no more dead letters with state than without", async (t) => {
  const random = randomFrom(7);
  const { dead_letters } = scenario({ roots: 5000 }, [
    { name: "flaky", counts: true, failsIf: () => random.chance(0.3) },
  ]).run();
  // Three attempts that each fail with a chance of 0.3 lose 135 of 5,000 roots, with a standard deviation of 11.
  t.ok(dead_letters > 100 && dead_letters < 170, `${dead_letters} dead letters`);
});

t.test("batches whose emits chain their roots together still reach the checkpoints on the way", async (t) => {
  const simulation = scenario({ roots: 6000 }, [
    { name: "split", fanOut: 2 },
    { name: "batches", kind: "threes", joins: true, msPerTuple: 0.5, parallelism: 2, grouping: "shuffle" },
    { name: "count", counts: true },
  ]);
  const { exit_code, seconds } = simulation.run();
  t.equal(exit_code, 0);
  t.ok(
    simulation.roots[0].endedAt < 2500 && seconds > 3,
    `the first root ended after ${simulation.roots[0].endedAt} ms`,
  );
});
