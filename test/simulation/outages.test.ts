import t from "tap";
import { scenario } from "./scenario.ts";

const downBetween = (from, to) => (_root, now) => now >= from && now < to;

for (const counts of [false, true]) {
  const lettersOf = (spout, failsIf) => scenario(spout, [{ name: "write", counts, failsIf }]).run().dead_letters;

  t.test(`an outage of a bolt ${counts ? "with" : "without"} state costs a live source no root`, async (t) => {
    t.equal(lettersOf({ roots: 300, everyMs: 10 }, downBetween(0, 2000)), 0, "before the first ack");
    t.equal(lettersOf({ roots: 6, everyMs: 6000 }, downBetween(5500, 12_500)), 0, "at one root in 6 s");
    t.equal(lettersOf({ roots: 6, everyMs: 40_000 }, downBetween(30_000, 130_000)), 0, "at one root in 40 s");
    t.equal(lettersOf({ roots: 3000, everyMs: 50 }, downBetween(1000, 121_000)), 0, "for two minutes");
    t.equal(lettersOf({ roots: 500, maxPending: 5, everyMs: 5 }, downBetween(500, 120_000)), 0, "at max_pending");
  });

  t.test(`a bad root ${counts ? "with" : "without"} state is set aside, and holds up no job`, async (t) => {
    for (const [spout, bad] of [
      [{ roots: 100 }, 99],
      [{ roots: 100, maxPending: 1 }, 50],
      [{ roots: 100, maxPending: 5 }, 50],
    ]) {
      const bolts = [
        { name: "parse", failsIf: (root) => root === bad },
        { name: "count", counts },
      ];
      const { dead_letters, seconds } = scenario(spout, bolts).run();
      t.ok(dead_letters === 1 && seconds < 4, `${dead_letters} dead letter after ${seconds} s`);
    }
    t.equal(
      lettersOf({ roots: 3, everyMs: 100_000 }, (root) => root === 1),
      1,
      "on a quiet source",
    );
  });
}

t.test("the spouts are slowed during an outage, and the log tells of its start and end", async (t) => {
  const simulation = scenario({ roots: 40_000 }, [
    { name: "write", msPerTuple: 0.5, failsIf: downBetween(1000, 61_000) },
  ]);
  const { components } = simulation.run();
  t.ok(components.write.failed < 60 * 250, `${components.write.failed} calls failed`);
  t.match(simulation.log.join("\n"), /write: fails everything that it gets[\s\S]*write: works again/);
});

t.test("two bolts that are down together cost no root", async (t) => {
  const bolts = [
    { name: "orders", failsIf: downBetween(1000, 30_000) },
    { name: "audit", from: "spout", failsIf: downBetween(1000, 31_000) },
  ];
  t.equal(scenario({ roots: 4000, everyMs: 10 }, bolts).run().dead_letters, 0);
});

t.test("a bolt that never works ends the run", async (t) => {
  const { status, error } = scenario({ roots: 10_000 }, [{ name: "broken", failsIf: () => true }]).run();
  t.equal(status, "failed");
  t.match(error, "broken raised on each of its first 1,000 roots");
});
