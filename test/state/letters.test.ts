import { rmSync, writeFileSync } from "node:fs";
import t from "tap";
import { deadLetters } from "../faults/outcomes.ts";
import { lines, print, pythonBolt, pythonSpout, range } from "../support/components.ts";
import { exited, project } from "../support/project.ts";

/** It stops giving at 10 until the file `more` exists, and is done at 20. */
const counter = (emit = "self.emit([n])") =>
  pythonSpout(`
  def next_tuple(self):
      n = self.state.get("n", 0)
      if n == 20:
          self.done()
      elif n < 10 or os.path.exists("more"):
          ${emit}
          self.state["n"] = n + 1`);

const picky = (then, rest = "") =>
  pythonBolt(`
  def process(self, tup):
      n = int(tup.values[0])
      if n == 7 and not os.path.exists("mended"):
          raise ValueError("no sevens")
      ${then}
  ${rest}`);

const PASS = picky("self.emit([n])");
const COUNT = picky(`self.state["n"] = self.state.get("n", 0) + 1`, `def finish(self): self.emit([self.state["n"]])`);

/** Kills the host as soon as it has written to its store. */
const KILL_AFTER_COMMIT = `
  import { readFileSync } from "node:fs";
  const read = () => readFileSync(".polybolt/topology/store.mdb");
  const before = read();
  const { then } = Promise.prototype;
  Promise.prototype.then = function (...handlers) {
    if (!read().equals(before)) process.kill(process.pid, "SIGKILL");
    return then.apply(this, handlers);
  };`;

const numbers = { run: "spout.py", outputs: ["n"] };
const step = { run: "step.py", inputs: [{ from: "numbers" }], outputs: ["n"] };
const UNTIL_IDLE = ["--until-idle", "200ms"];

function picking(t, code, { source = numbers, sink = print("step"), files = {} } = {}) {
  const topology = { attempts: 1, spouts: { numbers: source }, bolts: { step, sink } };
  return project(t, { "spout.py": counter(), "step.py": code, "topology.yaml": topology, ...files });
}

const touch = (folder, ...names) => {
  for (const name of names) writeFileSync(folder.path(name), "");
};
const ids = async (folder) => (await deadLetters(folder)).map(({ id }) => id);
const state = (folder, ...args) => folder.cli(["state", "topology.yaml", ...args]).ended;
const replay = (folder, options?) => folder.cli(["dead-letters", "replay", "topology.yaml"], options).ended;

t.jobs = 2;

t.test("--fresh sets the dead letters aside with their checkpoint, and --restore brings both back", async (t) => {
  const folder = picking(t, COUNT);
  await folder.run(UNTIL_IDLE);
  const fresh = await folder.run(["--fresh", ...UNTIL_IDLE]);
  t.strictSame(await ids(folder), [2]);
  t.match(fresh.stderr, /set aside as number 1: the checkpoint of \S+ and 1 dead letter, because --fresh/);

  exited(t, await state(folder, "--restore", "1"), 0);
  t.strictSame(await ids(folder), [1]);
  t.match(JSON.parse((await state(folder, "--json")).stdout), { set_aside: [{ number: 2, dead_letters: 1 }] });
  touch(folder, "mended", "more");
  exited(t, await replay(folder), 0);
  t.strictSame((await folder.run()).rows, [{ n: 20 }]);
});

t.test("a finite run that is run again has only its own dead letters", async (t) => {
  const source = { use: "file", with: { path: "input.txt" } };
  const folder = picking(t, PASS, { source, files: { "input.txt": lines(range(10)) } });
  await folder.run();
  await folder.run();
  t.strictSame(await ids(folder), [2]);
  t.match((await state(folder)).stdout, /set aside as number 1: 1 dead letter, because a later run began its input/);
  const listed = await folder.cli(["dead-letters", "list", "topology.yaml"]).ended;
  t.match(listed.stderr, "earlier runs left 1 dead letter, set aside");
  exited(t, await state(folder, "--drop", "1"), 0);
  t.equal((await state(folder)).stdout, "topology has no checkpoint\n");
});

t.test("the dead letters of a spout that never repeats itself stay", async (t) => {
  const folder = picking(t, PASS, { source: { use: "stdin", resumes: true } });
  await folder.run([], { input: "7\n" });
  await folder.run(["--fresh"], { input: "8\n" });
  t.strictSame(await ids(folder), [1]);
});

t.test("a replayed letter leaves the store in the transaction that counts it", async (t) => {
  const folder = picking(t, COUNT, { files: { "kill.mjs": KILL_AFTER_COMMIT } });
  await folder.run(UNTIL_IDLE);
  const env = { NODE_OPTIONS: `--import ${folder.path("kill.mjs")}` };
  t.equal((await replay(folder, { env })).code, "SIGKILL");
  t.strictSame(await ids(folder), [2], "one that fails again is there once");
  touch(folder, "mended", "more");
  t.equal((await replay(folder, { env })).code, "SIGKILL");
  await replay(folder);
  t.strictSame((await folder.run()).rows, [{ n: 20 }]);
});

t.test("a run that resumes keeps what a replay has written to its file", async (t) => {
  const source = { use: "file", with: { path: "input.txt" } };
  const sink = { use: "file", with: { path: "out.jsonl" }, inputs: [{ from: "step" }] };
  const slow = picky(`time.sleep(0.05 if os.path.exists("slow") else 0); self.emit([n])`);
  const folder = picking(t, slow, { source, sink, files: { "input.txt": lines(range(2000)), slow: "" } });
  const first = folder.start();
  await first.logged(/set aside as a dead letter/);
  first.child.kill("SIGINT");
  t.match(await first.ended, { code: 3, summary: { resumes: true } });
  touch(folder, "mended");
  rmSync(folder.path("slow"));
  exited(t, await replay(folder), 0);
  exited(t, await folder.run(), 0);
  const written = folder.rows("out.jsonl").map(({ n }) => n);
  t.strictSame([written.length, written.includes(7)], [2000, true]);
});

t.test("a root that a killed run had yet to retry is counted once by the next", async (t) => {
  const folder = picking(t, COUNT, { source: { ...numbers, attempts: 1000 } });
  const first = folder.start();
  await first.logged(/no sevens/);
  while (first.code === undefined && !(await state(folder)).stdout.includes("1 root to retry"));
  first.child.kill("SIGKILL");
  await first.ended;
  touch(folder, "mended", "more");
  t.strictSame((await folder.run()).rows, [{ n: 20 }]);
});

t.test("a stored direct root finds its task when the task ids have shifted", async (t) => {
  const tasks = `sorted(int(id) for id, name in self.context["task->component"].items() if name == "step")`;
  const aimed = { ...step, parallelism: 2, inputs: [{ from: "numbers", grouping: "direct" }] };
  const topology = { attempts: 1, spouts: { numbers }, bolts: { step: aimed, sink: print("step") } };
  const folder = project(t, {
    "spout.py": counter(`self.emit([n], direct_task=${tasks}[n % 2])`),
    "step.py": picky(`self.emit([${tasks}.index(self.context["taskid"])])`),
    "topology.yaml": topology,
  });
  await folder.run(UNTIL_IDLE);
  touch(folder, "mended");
  const shifted = {
    ...topology,
    bolts: { ...topology.bolts, added: { use: "file", with: { path: "out" }, inputs: [{ from: "step" }] } },
  };
  writeFileSync(folder.path("topology.yaml"), JSON.stringify(shifted));
  t.match(await replay(folder), { code: 0, rows: [{ n: 1 }] });
});

t.test("a job that completes counts the dead letters of the runs that it resumed", async (t) => {
  const folder = picking(t, COUNT);
  const first = folder.start();
  await first.logged(/set aside as a dead letter/);
  first.child.kill("SIGKILL");
  await first.ended;
  touch(folder, "more");
  t.match(await folder.run(), {
    code: 3,
    rows: [{ n: 19 }],
    stderr: /1 dead letter; see/,
    summary: { dead_letters: 1 },
  });
});

t.test("a replay that counts nothing runs no finish", async (t) => {
  const sink = { use: "file", with: { path: "out.jsonl" }, inputs: [{ from: "step" }] };
  const folder = picking(t, COUNT.replace('self.state["n"]]', 'self.state.get("n", 0)]'), {
    sink,
    files: { more: "" },
  });
  exited(t, await folder.run(), 3);
  t.match(await replay(folder), { code: 3, stderr: /the state that they belong to is gone/ });
  t.strictSame(folder.rows("out.jsonl"), [{ n: 19 }]);
});
