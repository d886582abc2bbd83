import { writeFileSync } from "node:fs";
import t from "tap";
import { print, pythonBolt, range } from "../support/components.ts";
import { exited, project } from "../support/project.ts";
import { ask, command, counter, endInput, numbers } from "./support.ts";

const relay = pythonBolt(`
  def process(self, tup):
      self.emit([tup["n"], os.getpid()])
`);

const relayed = {
  "topology.yaml": {
    spouts: numbers,
    bolts: { relay: { run: "relay.py", inputs: [{ from: "numbers" }], outputs: ["n", "pid"] }, print: print("relay") },
  },
  "counter.py": counter,
  "relay.py": relay,
};

async function assertEachOnce(t, folder, run) {
  endInput(folder);
  exited(t, await run.ended, 0);
  const arrived = run.rows.map(({ n }) => n).sort((a, b) => a - b);
  t.strictSame(arrived, range(run.summary.components.numbers.emitted));
}

t.test("ten reloads lose and repeat nothing, and a broken one leaves the old code running", async (t) => {
  const folder = project(t, relayed);
  const run = folder.start();
  const generations = () => new Set(run.rows.map(({ pid }) => pid)).size;
  for (const reloads of range(10)) {
    await run.until(() => generations() > reloads);
    await ask(folder, { command: "reload", component: "relay" });
  }
  await run.until(() => generations() === 11);
  writeFileSync(folder.path("relay.py"), "def (");
  const broken = await command(folder, "reload", "relay");
  exited(t, broken, 1);
  t.match(broken.stderr, /keeps its old code[\s\S]*SyntaxError/);
  await assertEachOnce(t, folder, run);
});

t.test("ten reloads keep a bolt's state exact, and it is refused for scale", async (t) => {
  const folder = project(t, {
    "topology.yaml": {
      spouts: numbers,
      bolts: {
        sum: { run: "sum.py", inputs: [{ from: "numbers" }], outputs: ["count", "sum"] },
        print: print("sum"),
      },
    },
    "counter.py": counter,
    "sum.py": pythonBolt(`
      first = True
      def process(self, tup):
          self.state["count"] = self.state.get("count", 0) + 1
          self.state["sum"] = self.state.get("sum", 0) + tup["n"]
          if self.first:
              self.first = False
              print("at work")
      def finish(self):
          self.emit([self.state["count"], self.state["sum"]])
    `),
  });
  const run = folder.start();
  for (const reloads of range(10)) {
    await run.until(() => run.stderr.split("at work").length > reloads + 1);
    await ask(folder, { command: "reload", component: "sum" });
  }
  const scaled = await command(folder, "scale", "sum", "2");
  exited(t, scaled, 2);
  t.match(scaled.stderr, /sum cannot be scaled.*uses state/);
  endInput(folder);
  exited(t, await run.ended, 0);
  const count = run.summary.components.numbers.emitted;
  t.strictSame(run.rows, [{ count, sum: (count * (count - 1)) / 2 }]);
});

t.test("ten rescales lose and repeat nothing", async (t) => {
  const folder = project(t, relayed);
  const run = folder.start();
  for (const tasks of [2, 1, 3, 2, 4, 1, 2, 3, 1]) {
    const seen = run.rows.length;
    await run.until(() => run.rows.length > seen + 20);
    await ask(folder, { command: "scale", component: "relay", tasks });
  }
  t.match((await command(folder, "scale", "relay", "2")).stderr, "relay now has 2 tasks");
  await assertEachOnce(t, folder, run);
  t.equal(run.summary.components.relay.tasks, 2);
  t.ok(new Set(run.rows.map(({ pid }) => pid)).size > 1, "added tasks did some of the work");
});

t.test("a bolt that has state stored, or has had no tuple to show that with, is refused for scale", async (t) => {
  const folder = project(t, {
    "topology.yaml": {
      spouts: { lines: { use: "stdin", resumes: true } },
      bolts: { keep: { run: "keep.py", inputs: [{ from: "lines" }], outputs: ["n"] }, print: print("keep") },
    },
    "keep.py": pythonBolt(`
      def initialize(self, conf, context): print("prepared")
      def process(self, tup):
          self.state["n"] = self.state.get("n", 0) + 1
          self.emit([self.state["n"]])
    `),
  });
  for (const [n, cause] of [
    [1, /had no tuple yet/],
    [2, /it uses state/],
  ]) {
    const run = folder.start();
    await run.logged(/prepared/);
    t.match(await command(folder, "scale", "keep", "2"), { code: 2, stderr: cause });
    run.child.stdin.write("a\n");
    await run.until(() => run.rows.length > 0);
    run.child.kill("SIGTERM");
    t.match(await run.ended, { code: 0, rows: [{ n }] });
  }
});

t.test("scaling an after_commit bolt keeps the order of each key", async (t) => {
  const byKey = (from) => [{ from, grouping: "fields", fields: ["key"] }];
  const folder = project(t, {
    "topology.yaml": {
      checkpoint: "400ms",
      spouts: numbers,
      bolts: {
        keep: { run: "keep.py", inputs: [{ from: "numbers" }], outputs: ["key", "n"] },
        write: { run: "write.py", inputs: byKey("keep"), after_commit: true },
      },
    },
    "counter.py": counter,
    "keep.py": pythonBolt(`
      def process(self, tup):
          self.state["last"] = tup["n"]
          self.emit([tup["n"] % 16, tup["n"]])
    `),
    "write.py": pythonBolt(`
      def process(self, tup):
          time.sleep(0.001)
          with open("writes", "a") as file: print(tup["n"], file=file)
    `),
  });
  const run = folder.start();
  for (const tasks of [4, 2, 3]) {
    const seen = folder.read("writes").length;
    await run.until(() => folder.read("writes").length > seen);
    await ask(folder, { command: "scale", component: "write", tasks });
  }
  endInput(folder);
  exited(t, await run.ended, 0);
  const ofKey = (list, key) => list.filter((n) => n % 16 === key).join();
  const emitted = range(run.summary.components.numbers.emitted);
  for (const key of range(16)) t.equal(ofKey(folder.rows("writes"), key), ofKey(emitted, key));
});
