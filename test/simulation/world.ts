/** A small generator whose sequence depends on the seed alone. */
export function randomFrom(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b9);
  const next = () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
  const int = (low, high) => low + Math.floor(next() * (high - low + 1));
  return { next, int, chance: (odds) => next() < odds, pick: (items) => items[int(0, items.length - 1)] };
}

/** More than the faults of one world, so that only a poison root can run out. */
export const ATTEMPTS = 7;
const FIELDS = ["root", "laps"];
const GROUPINGS = ["shuffle", "fields", "all", "global", "none", "direct", "local-or-shuffle", "partial-key", "custom"];

/** A random topology, with how its components behave and what will go wrong. Tuples are a root's number and a lap count. */
export function worldFrom(random) {
  const stateful = random.chance(0.5);
  const hasJoins = random.chance(0.5);
  const large = random.chance(0.03);
  const common = (name) => ({
    name,
    parallelism: random.int(1, 3),
    outputs: new Map([
      ["default", FIELDS],
      ["direct", FIELDS],
      ["loop", FIELDS],
    ]),
    config: {},
    livenessMs: random.pick([2000, 6000]),
    startupMs: 60_000,
    attempts: ATTEMPTS,
  });
  const input = (from, type = random.pick(GROUPINGS.filter((name) => name !== "direct" || from.role === "bolt"))) => ({
    from: from.name,
    stream: type === "direct" ? "direct" : "default",
    groupingNamed: true,
    grouping: {
      type,
      fields: ["root"],
      create:
        ({ targets }) =>
        ([root]) =>
          targets[root % targets.length],
    },
  });
  const bolt = (name, inputs) => ({
    ...common(name),
    role: "bolt",
    capabilities: { hasProcesses: true },
    inputs,
    timeoutMs: 4000,
    idleInputMs: 60_000,
    maxFutureMs: Infinity,
    concurrency: 1,
  });

  const spouts = Array.from({ length: random.int(1, 2) }, (_, index) => ({
    ...common(`spout${index}`),
    role: "spout",
    capabilities: { hasProcesses: true, input: "unknown" },
    after: [],
    parallelism: random.int(1, 2),
    maxPending: random.pick([undefined, undefined, 5, 30]),
    kind: random.pick(stateful ? ["position", "position", "listens"] : ["position", "listens", "replays"]),
    roots: large ? 1200 : random.int(1, 25),
    pause: large ? 0 : random.pick([0, 0, 0.5]),
  }));
  const bolts = [];
  for (let index = random.int(1, large ? 2 : 4); index > 0; index--) {
    const sources = new Set([
      large ? (bolts[0] ?? spouts[0]) : random.pick([...spouts, ...bolts]),
      random.pick([...spouts, ...bolts]),
    ]);
    const kind = large ? "plain" : random.pick(["plain", "plain", "plain", "flushes", "ticks"]);
    bolts.push({
      ...bolt(
        `bolt${bolts.length}`,
        [...sources].map((source) => input(source)),
      ),
      kind,
      tickMs: kind === "ticks" || random.chance(0.1) ? random.pick([50, 300]) : undefined,
      joins: hasJoins && random.chance(0.7),
      fanOut: large ? 1 : random.pick([0, 1, 1, 2]),
      msPerTuple: large ? (index === 1 ? random.pick([2, 5]) : 0.01) : random.pick([0.01, 1, 10]),
      counts: stateful && (index === 1 || random.chance(0.4)),
      // It touches its state only for roots with this number or a higher one.
      countsFrom: random.pick([0, 0, random.int(1, large ? 1000 : 20)]),
    });
  }
  const cyclic = !large && random.chance(0.2);
  if (cyclic) bolts[0].inputs.push({ ...input(random.pick(bolts), "shuffle"), stream: "loop" });
  const sink = { ...bolt("sink", [input(random.pick([...spouts, ...bolts]), "shuffle")]), parallelism: 1 };
  const victims = [...bolts];
  if (!large && random.chance(0.3)) {
    const alert = bolt("alert", [input(random.pick([...spouts, ...bolts]), "fields")]);
    bolts.push({ ...alert, afterCommit: true, kind: "plain", isReliable: true, fanOut: 0, msPerTuple: 1 });
  }
  bolts.push({
    ...sink,
    capabilities: { hasProcesses: false, isSink: true },
    isReliable: true,
    outputs: new Map(),
    kind: "sink",
    fanOut: 0,
    msPerTuple: large ? 2 : 0.01,
  });

  const resumable = spouts.every(({ kind }) => kind === "position");
  return {
    topology: { name: "simulated", dir: "", checkpointMs: random.pick([40, 1000]), spouts, bolts },
    large,
    changes: random.pick([0, 0, 2, 6]),
    faults: random.int(0, ATTEMPTS - 2),
    hostKills: resumable ? random.pick([0, 0, 1, 3]) : 0,
    poison: random.chance(0.4) && {
      bolt: random.pick(victims).name,
      root: random.int(0, 5),
      how: random.pick(["raise", "crash", "hang"]),
    },
  };
}

/** What a bolt or spout sends for one tuple, as `[stream, laps]`. */
export function outputsFor(component, laps) {
  const copies = Array.from({ length: component.fanOut ?? 1 }, () => [
    ["default", laps],
    ["direct", laps],
  ]).flat();
  return component.kind !== "sink" && component.role === "bolt" && laps === 0 ? [...copies, ["loop", 1]] : copies;
}

/** How many tuples one root of this spout brings to each bolt, worked out without the engine. */
export function tuplesPerRoot({ bolts }, spout) {
  const received = new Map();
  const spread = (from, laps, copies) => {
    for (const [stream, nextLaps] of outputsFor(from, laps)) {
      for (const bolt of bolts) {
        for (const { grouping } of bolt.inputs.filter((input) => input.from === from.name && input.stream === stream)) {
          const count = copies * (grouping.type === "all" ? bolt.parallelism : 1);
          received.set(bolt.name, (received.get(bolt.name) ?? 0) + count);
          spread(bolt, nextLaps, count);
        }
      }
    }
  };
  spread(spout, 0, 1);
  return received;
}
