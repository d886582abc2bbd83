import { Engine } from "../../src/engine/run/engine.ts";
import { plainRow } from "../../src/values/decode.ts";
import { checkEnding } from "./checks.ts";
import { FakeClock } from "./fake-clock.ts";
import { FakeBolt, FakeSpout } from "./fake-tasks.ts";
import { randomFrom, tuplesPerRoot, worldFrom } from "./world.ts";

/** Simulated time in which a world must end, though its faults stop long before. */
const DEADLINE_MS = 3_600_000;
/** In a large world a fast bolt may feed a 2 ms one, whose queue must still hold well under a second of work. */
const LONGEST_QUEUE = 450;

/** The real engine in one random world. It throws if a promise is broken. */
export class Simulation {
  hostLives = 0;
  rootsByTask = {};
  /** Each time that a process has crashed or hung. */
  stops = [];
  alertedBeforeState = new Set();
  roots = [];
  letters = [];
  sink = [];
  totals = new Map();
  disk = { slots: new Map(), checkpoint: undefined };
  log = [];
  traces = [];
  batches = [];
  /** When each root's latest tuple was emitted. */
  emittedAt = new Map();

  constructor(seed, makeWorld = worldFrom) {
    this.random = randomFrom(seed);
    this.world = makeWorld(this.random);
    this.faultsLeft = this.world.faults;
    const { topology } = this.world;
    for (const spout of topology.spouts) {
      const expected = tuplesPerRoot(topology, spout);
      for (let count = 0; count < spout.roots * spout.parallelism; count++) {
        const index = count % spout.parallelism;
        this.roots.push({
          number: this.roots.length,
          spout,
          index,
          expected,
          seen: new Map(),
          calls: new Map(),
          faultsIn: [],
          outcomes: 0,
          handedBack: 0,
        });
      }
    }
  }

  run() {
    for (let kills = this.world.hostKills; !this.summary; kills--) {
      this.runHost(kills > 0 ? this.random.int(30, 1500) : DEADLINE_MS);
      this.check(this.summary || kills > 0, "the run never ended");
    }
    if (!this.world.isScenario) this.checked = checkEnding(this);
    return this.summary;
  }

  runHost(lifeMs) {
    this.clock = new FakeClock();
    this.totals.clear();
    if (!this.disk.checkpoint) this.sink.length = this.letters.length = 0;
    this.hostLives++;
    const engine = new Engine({
      topology: this.world.topology,
      clock: this.clock,
      log: (level, source, message) => this.log.push(`${this.clock.time.toFixed(1)} ${level} ${source}: ${message}`),
      store: this.store(),
      startTask: (start, events) => new (start.component.role === "spout" ? FakeSpout : FakeBolt)(this, start, events),
      onEnd: (summary) => {
        this.summary = summary;
      },
    });
    this.engine = engine;
    for (let left = this.world.changes; left > 0; left--)
      this.clock.after(this.random.int(0, 150), () => this.change());
    while (!this.summary && this.clock.time < lifeMs && this.clock.advance()) {
      if (!this.world.large) continue;
      for (const { label, inbox } of engine.tasks.bolts.filter(
        ({ bolt }) => bolt.kind !== "sink" && bolt.msPerTuple >= 2,
      ))
        this.check(inbox.count <= LONGEST_QUEUE, `${label} has ${inbox.count} queued`);
    }
  }

  /** Reloads or rescales something, or follows a root. None of that may change any result. */
  change() {
    const { controls } = this.engine;
    const { spouts, bolts } = this.world.topology;
    const target = this.random.pick([...spouts.filter(({ kind }) => kind === "position"), ...bolts]);
    const done = (error) => {
      this.changed ||= !error;
    };
    // A bolt that is scaled before its first use of state cannot be resumed with its old parallelism.
    const scalable =
      target.role === "bolt" && !target.counts && target.inputs.every(({ grouping }) => grouping.type !== "all");
    if (scalable && this.random.chance(0.5)) controls.scale(target.name, this.random.int(1, 4), done);
    else controls.reload(target.name, done);
    controls.trace({ onChange: (trace) => this.traces.push(trace) });
  }

  store() {
    const { disk } = this;
    return {
      resumed: disk.checkpoint,
      keepsCheckpoints: true,
      disposable: false,
      get resumable() {
        return disk.checkpoint !== undefined;
      },
      wouldResume: () => true,
      countEarlierLetters: () => 0,
      entries: (slot) => [...(disk.slots.get(slot) ?? [])].filter(([, value]) => value !== null),
      entry: (slot, key) => disk.slots.get(slot)?.get(key) ?? undefined,
      commit: ({ newLetters, checkpoint }, done) =>
        this.clock.after(2, () => {
          this.letters.push(...newLetters.map(({ rows }) => plainRow(rows, 0)[0]));
          disk.checkpoint = checkpoint ?? disk.checkpoint;
          for (const [slot, changes] of checkpoint?.changes ?? [])
            disk.slots.set(slot, new Map([...(disk.slots.get(slot) ?? []), ...changes]));
          this.clock.after(2, done);
        }),
    };
  }

  rootsOf(spout, index) {
    const key = `${spout.name}/${index}`;
    this.rootsByTask[key] ??= this.roots.filter((root) => root.spout === spout && root.index === index);
    return this.rootsByTask[key];
  }

  strikes(odds) {
    return this.faultsLeft > 0 && this.random.chance(odds) && this.faultsLeft-- > 0;
  }

  isPoison(number) {
    const { poison } = this.world;
    return poison.root === number && this.roots[number].expected.has(poison.bolt);
  }

  faultFor(bolt, number) {
    const { poison, large } = this.world;
    if (poison.bolt === bolt.name && poison.root === number) return poison.how;
    if (bolt.failsIf?.(number, this.clock.time)) return "raise";
    if (!this.strikes(large ? 0.002 : 0.05)) return undefined;
    const fault = this.random.pick(["raise", "fail", "crash", "hang", "forget"]);
    this.roots[number].faultsIn.push({ bolt: bolt.name, fault });
    return fault;
  }

  sent(bolt, numbers) {
    if (!bolt.afterCommit || this.engine.tasks.bolts.some(({ state }) => state.isUsed)) return;
    for (const number of numbers()) this.alertedBeforeState.add(this.roots[number]);
  }

  called(bolt, number) {
    const { calls } = this.roots[number];
    calls.set(bolt.name, (calls.get(bolt.name) ?? 0) + 1);
  }

  processed(bolt, number) {
    const { seen } = this.roots[number];
    seen.set(bolt.name, (seen.get(bolt.name) ?? 0) + 1);
    if (bolt.kind === "sink") this.sink.push(number);
  }

  finished(bolt, index, counts) {
    this.totals.set(`${bolt.name}/${index}`, counts);
  }

  acked(root) {
    root.outcomes++;
    root.endedAt = this.clock.time;
    if (!this.letters.includes(root.number)) this.checkProcessed(root);
  }

  checkProcessed({ number, expected, seen }) {
    for (const [bolt, count] of expected)
      this.check(seen.get(bolt) >= count, `root ${number} ended before ${bolt} had all of it`);
  }

  check(holds, message) {
    if (!holds) throw new Error(`${message} at ${this.clock.time.toFixed(1)} ms`);
  }
}
