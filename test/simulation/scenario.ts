import { Simulation } from "./simulation.ts";
import { worldFrom } from "./world.ts";

/**
 * A simulation of one hand-made topology with no random faults. Each bolt reads the one before it, unless it has `from`.
 * `failsIf(root, now)` on a bolt makes it raise.
 */
export function scenario(spoutKeys, boltsKeys, worldKeys = {}) {
  return new Simulation(1, (random) => {
    const { topology } = worldFrom(random);
    const spout = {
      ...topology.spouts[0],
      name: "spout",
      kind: "listens",
      parallelism: 1,
      pause: 0,
      maxPending: undefined,
    };
    const plain = {
      kind: "plain",
      parallelism: 1,
      tickMs: undefined,
      counts: false,
      countsFrom: 0,
      fanOut: 1,
      joins: false,
    };
    const bolts = boltsKeys.map(({ from, grouping = "shuffle", ...keys }, index) => ({
      ...topology.bolts[0],
      ...plain,
      msPerTuple: 0.01,
      inputs: [from ?? boltsKeys[index - 1]?.name ?? "spout"].flat().map((name) => ({
        from: name,
        stream: "default",
        groupingNamed: true,
        grouping: { type: grouping, fields: ["root"] },
      })),
      ...keys,
    }));
    return {
      topology: { ...topology, checkpointMs: 1000, spouts: [{ ...spout, attempts: 3, ...spoutKeys }], bolts },
      ...{ changes: 0, faults: 0, hostKills: 0, poison: false, isScenario: true },
      ...worldKeys,
    };
  });
}
