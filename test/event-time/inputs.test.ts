// Event time on the inputs that people have: several files, disorder, stray times and silence.
import { appendFileSync } from "node:fs";
import t from "tap";
import { deadLetters } from "../faults/outcomes.ts";
import { pythonBolt, range } from "../support/components.ts";
import { exited, project } from "../support/project.ts";
import { batchWindows, described, jsonl } from "./batch.ts";
import { EVENT_FIELDS, fileSink, fileSpout, SCRIPTS, windowBolt } from "./window-bolts.ts";

/** A multiple of 60, so a window starts here. */
const START = 1_700_000_040;
const UNTIL_IDLE = ["--until-idle", "200ms"];

const eventsAt = (seconds: number[], key = "a", firstId = 0) =>
  seconds.map((second, index) => ({ key, time: START + second, ids: [firstId + index] }));

/** A small `max_pending` and a short checkpoint give the watermark many chances to move while a small input is read. */
function windowJob(t, files, { reading = {}, shape = {}, top = {}, bolts = {} } = {}) {
  return project(t, {
    ...SCRIPTS,
    ...files,
    "topology.yaml": {
      checkpoint: "20ms",
      ...top,
      spouts: { events: { ...fileSpout("in*.jsonl", reading), max_pending: 100 } },
      bolts: { window: windowBolt(["events"], shape), results: fileSink("results.jsonl", "window"), ...bolts },
    },
  });
}

function hasWindows(t, folder, expected, name = "results.jsonl") {
  t.strictSame(described(folder.rows(name)), described(expected), `${name} has the windows of a batch computation`);
}

const closedBy = (second: number, windows) => windows.filter(({ end }) => end <= START + second);

const HOST_A = eventsAt(range(1000), "a");
const HOST_B = eventsAt(range(1000), "b", 1000);
const TWO_LOGS = { "in-a.jsonl": jsonl(HOST_A), "in-b.jsonl": jsonl(HOST_B) };
const BOTH_HOSTS = batchWindows([...HOST_A, ...HOST_B]);

t.jobs = 2;

t.test("two logs of the same hours are counted whole, also when the bolt has a late stream", async (t) => {
  const bolts = { late: fileSink("late.jsonl", "window", "late") };
  const folder = windowJob(t, TWO_LOGS, { shape: { lateStream: true }, bolts });
  exited(t, await folder.run(), 0);
  hasWindows(t, folder, BOTH_HOSTS);
});

t.test("a followed glob with a backlog in two files makes nothing late", async (t) => {
  const folder = windowJob(t, TWO_LOGS, { reading: { follow: true }, shape: { language: "rb" } });
  exited(t, await folder.run(UNTIL_IDLE), 0);
  hasWindows(t, folder, closedBy(999, BOTH_HOSTS));
});

/** It slows down half-way through the first log, until the file `resumed` exists. */
const SLOW = pythonBolt(`
  def process(self, tup):
      if 500 < tup["ids"][0] < 1000 and not os.path.exists("resumed"):
          time.sleep(0.01)
      self.emit(tup.values)`);

const followed = (path: string) => ({ ...fileSpout(path, { follow: true }), max_pending: 100 });
const BACKLOGS = [
  { name: "a followed glob", signal: "SIGTERM", spouts: { both: followed("in-*.jsonl") } },
  { name: "a followed glob", signal: "SIGKILL", spouts: { both: followed("in-*.jsonl") } },
  {
    name: "two followed spouts that a bolt merges",
    signal: "SIGTERM",
    spouts: { a: followed("in-a.jsonl"), b: { ...followed("in-b.jsonl"), max_pending: 1000 } },
  },
] as const;

for (const { name, signal, spouts } of BACKLOGS) {
  t.test(`${signal} in the middle of the backlog of ${name} makes nothing late`, async (t) => {
    const bolts = {
      slow: { run: "slow.py", inputs: Object.keys(spouts).map((from) => ({ from })), outputs: EVENT_FIELDS },
      copy: fileSink("copy.jsonl", "slow"),
      window: windowBolt(["slow"]),
      results: fileSink("results.jsonl", "window"),
    };
    const topology = { checkpoint: "20ms", spouts, bolts };
    const folder = project(t, { ...SCRIPTS, ...TWO_LOGS, "slow.py": SLOW, "topology.yaml": topology });
    const copied = () => folder.rows("copy.jsonl").filter(({ key }) => key === "a").length;
    const run = folder.start();
    await run.until(() => copied() >= 400);
    run.child.kill(signal);
    await run.ended;
    t.ok(copied() < HOST_A.length, "some of the backlog is left");
    appendFileSync(folder.path("resumed"), "");
    exited(t, await folder.run(UNTIL_IDLE), 0);
    hasWindows(t, folder, closedBy(999, BOTH_HOSTS));
  });
}

t.test("a finite file with events out of order is counted whole", async (t) => {
  const events = eventsAt(range(1000).map((second) => (second % 20 === 19 ? second - 500 : second)));
  const folder = windowJob(t, { "in.jsonl": jsonl(events) }, { shape: { language: "php" } });
  exited(t, await folder.run(), 0);
  hasWindows(t, folder, batchWindows(events));
});

t.test(
  "a time in milliseconds and one a year ahead are set aside, and later events count after a restart",
  async (t) => {
    const [before, after] = [eventsAt(range(100)), eventsAt([100, 130, 200], "a", 100)];
    const strays = [START * 1000, Date.now() / 1000 + 365 * 86_400].map((time) => ({ key: "a", time, ids: [-1] }));
    const folder = windowJob(t, { "in.jsonl": jsonl([...before, ...strays]) }, { reading: { follow: true } });
    exited(t, await folder.run(UNTIL_IDLE), 3);
    appendFileSync(folder.path("in.jsonl"), jsonl(after));
    await folder.run(UNTIL_IDLE);
    hasWindows(t, folder, closedBy(200, batchWindows([...before, ...after])));
    const letters = await deadLetters(folder);
    t.equal(letters.length, 2);
    t.match(letters, [
      { reason: "future", component: "window", error: /looks like milliseconds/ },
      { reason: "future", component: "window", error: /ahead of the clock.*max_future/ },
    ]);
  },
);

t.test("times that are all in milliseconds give no windows, and the log says what to do", async (t) => {
  const events = eventsAt([0, 10, 20, 30]).map((event) => ({ ...event, written: event.time * 1000 }));
  const folder = windowJob(t, { "in.jsonl": jsonl(events) }, { shape: { language: "js" } });
  const run = await folder.run();
  t.match(run, { code: 3, summary: { dead_letters: 4 }, stderr: /looks like milliseconds.*divide it by 1000/ });
  hasWindows(t, folder, []);
});

t.test("a run of late tuples is set aside at once, with no retry or outage, and other bolts keep them", async (t) => {
  const events = eventsAt(range(300));
  const bolts = { copy: fileSink("copy.jsonl", "events") };
  const folder = windowJob(t, { "in.jsonl": jsonl(events) }, { reading: { follow: true }, bolts });
  const run = folder.start();
  await run.written("results.jsonl");
  appendFileSync(folder.path("in.jsonl"), jsonl(eventsAt(Array(1000).fill(1), "late")));
  await run.until(() => folder.rows("copy.jsonl").length === 1300);
  run.child.kill("SIGTERM");
  await run.ended;
  t.hasStrict(run.summary, { dead_letters: 1000, components: { events: { replayed: 0 }, window: { received: 1300 } } });
  t.match(run.stderr, /got a late tuple/);
  t.notMatch(run.stderr, /may be down/);
  hasWindows(t, folder, closedBy(299, batchWindows(events)));
});

t.test("a long session is not late in a window that counts sessions by their start", async (t) => {
  const events = range(1000).flatMap((second) => eventsAt([second], second % 5 ? `once-${second}` : "regular", second));
  const shape = { kind: "session", sizes: [30] };
  const bolts = { starts: windowBolt(["window"], { language: "js" }), out: fileSink("starts.jsonl", "starts") };
  const folder = windowJob(t, { "in.jsonl": jsonl(events) }, { reading: { sorted: true }, shape, bolts });
  exited(t, await folder.run(), 0);
  hasWindows(t, folder, batchWindows(events, shape));
  hasWindows(t, folder, batchWindows(batchWindows(events, shape)), "starts.jsonl");
});

t.test("with idle_advance, the last windows of a quiet stream close, down a chain too", async (t) => {
  const events = eventsAt([0, 70]);
  const top = { idle_advance: true, idle_input: "200ms" };
  const bolts = { hours: windowBolt(["window"], { sizes: [3600] }), out: fileSink("hours.jsonl", "hours") };
  const folder = windowJob(t, { "in.jsonl": jsonl(events) }, { reading: { follow: true }, top, bolts });
  await folder.start().written("hours.jsonl");
  hasWindows(t, folder, batchWindows(events));
  hasWindows(t, folder, batchWindows(events, { sizes: [3600] }), "hours.jsonl");
});

t.test("without idle_advance, the last window of a quiet stream stays open", async (t) => {
  const events = eventsAt([0, 70]);
  const folder = windowJob(
    t,
    { "in.jsonl": jsonl(events) },
    { reading: { follow: true }, top: { idle_input: "50ms" } },
  );
  exited(t, await folder.run(["--until-idle", "500ms"]), 0);
  hasWindows(t, folder, closedBy(70, batchWindows(events)));
});

t.test("an incremental job gives again only the windows that were open at the end of its last run", async (t) => {
  const [monday, tuesday] = [eventsAt(range(150).reverse()), eventsAt([200, 155], "a", 150)];
  const folder = windowJob(t, { "in-1.jsonl": jsonl(monday) }, { top: { incremental: true } });
  exited(t, await folder.run(), 0);
  hasWindows(t, folder, batchWindows(monday));
  appendFileSync(folder.path("in-2.jsonl"), jsonl(tuesday));
  exited(t, await folder.run(), 0);
  const openAfterMonday = batchWindows([...monday, ...tuesday]).filter(({ end }) => end > START + 149);
  hasWindows(t, folder, [...batchWindows(monday), ...openAfterMonday]);
});

t.test("timers that set timers run their course at the end of input", async (t) => {
  const heartbeat = pythonBolt(`
    lateness = 10_000
    def event_time(self, tup): return tup["time"]
    def process(self, tup):
        if tup["ids"] == [0]: self.set_timer("beat", after=1)
    def on_timer(self, key, at):
        self.emit([at - ${START}])
        if at < ${START + 500}: self.set_timer(key, after=1)`);
  const folder = project(t, {
    "in.jsonl": jsonl(eventsAt([0, 500])),
    "beat.py": heartbeat,
    "topology.yaml": {
      spouts: { events: fileSpout("in.jsonl") },
      bolts: {
        beat: { run: "beat.py", inputs: [{ from: "events" }], outputs: ["second"] },
        out: fileSink("out.jsonl", "beat"),
      },
    },
  });
  exited(t, await folder.run(), 0);
  t.strictSame(
    folder.rows("out.jsonl"),
    range(500).map((index) => ({ second: index + 1 })),
  );
});
