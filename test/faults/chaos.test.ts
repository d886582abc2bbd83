import { existsSync, rmSync } from "node:fs";
import t from "tap";
import { schedule } from "../../src/tools/chaos/schedule.ts";
import { lines, print, pythonBolt, range } from "../support/components.ts";
import { exited, project } from "../support/project.ts";
import { raise, sleep, when } from "./code.ts";
import { PYSTORM, PYTHON, RUBY, sideBySide } from "./kinds.ts";

const chaos = (folder, ...flags) => folder.cli(["chaos", "topology.yaml", "--seed", "7", ...flags]).ended;

function figures({ stdout }) {
  const row = stdout.match(/^roots +lost +replayed +handed back +set aside\n(.*)/m)?.[1] ?? "";
  const [roots, lost, replayed, handedBack, setAside] = row.replaceAll(",", "").trim().split(/ +/).map(Number);
  return { roots, lost, replayed, handedBack, setAside };
}

/** A word count whose `count` bolt keeps its totals in `place`. */
function wordCount(place: string) {
  return {
    "book.txt": lines(range(600).map((n) => `a b${n % 7} c${n % 13}`)),
    "split.py": pythonBolt(`
      def process(self, tup):
          time.sleep(0.002)
          for word in tup["line"].split():
              self.emit([word])
    `),
    "count.py": pythonBolt(`
      totals = {}

      def process(self, tup):
          ${place}[tup["word"]] = ${place}.get(tup["word"], 0) + 1

      def finish(self):
          for word, n in ${place}.items():
              self.emit([word, n])
    `),
    "topology.yaml": {
      liveness: "2s",
      attempts: 10,
      spouts: { book: { use: "file", with: { path: "book.txt" } } },
      bolts: {
        split: { run: "split.py", inputs: [{ from: "book" }], outputs: ["word"] },
        count: { run: "count.py", inputs: [{ from: "split" }], outputs: ["word", "n"] },
        save: { use: "file", with: { path: "counts.jsonl" }, inputs: [{ from: "count" }] },
      },
    },
  };
}

t.jobs = 3;

t.test("a seed fixes the schedule", async (t) => {
  const faults = (seed) => [...schedule({ seed, rate: 10, durationMs: 60_000 })];
  t.strictSame(faults(1), faults(1));
  t.notSame(faults(1), faults(2));
  t.ok(Math.abs(faults(1).length - 600) < 60, "at the rate asked for");
});

t.test("faults lose no root, and the real run's files are left alone", async (t) => {
  const layout = { count: 1000, top: { liveness: "2s", attempts: 10 } };
  const folder = project(t, sideBySide([PYTHON, RUBY, PYSTORM], { process: sleep(0.005) }, layout));
  const run = await chaos(folder, "--rate", "20", "--duration", "5s");
  exited(t, run, 0);
  t.match(run.stderr, "side effects are real");
  t.match(
    run.stdout,
    /^seed 7: \d+ faults \([1-9]\d* killed, \d+ frozen past liveness, \d+ frozen briefly, \d+ slowed/,
  );
  t.match(run.stderr, "was killed by SIGKILL");
  t.hasStrict(figures(run), { roots: 3000, lost: 0, setAside: 0 });
  t.ok(figures(run).replayed > 0);
  t.notOk(existsSync(folder.path(".polybolt")));
});

t.test("--compare finds totals in state unchanged", async (t) => {
  const folder = project(t, { ...wordCount("self.state"), "counts.jsonl": "mine\n" });
  const run = await chaos(folder, "--compare", "--rate", "10", "--duration", "3s");
  exited(t, run, 0);
  t.match(run.stdout, /[1-9]\d* killed/);
  t.match(run.stdout, "the sinks received the same 21 tuples as in the undisturbed run");
  t.hasStrict(figures(run), { lost: 0 });
  t.equal(folder.read("counts.jsonl"), "mine\n");
});

t.test("--compare says what differs when totals are kept outside state", async (t) => {
  const run = await chaos(project(t, wordCount("self.totals")), "--compare", "--rate", "20", "--duration", "4s");
  exited(t, run, 3);
  t.match(run.stdout, /missing: \d+ tuples\n[\s\S]* {2}save \["a",600\]/);
});

t.test("--compare gives no verdict on a run that was interrupted", async (t) => {
  const run = project(t, wordCount("self.state")).cli(["chaos", "topology.yaml", "--compare", "--rate", "20"]);
  await run.logged(/chaos: [\d.]+s: /);
  run.child.kill("SIGINT");
  exited(t, await run.ended, 3);
  t.match(run.stderr, "nothing is compared");
  t.notMatch(run.stdout, "the sinks received");
});

t.test("roots that are set aside or handed back are not lost", async (t) => {
  const files = sideBySide([PYTHON], { process: when("n % 10 == 7", raise("no sevens")) }, { count: 30 });
  const { spouts, bolts } = files["topology.yaml"];
  spouts.own = { run: "own.py", outputs: ["n"] };
  bolts.python.inputs.push({ from: "own" });
  const folder = project(t, {
    ...files,
    "own.py": `
      from polybolt import Spout

      class Own(Spout):
          sent = False

          def next_tuple(self):
              if not self.sent:
                  self.emit([7], tup_id="seven")
              self.sent = True
              self.done()

          def fail(self, tup_id):
              pass

      Own().run()
    `,
  });
  const run = await chaos(folder, "--duration", "1ms");
  const stateDir = run.stderr.match(/--state-dir (\S+)`/)[1];
  t.teardown(() => rmSync(stateDir, { recursive: true }));
  exited(t, run, 3);
  t.hasStrict(figures(run), { roots: 31, lost: 0, handedBack: 1, setAside: 3 });
  t.match(run.stdout, "the run met no fault");
  const list = await folder.cli(["dead-letters", "list", "topology.yaml", "--json", "--state-dir", stateDir]).ended;
  t.equal(list.rows.length, 3, "the letters can be read afterwards");
});

t.test("bad usage", async (t) => {
  const folder = project(t, sideBySide([PYTHON], {}, { spouts: { numbers: { use: "stdin" } } }));
  const builtins = project(t, { "topology.yaml": { spouts: { in: { use: "stdin" } }, bolts: { out: print("in") } } });
  for (const [run, says] of [
    [await chaos(folder, "--rate", "fast"), "--rate must be a number"],
    [await chaos(folder, "--compare"), "reads the input twice"],
    [await chaos(builtins), "no process to disturb"],
  ]) {
    exited(t, run, 2);
    t.match(run.stderr, says);
  }
});
