import t from "tap";
import { Simulation } from "./simulation.ts";

const SEEDS = Number(process.env.SEEDS ?? 2000);
const only = process.env.SEED;

/** In how many of 1,000 worlds each situation must at least occur, so that its checks are not idle. */
const LEAST = {
  replayed: 100,
  restarted: 100,
  setAside: 100,
  changed: 100,
  state: 100,
  lateState: 50,
  sink: 100,
  statelessSink: 10,
  afterCommit: 20,
  order: 50,
};

t.test(
  "in random worlds each root ends once, results are exact and in order, queues are bounded and the run ends",
  async (t) => {
    const reached = Object.fromEntries(Object.keys(LEAST).map((name) => [name, 0]));
    for (const seed of only ? [Number(only)] : Array(SEEDS).keys()) {
      const simulation = new Simulation(seed);
      try {
        const counts = Object.values(simulation.run().components);
        reached.replayed += counts.some(({ replayed }) => replayed > 0);
        reached.restarted += counts.some(({ restarts }) => restarts > 0);
        reached.changed += simulation.changed ?? 0;
        reached.setAside += simulation.letters.length > 0;
        for (const name of simulation.checked) reached[name]++;
      } catch (error) {
        t.fail(`seed ${seed}: ${error.message}`, {
          repeat: `SEED=${seed} npm test -- simulation`,
          log: simulation.log.slice(-20),
        });
      }
    }
    for (const [what, worlds] of Object.entries(reached))
      t.ok(only || worlds >= (LEAST[what] * SEEDS) / 1000, `${what}: ${worlds} worlds`);
  },
);
