import t from "tap";
import { runTopology, TopologyBuilder, UserError } from "../../dist/index.js";
import { pythonBolt, pythonSpout } from "../support/components.ts";
import { project } from "../support/project.ts";

const FILES = {
  "words.txt": "rain\nété\n",
  "upper.py": pythonBolt(`
    def process(self, tup):
        self.log(f"saw {tup['line']}")
        self.emit([tup["line"].upper()])
  `),
  "endless.py": pythonSpout(`
    def next_tuple(self):
        time.sleep(0.001)
        self.emit(["again"])
  `),
  "broken.py": "raise SystemExit('no luck')",
};

const WORDS = { use: "file", with: { path: "words.txt" } };

function upperCase({ dir }, spout, script = "upper.py") {
  return new TopologyBuilder("upper", { dir })
    .spout("words", spout)
    .bolt("upper", { run: script, inputs: [{ from: "words" }], outputs: ["word"] })
    .bolt("save", { use: "file", with: { path: "out.jsonl" }, inputs: [{ from: "upper" }] })
    .build();
}

t.test("a built topology runs, and can run again", async (t) => {
  const folder = project(t, FILES);
  const topology = await upperCase(folder, WORDS);
  for (const turn of ["first", "second"]) {
    const logged = [];
    const summary = await runTopology(topology, { log: (level, _source, message) => logged.push([level, message]) });
    t.hasStrict(
      summary,
      { status: "completed", exit_code: 0, components: { upper: { protocol: "batch", acked: 2 } } },
      turn,
    );
    t.strictSame(folder.rows("out.jsonl"), [{ word: "RAIN" }, { word: "ÉTÉ" }]);
    t.strictSame(
      logged.filter(([, message]) => !message.startsWith("speaks JSON")),
      [
        ["info", "saw rain"],
        ["info", "saw été"],
      ],
    );
  }
});

t.test("a signal stops the spouts and drains", async (t) => {
  const folder = project(t, FILES);
  const topology = await upperCase(folder, { run: "endless.py", outputs: ["line"] });
  const stop = new AbortController();
  const summary = await runTopology(topology, {
    signal: stop.signal,
    log: (_level, _source, message) => message.startsWith("saw") && stop.abort(),
  });
  t.hasStrict(summary, { status: "stopped", exit_code: 0, unfinished: 0 });
  t.ok(summary.components.words.emitted > 0);
  t.equal(folder.rows("out.jsonl").length, summary.components.words.emitted);
});

t.test("a failed run resolves with its cause, and a bad topology is refused", async (t) => {
  const folder = project(t, FILES);
  const summary = await runTopology(await upperCase(folder, WORDS, "broken.py"), { log: () => {} });
  t.match(summary, { status: "failed", exit_code: 1, error: /upper.*no luck/s });
  const error = await upperCase(folder, WORDS, "uper.py").catch((error) => error);
  t.ok(error instanceof UserError);
  t.match(error.message, 'did you mean "upper.py"');
});

t.test("a run that cannot start leaves the topology free to run again", async (t) => {
  const folder = project(t, FILES);
  const topology = await upperCase(folder, WORDS);
  const quiet = { log: () => {} };
  const { TMPDIR } = process.env;
  process.env.TMPDIR = folder.path("no-such-folder");
  const error = await runTopology(topology, quiet).catch((error) => error);
  if (TMPDIR === undefined) delete process.env.TMPDIR;
  else process.env.TMPDIR = TMPDIR;
  t.ok(error instanceof UserError);
  t.match(error.message, /no-such-folder.*Set TMPDIR/);

  const [upper, save] = topology.bolts;
  const unknown = { ...topology, bolts: [upper, { ...save, source: { ...save.source, name: "absent" } }] };
  t.match(await runTopology(unknown, quiet), { status: "failed", error: /save\[\d\] could not be started/ });
  t.match(await runTopology(topology, quiet), { status: "completed" });
});
