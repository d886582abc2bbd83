import t from "tap";
import { topologyArguments } from "../../src/tools/cli/run-ending.ts";
import { print, pythonBolt } from "../support/components.ts";
import { project } from "../support/project.ts";

t.test("a suggested command can be pasted into a shell", async (t) => {
  t.equal(topologyArguments("my job.yaml", "it's $HOME"), String.raw`'my job.yaml' --state-dir 'it'\''s $HOME'`);
});

t.test("chaos does not promise that the next run resumes", async (t) => {
  const app = project(t, {
    "in.txt": "a\n",
    "pass.py": pythonBolt("def process(self, tup): self.emit(tup.values)"),
    "topology.yaml": {
      spouts: { lines: { use: "file", with: { path: "in.txt", follow: true } } },
      bolts: { pass: { run: "pass.py", inputs: [{ from: "lines" }], outputs: ["line"] }, print: print("pass") },
    },
  });
  const { stderr } = await app.cli(["chaos", "topology.yaml", "--for", "500ms", "--rate", "0.001", "--seed", "7"])
    .ended;
  t.match(stderr, "stopped after");
  t.notMatch(stderr, "resumes");
});

t.test("a path that cannot be written is refused in plain words", async (t) => {
  const app = project(t, { "topology.yaml": { spouts: { lines: { use: "stdin" } } } });
  const run = await app.cli(["run", "topology.yaml", "--summary", "gone/summary.json"]).ended;
  t.equal(run.stderr, "cannot write the summary to gone/summary.json: no such file or directory\n");
});
