// Random inputs and window topologies against a batch computation. `SEEDS=200` runs more of them, and `SEED=n` repeats one.
import { writeFileSync } from "node:fs";
import t from "tap";
import { deadLetters } from "../faults/outcomes.ts";
import { randomFrom } from "../simulation/world.ts";
import { pythonBolt, range } from "../support/components.ts";
import { exited, project } from "../support/project.ts";
import { ascending, batchWindows, described, jsonl } from "./batch.ts";
import { EVENT_FIELDS, fileSink, fileSpout, LANGUAGES, RESULT_FIELDS, SCRIPTS, windowBolt } from "./window-bolts.ts";

const SEEDS = process.env.SEED ? [Number(process.env.SEED)] : range(Number(process.env.SEEDS ?? 16));
const FIRST_TIME = 1_700_000_000;
const EVENTS_PER_FILE = 250;
const YEAR_SECONDS = 365 * 86_400;
const WINDOWS = [
  { kind: "tumbling", sizes: [20], merge: false },
  { kind: "sliding", sizes: [30, 20], merge: true },
  { kind: "sliding", sizes: [30, 10], merge: false },
  { kind: "session", sizes: [12], merge: true },
];

/** With `flaky`, it fails a few tuples once each, which causes retries and rollbacks. */
const PASS_ON = pythonBolt(`
  def initialize(self, conf, context):
      self.flaky, self.failed = conf["flaky"], set()
  def process(self, tup):
      first = min(tup["ids"])
      if self.flaky and first % 211 == 100 and not self.failed:
          self.failed.add(first)
          raise ValueError("once")
      self.emit(tup.values)`);

/** The language and the kind of the first window go round with the seed, so that 16 seeds have every pair. */
function planFrom(seed, random) {
  const shape = (language, window) => ({
    language,
    ...window,
    lateness: random.pick([0, 5, 30]),
    lateStream: random.chance(0.5),
    stamp: random.pick(["start", "end"]),
    parallelism: random.int(1, 3),
  });
  const passOn = () => random.chance(0.5) && { parallelism: random.int(1, 2), config: { flaky: random.chance(0.5) } };
  return {
    reading: random.pick(["finite", "sorted", "followed"]),
    filesPerSpout: range(random.int(1, 2)).map(() => random.pick([1, 1, 2, 3])),
    disorder: random.pick([0, 0.05, 0.3, 0.3]),
    strays: random.pick([0, 0.01]),
    checkpoint: random.pick(["10ms", "50ms", "1s"]),
    maxPending: random.pick([40, 40, 150, 10_000]),
    beforeFirst: passOn(),
    first: shape(LANGUAGES[seed % 4], WINDOWS[Math.floor(seed / 4) % 4]),
    beforeSecond: passOn(),
    second: random.chance(0.6) && shape(random.pick(LANGUAGES), random.pick(WINDOWS)),
  };
}

/** The events of each file. Files cover the same span of time, unless the spout is told that they follow each other. */
function filesFrom(plan, random) {
  const files = {};
  let nextId = 0;
  for (const [spout, fileCount] of plan.filesPerSpout.entries()) {
    let [clock, highest] = [FIRST_TIME, -Infinity];
    for (const file of range(fileCount)) {
      if (plan.reading !== "sorted") [clock, highest] = [FIRST_TIME, -Infinity];
      files[`in${spout}-${file}.jsonl`] = range(EVENTS_PER_FILE).map(() => {
        clock += random.chance(0.02) ? 60 : random.int(0, 8) / 2;
        const time = clock - (random.chance(plan.disorder) ? random.int(1, 90) : 0);
        const event = { key: `k${random.int(0, 4)}`, time, ids: [nextId++] };
        if (random.chance(plan.strays))
          return {
            ...event,
            isStray: true,
            written: random.pick([time * 1e3, time * 1e6, Date.now() / 1000 + YEAR_SECONDS]),
          };
        highest = Math.max(highest, time);
        const written = random.pick([time, time, String(time), new Date(time * 1000).toISOString()]);
        return { ...event, written, secondsBehind: highest - time };
      });
    }
  }
  return files;
}

function topologyFrom(plan, follow) {
  const spout = (index) => ({
    ...fileSpout(`in${index}-*.jsonl`, { follow, sorted: plan.reading === "sorted" }),
    max_pending: plan.maxPending,
  });
  const spouts = Object.fromEntries(plan.filesPerSpout.map((_, index) => [`in${index}`, spout(index)]));
  const stage = (name, sources, passOn, fields) => ({
    ...(passOn && {
      [`to-${name}`]: { run: "pass.py", ...passOn, inputs: sources.map((from) => ({ from })), outputs: fields },
    }),
    [name]: windowBolt(passOn ? [`to-${name}`] : sources, plan[name], fields),
    [`${name}-results`]: fileSink(`${name}.jsonl`, name),
    ...(plan[name].lateStream && { [`${name}-late`]: fileSink(`${name}-late.jsonl`, name, "late") }),
  });
  const bolts = {
    ...stage("first", Object.keys(spouts), plan.beforeFirst, EVENT_FIELDS),
    ...(plan.second && stage("second", ["first"], plan.beforeSecond, RESULT_FIELDS)),
  };
  return { checkpoint: plan.checkpoint, spouts, bolts };
}

const idsOf = (events) => ascending(events.flatMap(({ ids }) => ids));

t.jobs = 2;

for (const seed of SEEDS) {
  const random = randomFrom(seed);
  const plan = planFrom(seed, random);
  t.test(`seed ${seed}: ${JSON.stringify(plan)}`, async (t) => {
    const files = filesFrom(plan, random);
    const events = Object.values(files).flat();
    const folder = project(t, {
      ...SCRIPTS,
      ...Object.fromEntries(Object.entries(files).map(([name, events]) => [name, jsonl(events)])),
      "pass.py": PASS_ON,
      "topology.yaml": topologyFrom(plan, plan.reading === "followed"),
    });
    if (plan.reading === "followed") {
      // Followed files never end. A second run reads them as finite files, which closes the last windows.
      const run = await folder.run(["--until-idle", "200ms"]);
      t.ok(run.summary.resumes, "the first run leaves a checkpoint", { stderr: run.stderr });
      writeFileSync(folder.path("topology.yaml"), JSON.stringify(topologyFrom(plan, false)));
    }
    const run = await folder.run();
    const letters = await deadLetters(folder);
    exited(t, run, letters.length > 0 ? 3 : 0);

    const setAside = (cause) =>
      letters
        .filter(({ component, reason }) => component === "first" && reason === cause)
        .map(({ values }) => ({ ids: values[2] }));
    const [future, lateLetters] = [setAside("future"), setAside("late")];
    t.equal(letters.length, future.length + lateLetters.length, "every dead letter is a stray or late input", {
      letters,
    });
    t.strictSame(idsOf(future), idsOf(events.filter(({ isStray }) => isStray)), "the stray times are set aside");
    if (plan.first.lateStream) t.strictSame(lateLetters, [], "late tuples go to the late stream");
    t.strictSame(folder.rows("second-late.jsonl"), [], "no result is late downstream");

    const lateIds = idsOf([...lateLetters, ...folder.rows("first-late.jsonl")]);
    const mayBeLate = ({ secondsBehind }) =>
      secondsBehind > plan.first.lateness && (plan.reading !== "finite" || plan.first.lateStream);
    const late = events.filter((event) => mayBeLate(event) && lateIds.includes(event.ids[0]));
    t.strictSame(
      lateIds,
      idsOf(late),
      "only a tuple that is out of order by more than the lateness is late, and only once",
    );

    const counted = events.filter(({ isStray, ids }) => !isStray && !lateIds.includes(ids[0]));
    const first = batchWindows(counted, plan.first);
    t.strictSame(
      described(folder.rows("first.jsonl")),
      described(first),
      `all but ${lateIds.length} late tuples are counted`,
    );
    if (plan.second)
      t.strictSame(
        described(folder.rows("second.jsonl")),
        described(batchWindows(first, plan.second)),
        "the second windows",
      );
  });
}
