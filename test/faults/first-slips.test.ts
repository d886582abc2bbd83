import t from "tap";
import { exited, project } from "../support/project.ts";
import { PYTHON, sideBySide } from "./kinds.ts";
import { entries } from "./outcomes.ts";

const withScript = (bolt, top = {}) => sideBySide([{ ...PYTHON, bolt }], {}, { top });

t.jobs = 2;

t.test("a script that never calls run is asked about that", async (t) => {
  const run = await project(t, withScript(PYTHON.bolt.replace("Subject().run()", ""))).run();
  exited(t, run, 1);
  t.match(run.summary.error, "does the script end by calling run()?");
});

t.test("a plain filter is told that it needs an adapter", async (t) => {
  const run = await project(t, withScript("import sys\nsys.stdin.read()\n", { startup: "1s" })).run();
  exited(t, run, 1);
  t.match(run.summary.error, "a component must use an adapter (see docs/python.md");
});

t.test("what a child prints as it fails to start is shown once", async (t) => {
  const run = await project(t, withScript('import os\nos.write(2, b"no such model\\n")\nos._exit(1)\n')).run();
  exited(t, run, 1);
  t.equal(run.stderr.match(/no such model/g)?.length, 1, "once", { stderr: run.stderr });
});

t.test("what a child prints while it loads is shown meanwhile", async (t) => {
  const run = project(t, withScript('import os, time\nos.write(2, b"loading\\n")\ntime.sleep(300)\n')).start();
  t.ok(await run.logged(/python\[\d+\]: loading/));
});

t.test("a component that lacks msgpack is told so once", async (t) => {
  const files = sideBySide([PYTHON], {}, { bolt: { parallelism: 2 } });
  const run = await project(t, { ...files, "msgpack.py": "raise ImportError" }).run();
  exited(t, run, 0);
  t.equal(entries(run, "python").filter((entry) => entry.includes("msgpack library")).length, 1);
});

t.test("the advice to install msgpack suits the component's language", async (t) => {
  const run = await project(t, {
    "topology.yaml": {
      spouts: { py: { run: "a.py", outputs: ["n"] }, rb: { run: "a.rb", outputs: ["n"] } },
      bolts: { print: { use: "stdout", inputs: [{ from: "py" }, { from: "rb" }] } },
    },
    "a.py": "from polybolt import Spout\nclass A(Spout):\n  def next_tuple(self): self.done()\nA().run()",
    "msgpack.py": "raise ImportError",
    "a.rb":
      'require "polybolt"\n$LOAD_PATH.unshift(__dir__)\nClass.new(Polybolt::Spout) { def next_tuple = done }.new.run',
    "msgpack.rb": "raise LoadError",
  }).run();
  exited(t, run, 0);
  t.match(run.stderr, /py\[\d+\]: speaks JSON.*`pip install msgpack`/);
  t.match(run.stderr, /rb\[\d+\]: speaks JSON.*`gem install msgpack`/);
});
