import t from "tap";
import { lines, print, pythonBolt, pythonSpout, range } from "../support/components.ts";
import { exited, project } from "../support/project.ts";
import { exit, firstTime, killSelf, steps, toStderr, when } from "./code.ts";
import { BATCH, PYSTORM, PYTHON, STORM_JS, sideBySide } from "./kinds.ts";
import { deadLetters, recovered, setAside } from "./outcomes.ts";

const LAST_WORDS = toStderr("my last words");

/** Ways to fail at start-up, and what the report must say of each. */
const FALSE_STARTS = {
  "a syntax error": {
    load: { py: "x = = 1", rb: "x = = 1", php: "$x = = 1;", js: "const x = = 1;" },
    says: /exited with code \d+[\s\S]*(SyntaxError|syntax error)/,
  },
  "a missing import": {
    load: { py: "import absent", rb: 'require "absent"', php: "require 'absent';", js: 'import "absent";' },
    says: /exited with code \d+[\s\S]*(No module named|cannot load such file --|Failed opening required|Cannot find \w+) '?absent/,
  },
  "exit code 3": { load: steps(LAST_WORDS, exit(3)), says: /exited with code 3\b[\s\S]*my last words/ },
  SIGSEGV: { load: steps(LAST_WORDS, killSelf("SEGV")), says: /killed by SIGSEGV[\s\S]*my last words/ },
};

t.jobs = 2;

t.test("ten crashes in a row with no ack end the run", async (t) => {
  const run = await project(t, sideBySide([PYTHON], { process: steps(LAST_WORDS, exit(9)) }, { count: 100 })).run();
  exited(t, run, 1);
  t.match(
    run.summary.error,
    /10 crashes in a row.*python\[\d+\] exited with code 9\ncommand: .*python\.py\nmy last words/,
  );
  t.equal(run.summary.components.python.restarts, 9);
});

t.test("1 tuple in 10,000 kills its process every time", async (t) => {
  // storm.py and storm.rb wait for a reply to each emit, which makes them too slow for so many.
  const kinds = [...BATCH, PYSTORM, STORM_JS];
  const folder = project(t, sideBySide(kinds, { process: when("n == 6789", killSelf("KILL")) }, { count: 10_000 }));
  const run = await folder.run();
  exited(t, run, 3);
  const others = range(10_000).filter((n) => n !== 6789);
  recovered(t, run, kinds, others);
  const letters = await deadLetters(folder);
  for (const { name } of kinds)
    t.strictSame(setAside(letters, name), [6789], `${name}: just that one is a dead letter`);
  for (const letter of letters) t.match(letter, { reason: "crash", error: /killed by SIGKILL/ });
});

for (const [cause, { load, says }] of Object.entries(FALSE_STARTS)) {
  t.test(`${cause} is told apart`, async (t) => {
    for (const kind of [...BATCH, PYSTORM]) {
      const run = await project(t, sideBySide([kind], { load })).run();
      exited(t, run, 1);
      t.match(run.summary.error, new RegExp(`${kind.name}\\[\\d+\\] .*\\ncommand: .*${kind.file}`), "with the command");
      t.match(run.summary.error, says, kind.name);
    }
  });
}

t.test("a restart that loses totals kept outside state is no quiet wrong answer", async (t) => {
  const members = {
    py: "def finish(self): pass",
    rb: "def finish; end",
    php: "public function finish(): void {}",
    js: "finish() {}",
  };
  const hooks = { members, process: when("n == 9", firstTime(exit(1))) };
  const run = await project(t, sideBySide(BATCH, hooks, { top: { max_pending: 1 } })).run();
  exited(t, run, 3);
  t.equal(run.summary.dead_letters, 0);
  for (const { name } of BATCH) {
    t.match(run.stderr, new RegExp(`warning: ${name}\\[\\d+\\] was restarted and lost what it kept outside state`));
  }
});

t.test("totals kept in state are right after a restart", async (t) => {
  const run = await project(t, {
    "numbers.txt": lines(range(10)),
    "sum.py": pythonBolt(`
      def process(self, tup):
          self.state["sum"] = self.state.get("sum", 0) + int(tup["line"])
          if tup["line"] == "9" and not os.path.exists("died"):
              os.mkdir("died")
              os._exit(1)

      def finish(self):
          self.emit([self.state["sum"]])
    `),
    "topology.yaml": {
      spouts: { numbers: { use: "file", with: { path: "numbers.txt" }, max_pending: 3 } },
      bolts: { sum: { run: "sum.py", inputs: [{ from: "numbers" }], outputs: ["sum"] }, print: print("sum") },
    },
  }).run();
  exited(t, run, 0);
  t.strictSame(run.rows, [{ sum: 45 }]);
  t.equal(run.summary.components.sum.restarts, 1);
});

t.test("a spout that starts over is no quiet wrong answer", async (t) => {
  const run = await project(t, {
    "forgetful.py": pythonSpout(`
      n = 0

      def next_tuple(self):
          if self.n == 3 and not os.path.exists("died"):
              os.mkdir("died")
              os._exit(1)
          self.emit([self.n], need_task_ids=True)
          self.n += 1
          if self.n == 5:
              self.done()
    `),
    "topology.yaml": {
      spouts: { numbers: { run: "forgetful.py", outputs: ["n"] } },
      bolts: { print: print("numbers") },
    },
  }).run();
  exited(t, run, 3);
  t.match(run.stderr, /warning: numbers\[\d+\] was restarted and started over/);
});

t.test("a tuple that kills its process is found although the bolt holds another", async (t) => {
  const folder = project(t, {
    "numbers.txt": lines([1, 2, 3, 4]),
    "picky.py": pythonBolt(`
      auto_ack = False
      def process(self, tup):
          if tup["line"] == "3": os._exit(7)
          if tup["line"] != "1":
              self.emit(tup.values)
              self.ack(tup)
    `),
    "topology.yaml": {
      spouts: { numbers: { use: "file", with: { path: "numbers.txt" } } },
      bolts: {
        picky: { run: "picky.py", inputs: [{ from: "numbers" }], outputs: ["n"], timeout: "600ms", liveness: "30s" },
        print: print("picky"),
      },
    },
  });
  const run = await folder.run();
  exited(t, run, 3);
  t.strictSame(new Set(run.rows.map(({ n }) => n)), new Set(["2", "4"]));
  const letters = (await deadLetters(folder)).map(({ values, reason }) => `${values} ${reason}`);
  t.strictSame(letters.sort(), ["1 timeout", "3 crash"]);
});
