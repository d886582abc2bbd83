import t from "tap";
import { lines, print, pythonBolt, pythonSpout, range, sorted } from "../support/components.ts";
import { exited, project } from "../support/project.ts";

/** Each sets a timer for an hour hence. When it fires, it sets itself again, and a follow-up under another key. */
const REMINDERS = {
  py: pythonBolt(`
  def process(self, tup): self.set_timer(tup.values[0], after=3600)
  def on_timer(self, key, time):
      self.emit(["py", key])
      self.set_timer(key, after=3600)
      self.set_timer("follow-up", after=7200)`),
  rb: `
    require "polybolt"
    class Remind < Polybolt::Bolt
      def process(tup) = set_timer(tup.values[0], after: 3600)
      def on_timer(key, _time)
        emit(["rb", key])
        set_timer(key, after: 3600)
        set_timer("follow-up", after: 7200)
      end
    end
    Remind.new.run`,
  php: `
    <?php require 'polybolt.php';
    (new class extends Polybolt\\Bolt {
        public function process(Polybolt\\Tuple $tup): void { $this->setTimer($tup->values[0], after: 3600); }
        public function onTimer(mixed $key, int|float $time): void {
            $this->emit(['php', $key]);
            $this->setTimer($key, after: 3600);
            $this->setTimer('follow-up', after: 7200);
        }
    })->run();`,
  js: `
    import { Bolt } from "polybolt/adapter";
    new (class extends Bolt {
      process(tup) { this.setTimer(tup.values[0], { after: 3600 }); }
      onTimer(key) {
        this.emit(["js", key]);
        this.setTimer(key, { after: 3600 });
        this.setTimer("follow-up", { after: 7200 });
      }
    })().run();`,
};

/** It gives three keys, and is done only if told so. */
const KEYS = pythonSpout(`
  def next_tuple(self):
      n = self.state.get("n", 0)
      if n < 3:
          self.emit(["abc"[n]])
          self.state["n"] = n + 1
      elif os.environ.get("DONE"):
          self.done()`);

t.jobs = 3;

t.test("wall-clock timers outlast a stop, and fire once for each key when the input ends", async (t) => {
  const languages = Object.keys(REMINDERS);
  const bolt = (name) => [name, { run: `remind.${name}`, inputs: [{ from: "keys" }], outputs: ["language", "key"] }];
  const folder = project(t, {
    ...Object.fromEntries(languages.map((name) => [`remind.${name}`, REMINDERS[name]])),
    "keys.py": KEYS,
    "topology.yaml": {
      spouts: { keys: { run: "keys.py", outputs: ["key"] } },
      bolts: { ...Object.fromEntries(languages.map(bolt)), print: print(...languages) },
    },
  });
  t.match(await folder.run(["--until-idle", "200ms"]), { code: 0, stdout: /^$/, summary: { resumes: true } });
  const run = await folder.run([], { env: { DONE: "1" } });
  exited(t, run, 0);
  const expected = languages.flatMap((language) => ["a", "b", "c", "follow-up"].map((key) => ({ language, key })));
  t.strictSame(sorted(run.rows), sorted(expected));
});

for (const [which, groupSize] of [
  ["all its tuples", 1000],
  ["its last, unfilled group", 7],
]) {
  t.test(
    `with state, a bolt that holds ${which} for its finish is refused, and none is replayed into it`,
    async (t) => {
      const folder = project(t, {
        "input.txt": lines(range(10)),
        "count.py": pythonBolt(`
  def process(self, tup): self.state[tup["line"]] = 1
  def finish(self):
      for key in self.state: self.emit([key])`),
        "hold.py": pythonBolt(`
  auto_ack = False
  held = []
  def process(self, tup):
      self.held.append(tup)
      if len(self.held) == ${groupSize}: self.finish()
  def finish(self):
      while self.held: self.ack(self.held.pop(0))`),
        "topology.yaml": {
          spouts: { lines: { use: "file", with: { path: "input.txt" } } },
          bolts: {
            count: { run: "count.py", inputs: [{ from: "lines" }], outputs: ["key"] },
            hold: { run: "hold.py", inputs: [{ from: "count" }], timeout: "3s", liveness: "30s" },
          },
        },
      });
      t.match(await folder.run(), {
        code: 1,
        stderr: /hold has held its tuples for its whole timeout of 3s.*in state.*flush/,
        summary: { dead_letters: 0 },
      });
    },
  );
}

t.test("with state, a stop does not wait for a bolt that only ever settles full groups", async (t) => {
  const run = project(t, {
    "input.txt": lines(range(1090)),
    "count.py": pythonBolt(`
  def process(self, tup):
      self.state[tup["line"]] = 1
      self.emit(tup.values)`),
    "group.py": pythonBolt(`
  auto_ack = False
  held = []
  def process(self, tup):
      self.held.append(tup)
      if len(self.held) == 100:
          while self.held: self.ack(self.held.pop(0))`),
    "topology.yaml": {
      spouts: { lines: { use: "file", with: { path: "input.txt" } } },
      bolts: {
        count: { run: "count.py", inputs: [{ from: "lines" }], outputs: ["line"] },
        group: { run: "group.py", inputs: [{ from: "count" }], timeout: "500ms", liveness: "30s" },
      },
    },
  }).start();
  await run.logged(/group: fails everything/);
  run.child.kill("SIGTERM");
  t.match(await run.ended, { code: 1, stderr: /cannot drain, because group keeps holding.*flush/ });
});

t.test(
  "what a stateful finish emits reaches the next bolt in batches, though its sink has had nothing yet",
  async (t) => {
    const totals = 20_000;
    const run = await project(t, {
      "input.txt": "one\n",
      "count.py": pythonBolt(`
  def process(self, tup): self.state["totals"] = ${totals}
  def finish(self): self.emit_columns(range(self.state["totals"]))`),
      "sizes.py": pythonBolt(`
  def process_many(self, batch): self.emit([len(batch)])`),
      "topology.yaml": {
        spouts: { lines: { use: "file", with: { path: "input.txt" } } },
        bolts: {
          count: { run: "count.py", inputs: [{ from: "lines" }], outputs: ["n"] },
          sizes: { run: "sizes.py", inputs: [{ from: "count" }], outputs: ["size"] },
          print: print("sizes"),
        },
      },
    }).run();
    exited(t, run, 0);
    const sizes = run.rows.map(({ size }) => size);
    t.equal(
      sizes.reduce((sum, size) => sum + size),
      totals,
    );
    t.ok(sizes.length < totals / 10, `in ${sizes.length} batches`);
  },
);

t.test("--until-idle does not take a stall of the host for an idle spout", async (t) => {
  // Blocks the host for longer than the idle time whenever it has written to its store.
  const stall = `
    import { statSync } from "node:fs";
    let seen;
    const { then } = Promise.prototype;
    Promise.prototype.then = function (...handlers) {
      const changed = statSync(".polybolt/topology/store.mdb", { throwIfNoEntry: false })?.mtimeMs;
      if (changed !== seen) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);
      seen = changed;
      return then.apply(this, handlers);
    };`;
  const folder = project(t, {
    "stall.mjs": stall,
    "spout.py": pythonSpout(`
  n = 0
  def next_tuple(self):
      if self.n < 30:
          self.n += 1
          self.emit([self.n])`),
    "count.py": pythonBolt(`
  def process(self, tup): self.state[tup["n"]] = 1
  def finish(self): self.emit([len(self.state)])`),
    "topology.yaml": {
      spouts: { numbers: { run: "spout.py", outputs: ["n"], max_pending: 10 } },
      bolts: { count: { run: "count.py", inputs: [{ from: "numbers" }], outputs: ["n"] }, print: print("count") },
    },
  });
  const env = { NODE_OPTIONS: `--import ${folder.path("stall.mjs")}` };
  t.match(await folder.run(["--until-idle", "100ms"], { env }), { code: 0, rows: [{ n: 30 }] });
});
