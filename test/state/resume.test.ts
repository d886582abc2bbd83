import { spawnSync } from "node:child_process";
import { readFileSync, truncateSync, writeFileSync } from "node:fs";
import t from "tap";
import { packagePath } from "../../src/base/package-root.ts";
import { Store } from "../../src/storage/store.ts";
import { lines, print, pythonBolt, pythonSpout, range } from "../support/components.ts";
import { exited, project } from "../support/project.ts";

const STORE = ".polybolt/topology/store.mdb";

/** It stops giving at `UP_TO`, and is done at 1,000. */
const SPOUT = pythonSpout(`
  def next_tuple(self):
      n = self.state.get("n", 0)
      if n == 1000:
          self.done()
      elif n < int(os.environ.get("UP_TO", 1000)):
          self.emit([n])
          self.state["n"] = n + 1`);

const SUM = pythonBolt(`
  def process(self, tup):
      self.state[f"key {tup.values[0]}"] = int(tup.values[0])
  def finish(self):
      self.emit([len(self.state), sum(self.state.values())])`);

const WHOLE = [{ count: 1000, sum: 499_500 }];
const numbers = { run: "spout.py", outputs: ["n"] };
const sum = { run: "sum.py", inputs: [{ from: "numbers", grouping: "global" }], outputs: ["count", "sum"] };
const topologyOf = (spouts = {}, bolts = {}) => ({
  spouts: { numbers, ...spouts },
  bolts: { sum, print: print("sum"), ...bolts },
});
const change = (folder, topology) => writeFileSync(folder.path("topology.yaml"), JSON.stringify(topology));
const state = (folder, ...args) => folder.cli(["state", "topology.yaml", ...args]).ended;

/** A project whose first run was stopped after 400 tuples. */
async function stopped(t, topology = topologyOf(), files = {}) {
  const folder = project(t, { "spout.py": SPOUT, "sum.py": SUM, "topology.yaml": topology, ...files });
  const run = await folder.run(["--until-idle", "200ms"], { env: { UP_TO: "400" } });
  exited(t, run, 0);
  return Object.assign(folder, { first: run });
}

t.test("a stopped run keeps its finish for later, shows its checkpoint, resumes, and then sets it aside", async (t) => {
  const folder = await stopped(t);
  t.match(folder.first, { stdout: /^$/, summary: { status: "stopped", resumes: true } });
  t.match((await state(folder)).stdout, /checkpoint 1 of topology, taken 20.*\n.*\nnumbers +1 +1 .*400\nsum +1 +400 /);
  t.match((await state(folder, "sum")).stdout, /key 0/);
  t.match(await state(folder, "sun"), { code: 2, stderr: /did you mean "sum"/ });
  const run = await folder.run();
  t.match(run, {
    code: 0,
    stderr: /resuming from the checkpoint of/,
    summary: { components: { numbers: { emitted: 600 } } },
  });
  t.strictSame(run.rows, WHOLE);
  t.match((await state(folder)).stdout, /has no checkpoint\nset aside as number 1: .*resumed it has completed/);
  t.match(await folder.run(), { rows: WHOLE, summary: { components: { numbers: { emitted: 1000 } } } });
  exited(t, await state(folder, "--restore", "1"), 0);
  t.match(await folder.run(), {
    stderr: /resuming/,
    rows: WHOLE,
    summary: { components: { numbers: { emitted: 0 } } },
  });
});

t.test("--fresh sets the checkpoint aside, from where it can be brought back or dropped", async (t) => {
  const folder = await stopped(t);
  const fresh = await folder.run(["--fresh"]);
  t.match(fresh, {
    stderr: /starting over, because --fresh.*\n.*set aside as number 1/,
    summary: { components: { numbers: { emitted: 1000 } } },
  });
  t.match(JSON.parse((await state(folder, "--json")).stdout), { checkpoint: null, set_aside: [{ number: 1 }] });
  exited(t, await state(folder, "--restore", "1"), 0);
  const resumed = await folder.run(["--until-idle", "200ms"], { env: { UP_TO: "500" } });
  t.equal(resumed.summary.components.numbers.emitted, 100);
  exited(t, await state(folder, "--drop", "1"), 0);
  t.equal((await state(folder)).stdout, "topology has no checkpoint\n");
});

t.test("a checkpoint that no longer fits is refused with the cause, and kept", async (t) => {
  const folder = await stopped(t);
  const fed = { ...sum, inputs: [...sum.inputs, { from: "other" }] };
  for (const [topology, code, cause] of [
    [topologyOf({}, { sum: { ...sum, parallelism: 2 } }), 2, /state of sum is divided for parallelism 1, not 2/],
    [{ spouts: { numbers }, bolts: { total: sum } }, 2, /state of the bolt sum, which the topology no longer has/],
    [
      topologyOf({ other: { use: "stdin" } }, { sum: fed }),
      2,
      /other would start over while the other spouts carry on/,
    ],
    [
      topologyOf({}, { sum: { ...sum, protocol: "classic" } }),
      1,
      /has state in the checkpoint, but its adapter or protocol cannot restore/,
    ],
  ]) {
    change(folder, topology);
    t.match(await folder.run(), { code, stderr: new RegExp(`${cause.source}[^]*--fresh`) });
  }
  change(folder, topologyOf({}, { also: print("numbers") }));
  t.strictSame((await folder.run()).rows.at(-1), WHOLE[0], "a new bolt without state needs nothing");
});

t.test(
  "where no spout can resume, a stopped run finishes, and the next starts over and keeps the old state",
  async (t) => {
    const folder = project(t, {
      "sum.py": SUM,
      "topology.yaml": topologyOf({ numbers: { use: "stdin" } }, { echo: print("numbers") }),
    });
    const first = folder.start();
    first.child.stdin.write("5\n6\n");
    await first.until(() => first.rows.length === 2);
    first.child.kill("SIGINT");
    t.strictSame((await first.ended).rows.at(-1), { count: 2, sum: 11 });
    const second = await folder.run([], { input: "7\n" });
    t.match(second.stderr, /starting over, because no spout keeps its position.*\n.*set aside/);
    t.strictSame(second.rows.at(-1), { count: 1, sum: 7 });
  },
);

t.test("finite files", async (t) => {
  const slow = pythonBolt(`
  def process(self, tup):
      time.sleep(float(os.environ.get("PAUSE", 0)))
      self.emit(tup.values)`);
  const interrupted = async (t, last, files = {}) => {
    const topology = {
      checkpoint: "50ms",
      spouts: { lines: { use: "file", with: { path: "input.txt" } } },
      bolts: { numbers: { run: "slow.py", inputs: [{ from: "lines" }], outputs: ["n"] }, ...last },
    };
    const folder = project(t, {
      "input.txt": lines(range(1000)),
      "slow.py": slow,
      "sum.py": SUM,
      "topology.yaml": topology,
      ...files,
    });
    const run = folder.start([], { env: { PAUSE: "0.05" } });
    await run.written(STORE);
    run.child.kill("SIGINT");
    exited(t, await run.ended, 0);
    return folder;
  };
  t.test("resume, but not once the file was replaced", async (t) => {
    const folder = await interrupted(t, { sum, print: print("sum") });
    writeFileSync(folder.path("input.txt"), lines(range(1000).reverse()));
    t.match(await folder.run(), { code: 1, stderr: /input\.txt.*--fresh/ });
    writeFileSync(folder.path("input.txt"), lines(range(1000)));
    t.match(await folder.run(), { stderr: /resuming/, rows: WHOLE });
  });
  t.test("start over once part of the answer was printed", async (t) => {
    const run = await (await interrupted(t, { print: print("numbers") })).run();
    t.match(run, { stderr: /starting over, because the earlier run had already printed/, rows: { length: 1000 } });
  });
  t.test("start over if a bolt keeps its totals outside state", async (t) => {
    const forgetful = SUM.replaceAll("self.state", "self.seen").replace(
      "    def process",
      "    seen = {}\n    def process",
    );
    const folder = await interrupted(
      t,
      { sum, out: { use: "file", with: { path: "out" }, inputs: [{ from: "sum" }] } },
      { "sum.py": forgetful },
    );
    t.match((await folder.run()).stderr, /starting over, because sum defines finish but keeps nothing in state/);
    t.strictSame(folder.rows("out"), WHOLE);
  });
});

t.test("a damaged store, or one of a later format, gives a clear error", async (t) => {
  const folder = await stopped(t);
  const path = folder.path(STORE);
  const whole = readFileSync(path);
  const damages = {
    "another file": () => writeFileSync(path, "not a database\n".repeat(2000)),
    "cut short": () => truncateSync(path, 3 * 4096),
    "pages overwritten": () => writeFileSync(path, Buffer.from(whole).fill(0xab, 2 * 4096)),
    "a value changed": () => writeFileSync(path, whole.toString("latin1").replaceAll("key 399", "key 39:"), "latin1"),
  };
  for (const [name, damage] of Object.entries(damages)) {
    damage();
    const run = await folder.run();
    t.match(run, { code: 1, stdout: /^$/, stderr: /store\.mdb is damaged: .*move it away/ }, name);
    t.notMatch(run.stderr, /^\s+at /m);
    writeFileSync(path, whole);
  }
  const store = await Store.open(folder.path(".polybolt/topology"));
  store.write(() => store.table("meta").putSync("format", 2));
  await store.close();
  t.match(await folder.run(), { code: 1, stderr: /has format 2, but this polybolt reads format 1/ });
});

t.test("a disk with no room gives a clear error, and the last checkpoint holds", async (t) => {
  const folder = await stopped(t);
  const blocks = readFileSync(folder.path(STORE)).length / 512;

  // A limit on the size of files stands in for a full disk, which only root could arrange.
  const command = [
    "-c",
    `ulimit -f ${blocks}; exec "$@"`,
    "sh",
    process.execPath,
    packagePath("dist/cli.js"),
    "run",
    "topology.yaml",
  ];
  const full = spawnSync("sh", command, {
    cwd: folder.dir,
    encoding: "utf8",
    env: { ...process.env, PYTHONDONTWRITEBYTECODE: "1" },
  });
  t.match(full, {
    status: 1,
    stderr: /could not keep a checkpoint: cannot write to .*store\.mdb: .*Check that the disk has room/,
  });
  t.strictSame((await folder.run()).rows, WHOLE);
});
