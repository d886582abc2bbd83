import assert from "node:assert/strict";
import { Engine } from "../../src/engine/run/engine.ts";
import { plainRow } from "../../src/values/decode.ts";
import { FakeClock } from "./fake-clock.ts";
import { FakeBolt, FakeSpout } from "./fake-tasks.ts";
import { randomFrom, tuplesPerRoot, worldFrom } from "./world.ts";

/** Simulated time in which a world must end, though its faults stop long before. */
const DEADLINE_MS = 3_600_000;
/** In a large world a fast bolt may feed a 2 ms one, whose queue must still hold well under a second of work. */
const LONGEST_QUEUE = 450;

/** The real engine in one random world. It throws if a promise is broken. */
export class Simulation {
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
    this.checkEnding();
    return this.summary;
  }

  runHost(lifeMs) {
    this.clock = new FakeClock();
    this.totals.clear();
    if (!this.disk.checkpoint) this.sink.length = 0;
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
      for (const { label, inbox } of engine.crew.bolts.filter(({ bolt, isSink }) => !isSink && bolt.msPerTuple >= 2))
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
    const scalable = target.role === "bolt" && target.inputs.every(({ grouping }) => grouping.type !== "all");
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
    return this.roots.filter((root) => root.spout === spout && root.index === index);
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
    return this.strikes(large ? 0.002 : 0.05)
      ? this.random.pick(["raise", "fail", "crash", "hang", "forget"])
      : undefined;
  }

  processed(bolt, number) {
    const { seen } = this.roots[number];
    seen.set(bolt.name, (seen.get(bolt.name) ?? 0) + 1);
    if (bolt.kind === "sink") this.sink.push(number);
  }

  sentToSink() {
    this.wroteBeforeState ||=
      !this.engine.crew.bolts.some(({ state }) => state.used) && !this.disk.checkpoint?.progress.transactional;
  }

  finished(bolt, index, counts) {
    this.totals.set(`${bolt.name}/${index}`, counts);
  }

  acked(root) {
    root.outcomes++;
    if (!this.letters.includes(root.number)) this.checkProcessed(root);
  }

  checkProcessed({ number, expected, seen }) {
    for (const [bolt, count] of expected)
      this.check(seen.get(bolt) >= count, `root ${number} ended before ${bolt} had all of it`);
  }

  checkEnding() {
    const { summary, world } = this;
    const poison = this.roots.find(({ number }) => this.isPoison(number));
    // A bolt that has never worked and keeps crashing ends the run, as it should.
    if (poison && summary.error?.startsWith("gave up") && summary.components[world.poison.bolt].acked === 0) return;
    assert.deepEqual([summary.status, summary.error, summary.unfinished], ["completed", undefined, 0]);
    const letters = world.hostKills > 0 ? [...new Set(this.letters)] : this.letters;
    assert.deepEqual(
      letters,
      poison && poison.spout.kind !== "replays" ? [poison.number] : [],
      "only poison is set aside",
    );
    for (const root of this.roots) {
      if (root.spout.kind !== "position")
        this.check(root.outcomes === 1, `root ${root.number} had ${root.outcomes} outcomes`);
      if (root !== poison) this.checkProcessed(root);
    }
    if (world.hostKills === 0)
      for (const { open } of this.traces) this.check(open === 0, "a trace has hops that never ended");
    const stateful = world.topology.bolts.filter(({ counts }) => counts);
    for (const { name } of stateful) this.checkExactlyOnce(name, poison, (number) => this.totalOf(name, number));
    const reachedState = this.roots.some(({ expected }) => stateful.some(({ name }) => expected.has(name)));
    // The sink is exact from the first use of state, which in most worlds comes before its first tuple.
    if (reachedState && !this.wroteBeforeState)
      this.checkExactlyOnce("sink", poison, (number) => this.sink.filter((root) => root === number).length);
  }

  totalOf(bolt, number) {
    const tasks = [...this.totals].filter(([slot]) => slot.startsWith(`${bolt}/`));
    return tasks.reduce((sum, [, counts]) => sum + Number(counts.get(String(number)) ?? 0), 0);
  }

  checkExactlyOnce(bolt, poison, countOf) {
    for (const root of this.roots) {
      const expected = root === poison ? 0 : (root.expected.get(bolt) ?? 0);
      this.check(
        countOf(root.number) === expected,
        `${bolt} has root ${root.number} ${countOf(root.number)} times, not ${expected}`,
      );
    }
  }

  check(holds, message) {
    if (!holds) throw new Error(`${message} at ${this.clock.time.toFixed(1)} ms`);
  }
}
