import { appendFileSync, renameSync, writeFileSync } from "node:fs";
import t from "tap";
import { lines, print, pythonBolt } from "../support/components.ts";
import { exited, project } from "../support/project.ts";

const toFile = (from, path) => ({ use: "file", with: { path }, inputs: [{ from }] });
const days = { use: "file", with: { path: "day-*.txt" } };

const FIRST_SEEN = pythonBolt(`
  def process(self, tup):
      if tup["line"] == "bad": raise ValueError()
      if tup["line"] not in self.state: self.emit([tup["line"]])
      self.state[tup["line"]] = True
  def finish(self):
      self.emit([len(self.state)])
      self.state.clear()`);

t.jobs = 2;

t.test("a daily job reads only what is new, keeps its state from before finish, and adds to its file", async (t) => {
  const topology = {
    incremental: true,
    spouts: { days },
    bolts: { first: { run: "first.py", inputs: [{ from: "days" }], outputs: ["x"] }, out: toFile("first", "out") },
  };
  const folder = project(t, {
    "day-2.txt": lines(["a", "bad", "b"]),
    "first.py": FIRST_SEEN,
    "topology.yaml": topology,
  });
  const written = () => folder.rows("out").map(({ x }) => x);
  exited(t, await folder.run(), 3);
  t.strictSame(written(), ["a", "b", 2]);

  writeFileSync(folder.path("day-1.txt"), lines(["b", "c"]));
  appendFileSync(folder.path("day-2.txt"), lines(["d"]));
  t.match(await folder.run(), { code: 0, summary: { dead_letters: 0, components: { days: { emitted: 3 } } } });
  t.strictSame(written().slice(3).sort(), [4, "c", "d"]);

  writeFileSync(folder.path("topology.yaml"), JSON.stringify({ ...topology, incremental: false }));
  t.match(await folder.run(), { stderr: /starting over, because .*not incremental/ });
  t.strictSame(written(), ["b", "c", "a", "d", 4]);
});

t.test("a daily job without state prints and writes each line once", async (t) => {
  const topology = { incremental: true, spouts: { days }, bolts: { print: print("days"), out: toFile("days", "out") } };
  const folder = project(t, { "day-1.txt": lines(["a"]), "topology.yaml": topology });
  t.strictSame((await folder.run()).rows, [{ line: "a" }]);
  t.strictSame((await folder.run()).rows, []);
  writeFileSync(folder.path("day-2.txt"), lines(["b"]));
  t.strictSame((await folder.run()).rows, [{ line: "b" }]);
  t.strictSame(folder.rows("out"), [{ line: "a" }, { line: "b" }]);
});

t.test("what a bolt without state emits from finish counts once, on the day of its input", async (t) => {
  const folder = project(t, {
    "day-1.txt": lines([2, 1]),
    "sort.py": pythonBolt(`
  auto_ack = False
  held = []
  def process(self, tup): self.held.append(tup)
  def finish(self):
      for tup in sorted(self.held, key=lambda tup: tup["line"]):
          self.emit([int(tup["line"])], anchors=[tup])
          self.ack(tup)`),
    "presum.py": pythonBolt(`
  sum = 0
  def process(self, tup): self.sum += int(tup["line"])
  def finish(self): self.emit([self.sum])`),
    "total.py": pythonBolt(`
  def process(self, tup): self.state["sum"] = self.state.get("sum", 0) + tup["n"]
  def finish(self): self.emit([self.state["sum"]])`),
    "topology.yaml": {
      incremental: true,
      spouts: { days, again: days },
      bolts: {
        sort: { run: "sort.py", inputs: [{ from: "again" }], outputs: ["n"] },
        presum: { run: "presum.py", inputs: [{ from: "days" }], outputs: ["n"] },
        total: { run: "total.py", inputs: [{ from: "presum" }], outputs: ["n"] },
        sorted: toFile("sort", "sorted"),
        totals: toFile("total", "totals"),
      },
    },
  });
  exited(t, await folder.run(), 0);
  writeFileSync(folder.path("day-2.txt"), lines([5, 4]));
  exited(t, await folder.run(), 0);
  t.strictSame(
    ["sorted", "totals"].map((name) => folder.rows(name).map(({ n }) => n)),
    [
      [1, 2, 4, 5],
      [3, 12],
    ],
  );
});

t.test("a daily job's output may be moved away, and the next day's file is exact through a kill", async (t) => {
  const folder = project(t, {
    "day-1.txt": lines(["a", "b"]),
    "wait.py": pythonBolt(`
  def process(self, tup):
      while tup["line"] == "d" and not os.path.exists("go"): time.sleep(0.01)
      self.emit([tup["line"]])`),
    "topology.yaml": {
      incremental: true,
      checkpoint: "1h",
      spouts: { days },
      bolts: {
        wait: { run: "wait.py", inputs: [{ from: "days" }], outputs: ["x"], parallelism: 2 },
        out: toFile("wait", "out"),
      },
    },
  });
  exited(t, await folder.run(), 0);
  renameSync(folder.path("out"), folder.path("out-1"));
  writeFileSync(folder.path("day-2.txt"), lines(["c", "d"]));
  const killed = folder.start();
  await killed.written("out");
  killed.child.kill("SIGKILL");
  writeFileSync(folder.path("go"), "");
  await killed.ended;
  exited(t, await folder.run(), 0);
  t.strictSame(
    folder
      .rows("out")
      .map(({ x }) => x)
      .sort(),
    ["c", "d"],
  );
});
