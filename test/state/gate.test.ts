import { appendFileSync, writeFileSync } from "node:fs";
import t from "tap";
import { lines, print, pythonBolt, pythonSpout, range } from "../support/components.ts";
import { exited, project } from "../support/project.ts";

const file = (path, keys = {}) => ({ use: "file", with: { path }, ...keys });
const step = (script, from, keys = {}) => ({ run: script, inputs: [{ from }], outputs: ["n"], ...keys });
const toFile = (from) => ({ use: "file", with: { path: "out" }, inputs: [{ from }] });
const raiseOnce = `if not os.path.exists("once"): open("once", "w").close(); raise ValueError("a passing fault")`;

t.jobs = 2;

t.test("state that is first used late is exact, and so is the file behind it", async (t) => {
  const folder = project(t, {
    in: lines(range(60_000)),
    "late.py": pythonBolt(`
  def process(self, tup):
      n = int(tup["line"])
      self.emit([n])
      if n >= 50_000: self.state["n"] = self.state.get("n", 0) + 1
      if n == 50_010:
          ${raiseOnce}
  def finish(self): self.emit([-self.state["n"]])`),
    "topology.yaml": { spouts: { lines: file("in") }, bolts: { late: step("late.py", "lines"), out: toFile("late") } },
  });
  exited(t, await folder.run(), 0);
  const written = folder.rows("out").map(({ n }) => n);
  t.equal(written.sort((a, b) => a - b).join(), [-10_000, ...range(60_000)].join());
});

t.test("a stateful bolt gets its roots in order, through parallel tasks, a retry and a crash", async (t) => {
  const folder = project(t, {
    in: lines(range(300)),
    "parse.py": pythonBolt(`
  def process(self, tup):
      n = int(tup["line"])
      if n % 50 == 0: time.sleep(0.1)
      if n == 90:
          ${raiseOnce}
      self.emit([n])`),
    "keep.py": pythonBolt(`
  def process(self, tup):
      self.state.setdefault("seen", []).append(tup["n"])
      if tup["n"] == 200 and not os.path.exists("died"): os.mkdir("died"); os._exit(9)
  def finish(self): self.emit([self.state["seen"]])`),
    "topology.yaml": {
      spouts: { lines: file("in") },
      bolts: {
        parse: step("parse.py", "lines", { parallelism: 3 }),
        keep: step("keep.py", "parse"),
        print: print("keep"),
      },
    },
  });
  const run = await folder.run();
  exited(t, run, 0);
  t.strictSame(run.rows, [{ n: range(300) }]);
  t.equal(run.summary.components.parse.received, 301, "only the root that raised there came twice");
});

t.test("a root that fails in one bolt leaves nothing in a file that another bolt feeds", async (t) => {
  const folder = project(t, {
    in: lines(range(20)),
    "picky.py": pythonBolt(`
  def process(self, tup):
      if tup["line"] == "7": raise ValueError()
      if tup["line"] == "9":
          ${raiseOnce}`),
    "topology.yaml": {
      spouts: { lines: file("in") },
      bolts: { picky: step("picky.py", "lines"), out: toFile("lines") },
    },
  });
  exited(t, await folder.run(), 3);
  const written = folder.rows("out").map(({ line }) => Number(line));
  t.strictSame(
    written.sort((a, b) => a - b),
    range(20).filter((n) => n !== 7),
  );
});

t.test("a bolt that anchors to tuples that it keeps holding still gets its results to a file", async (t) => {
  const folder = project(t, {
    "spout.py": pythonSpout(`
  def next_tuple(self):
      time.sleep(0.005)
      self.emit([1])`),
    "pairs.py": pythonBolt(`
  auto_ack = False
  last = None
  def process(self, tup):
      if self.last:
          self.emit([2], anchors=[self.last, tup])
          self.ack(self.last)
      self.last = tup`),
    "topology.yaml": {
      spouts: { ones: { run: "spout.py", outputs: ["n"] } },
      bolts: { pairs: step("pairs.py", "ones"), out: toFile("pairs") },
    },
  });
  const run = folder.start();
  await run.until(() => folder.rows("out").length > 200);
  t.match(run.stderr, /pairs: anchors its emits to tuples that it keeps holding/);
});

const ENRICH = pythonBolt(`
  tiers = {}
  def process(self, tup):
      table = self.state if os.environ.get("STATE") else self.tiers
      if tup.component == "slow": table[tup["n"]] = "known"
      else: self.emit([table.get(tup["line"], "unknown")])`);

function lookup(t, customers, orders = {}) {
  return project(t, {
    customers: lines(range(200)),
    orders: lines(range(200).reverse()),
    "slow.py": pythonBolt(`
  def process(self, tup):
      time.sleep(0.001)
      if tup["line"] == "199":
          ${raiseOnce}
      self.emit(tup.values)`),
    "enrich.py": ENRICH,
    "topology.yaml": {
      spouts: { orders: file("orders", { after: ["customers"], ...orders }), customers },
      bolts: {
        slow: step("slow.py", "customers"),
        enrich: step("enrich.py", "slow", { inputs: [{ from: "slow" }, { from: "orders" }] }),
        print: print("enrich"),
      },
    },
  });
}

t.test("a spout with `after` starts when the other's tuples are processed", async (t) => {
  for (const [follow, env] of [
    [false, { STATE: "1" }],
    [false, {}],
    [true, { STATE: "1" }],
  ]) {
    const run = lookup(t, { use: "file", with: { path: "customers", follow } }).start([], { env });
    await run.until(() => run.rows.length === 200);
    run.child.kill("SIGTERM");
    exited(t, await run.ended, 0);
    t.strictSame(new Set(run.rows.map(({ n }) => n)), new Set(["known"]));
  }
});

t.test("a run that was stopped before the second spout started can be resumed", async (t) => {
  const source = (name, keys) => ({ run: "spout.py", env: { NAME: name }, outputs: ["n"], ...keys });
  const folder = project(t, {
    "spout.py": pythonSpout(`
  def next_tuple(self):
      n = self.state.get("n", 0)
      if n >= 5 and os.path.exists("enough"): return self.done()
      time.sleep(0.01)
      self.state["n"] = n + 1
      self.emit([os.environ["NAME"]])`),
    "keep.py": pythonBolt(`
  def process(self, tup):
      if tup["n"] not in self.state: self.emit(tup.values)
      self.state[tup["n"]] = True`),
    "topology.yaml": {
      checkpoint: "50ms",
      spouts: { first: source("first"), second: source("second", { after: ["first"] }) },
      bolts: {
        keep: step("keep.py", "first", { inputs: [{ from: "first" }, { from: "second" }] }),
        print: print("keep"),
      },
    },
  });
  const stopped = folder.start();
  await stopped.until(() => stopped.rows.length > 0);
  stopped.child.kill("SIGTERM");
  await stopped.ended;
  writeFileSync(folder.path("enough"), "");
  t.match(await folder.run(), { code: 0, stderr: /resuming/, rows: [{ n: "second" }] });
});

t.test("without state, no bolt is flushed in the middle of its input", async (t) => {
  const folder = project(t, {
    in: lines(range(60)),
    "groups.py": pythonBolt(`
  auto_ack = False
  held = []
  def process(self, tup):
      time.sleep(0.005)
      self.held.append(tup)
      if len(self.held) == 15: self.flush()
  def flush(self):
      self.emit([len(self.held)], anchors=[])
      while self.held: self.ack(self.held.pop())`),
    "topology.yaml": {
      checkpoint: "20ms",
      spouts: { lines: file("in") },
      bolts: { groups: step("groups.py", "lines"), out: toFile("groups") },
    },
  });
  exited(t, await folder.run(), 0);
  t.strictSame(
    folder.rows("out").map(({ n }) => n),
    [15, 15, 15, 15],
  );
});

t.test("an `after` that could never be met is refused", async (t) => {
  for (const [customers, orders, message] of [
    [file("customers", { after: ["orders"] }), {}, /"orders" would wait for itself/],
    [file("customers"), { after: ["custmers"] }, /there is no spout "custmers"; did you mean "customers"/],
    [file("customers"), { after: ["slow"] }, /"slow" is a bolt; name the spout that feeds it/],
  ]) {
    t.match(await lookup(t, customers, orders).cli(["check", "topology.yaml"]).ended, { code: 2, stderr: message });
  }
});

t.test("a lookup table that is kept in a variable is loaded again by a run that resumes", async (t) => {
  const folder = lookup(t, file("customers"), { with: { path: "orders", follow: true } });
  for (const rows of [200, 1]) {
    const run = folder.start();
    await run.until(() => run.rows.length === rows);
    run.child.kill("SIGTERM");
    exited(t, await run.ended, 0);
    t.strictSame(new Set(run.rows.map(({ n }) => n)), new Set(["known"]));
    appendFileSync(folder.path("orders"), "7\n");
  }
});

t.test("a file keeps the order of its lines while parallel tasks work on the same roots", async (t) => {
  const folder = project(t, {
    in: lines(range(100)),
    "uneven.py": pythonBolt(`def process(self, tup): time.sleep(0.03 if int(tup["line"]) % 10 == 1 else 0)`),
    "topology.yaml": {
      spouts: { lines: file("in") },
      bolts: { uneven: step("uneven.py", "lines", { parallelism: 3 }), out: toFile("lines") },
    },
  });
  exited(t, await folder.run(), 0);
  t.strictSame(
    folder.rows("out").map(({ line }) => Number(line)),
    range(100),
  );
});

t.test("an emit with no anchor does not overtake the anchored ones before it", async (t) => {
  const folder = project(t, {
    in: lines(range(6)),
    "groups.py": pythonBolt(`
  auto_ack = False
  held = []
  def process(self, tup):
      self.emit([int(tup["line"])], anchors=[tup])
      self.held.append(tup)
      if len(self.held) < 3: return
      self.emit(["end"], anchors=[])
      while self.held: self.ack(self.held.pop())`),
    "topology.yaml": {
      spouts: { lines: file("in") },
      bolts: { groups: step("groups.py", "lines", { protocol: "classic" }), out: toFile("groups") },
    },
  });
  exited(t, await folder.run(), 0);
  t.strictSame(
    folder.rows("out").map(({ n }) => n),
    [0, 1, 2, "end", 3, 4, 5, "end"],
  );
});

t.test("unanchored emits that a retry has doubled are reported, also if state is first used later", async (t) => {
  const folder = project(t, {
    in: lines(range(100)),
    "sum.py": pythonBolt(`
  auto_ack = False
  held = []
  def process(self, tup): self.held.append(tup)
  def flush(self):
      self.emit([len(self.held)])
      for tup in self.held: self.ack(tup)
      self.held = []`),
    "check.py": pythonBolt(`
  def process(self, tup):
      if tup["line"] == "50":
          ${raiseOnce}`),
    "total.py": pythonBolt(`
  def process(self, tup): self.state["n"] = self.state.get("n", 0) + tup["n"]`),
    "topology.yaml": {
      spouts: { lines: file("in") },
      bolts: { sum: step("sum.py", "lines"), check: step("check.py", "lines"), total: step("total.py", "sum") },
    },
  });
  const run = await folder.run();
  exited(t, run, 3);
  t.match(run.stderr, "sum does not anchor its emits");
});

t.test("a resumed run does not cut off a row whose spout has heard its ack", async (t) => {
  const folder = project(t, {
    "counted.py": pythonSpout(`
  def next_tuple(self):
      if not self.state.get("sent"): self.state["sent"] = True; self.emit(["counted"])`),
    "queue.py": pythonSpout(`
  sent = False
  def next_tuple(self):
      if os.path.exists("message") and not self.sent: self.sent = True; self.emit(["queued"], tup_id=1)
  def ack(self, tup_id): os.rename("message", "acked")`),
    "topology.yaml": {
      checkpoint: "1h",
      spouts: { counted: { run: "counted.py", outputs: ["n"] }, queue: { run: "queue.py", outputs: ["n"] } },
      bolts: { out: { ...toFile("counted"), inputs: [{ from: "counted" }, { from: "queue" }] } },
    },
  });
  const killed = folder.start();
  await killed.written("out");
  writeFileSync(folder.path("message"), "x");
  await killed.written("acked");
  killed.child.kill("SIGKILL");
  await killed.ended;
  exited(t, await folder.run(["--until-idle", "200ms"]), 0);
  t.match(folder.read("out"), "queued");
});
