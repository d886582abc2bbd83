import { stripVTControlCharacters } from "node:util";
import t from "tap";
import { startHost } from "../../src/host/host.ts";
import { Recorder } from "../../src/host/monitor/recorder.ts";
import { figuresLines } from "../../src/tools/observe/figures-text.ts";
import { loadTopology } from "../../src/topology/load.ts";
import { print, pythonBolt, range } from "../support/components.ts";
import { exited, project } from "../support/project.ts";
import { counter, endInput, numbers, onTerminal } from "./support.ts";

const nap = pythonBolt(`
  def process(self, tup):
      time.sleep(0.1)
      print("napped\\x1b[2J")
      self.emit([tup["line"]])
`);

const napping = (t, settings = {}) =>
  project(t, {
    "topology.yaml": {
      spouts: { lines: { use: "file", with: { path: "in.txt" } } },
      bolts: {
        nap: { run: "nap.py", inputs: [{ from: "lines" }], outputs: ["line"], ...settings },
        old: { run: "nap.py", protocol: "classic", inputs: [{ from: "lines" }], outputs: ["line"] },
      },
    },
    "in.txt": "a\nb\n",
    "nap.py": nap,
  });

t.test("--log-format json makes every line JSON, and topology.debug logs that component's tuples", async (t) => {
  const run = await napping(t, { config: { "topology.debug": true } }).run(["--log-format", "json"]);
  const entries = run.stderr
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  const from = (name) =>
    entries
      .filter(({ source }) => source.startsWith(name))
      .map(({ message }) => message)
      .join("\n");
  t.match(
    from("nap"),
    /received #1 from lines\[\d\] on default: \["a"\][\s\S]*emitted on default: \["b"\][\s\S]*acked .*#2/,
  );
  t.equal(from("old"), "napped\x1b[2J\nnapped\x1b[2J");
  t.match(entries.at(-1), { level: "info", message: "completed", summary: { exit_code: 0 } });
});

t.test("--profile tells user code from the rest, where the protocol can", async (t) => {
  const run = await napping(t).run(["--profile"]);
  const { components, host } = run.summary.profile;
  t.ok(components.nap.user >= 0.2);
  t.equal(components.old.user, null);
  t.ok(components.old.other >= 0.2);
  t.ok(host.cpu_seconds > 0);
  t.match(run.stderr, /user code[\s\S]*\nold .*classic: user code and codec are unknown[\s\S]*the host used/);
});

const picky = {
  "counter.py": counter,
  "picky.py": pythonBolt(`
    def process(self, tup):
        if tup["n"] < 2 and not os.path.exists("mended"):
            raise ValueError("too small")
        if tup["n"] == 3:
            self.emit([3])
  `),
  "topology.yaml": {
    attempts: 1,
    spouts: numbers,
    bolts: {
      picky: { run: "picky.py", inputs: [{ from: "numbers", grouping: "fields", fields: ["n"] }], outputs: ["n"] },
      save: { use: "file", with: { path: "out.jsonl" }, inputs: [{ from: "picky" }] },
    },
  },
};

t.test("the run monitor, in process", async (t) => {
  const folder = project(t, picky);
  const started = [];
  const options = { log() {}, onStart: (monitor) => void started.push(monitor) };
  const host = await startHost(await loadTopology(folder.path("topology.yaml")), options);
  t.teardown(() => host.abort());
  const [monitor] = started;
  t.match(monitor.description, {
    components: [{ name: "numbers", language: "python" }, { source: "picky.py" }, { language: "builtin" }],
    edges: [{ from: "numbers", to: "picky", grouping: "fields", fields: ["n"] }, { grouping: "shuffle" }],
  });
  t.strictSame(monitor.history(), []);
  const figures = await new Promise((resolve) => monitor.watch((now) => now.dead_letters === 2 && resolve(now)));
  t.equal(monitor.history().at(-1).time, figures.time);
  t.match(monitor.recentLog().find(({ level }) => level === "error").message, "too small");

  const narrow = figuresLines(figures, 50).slice(1);
  t.ok(narrow.every((line) => line.length <= 50));
  t.match(narrow[0], /^component.*out\/s.*busy/);

  t.match(await monitor.deadLetters(1), { total: 2, letters: [{ id: 2, component: "picky" }] });
  t.equal(await monitor.dropDeadLetters([1]), 1);
  t.match(await monitor.replayDeadLetters([]), { replayed: 1, failedAgain: 1 });
  endInput(folder);
  await host.finished;
  await t.rejects(monitor.figures(), /the run has ended/);
});

t.test("a terminal gets a live table, which is erased at the end", async (t) => {
  const { bolts } = picky["topology.yaml"];
  const topology = { spouts: numbers, bolts: { picky: bolts.picky, print: print("picky") } };
  const folder = project(t, { ...picky, "topology.yaml": topology, mended: "" });
  const run = onTerminal(t, folder, []);
  await run.until(() => /topology: flowing[\s\S]*out\/s/.test(run.stdout) && run.stdout.includes('{"n":3}'));
  endInput(folder);
  exited(t, await run.ended, 0);
  const afterLastErasure = stripVTControlCharacters(run.stdout.split("\x1b[0J").at(-1));
  t.match(afterLastErasure, /completed after/);
  t.notMatch(afterLastErasure, /out\/s/);
});

t.test("the log and a component's own metrics are bounded", async (t) => {
  const recorder = new Recorder(() => {});
  recorder.log("error", "a", "a traceback");
  for (const n of range(1500)) recorder.log("info", "a", `${n}`);
  for (const n of range(500)) recorder.metric("a", `user ${n}`, 1);
  t.equal(recorder.metrics.get("a").size, 100);
  const entries = recorder.recentLog.entries();
  t.equal(entries.length, 1002, "each level has its own limit");
  t.match(entries.slice(0, 2), [{ message: "a traceback" }, { message: "500" }]);
  t.match(entries.slice(-2), [{ message: "1499" }, { level: "warn" }]);
});
