import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import t from "tap";
import { packagePath } from "../../src/base/package-root.ts";
import { lines, range } from "../support/components.ts";
import { exited, project, Run } from "../support/project.ts";
import { HANG, IGNORE_SIGTERM, missing, notePid, sleep, steps, when } from "./code.ts";
import { ALL, BATCH, PYTHON, sideBySide } from "./kinds.ts";
import { deadLetters, isAlive, pidsIn, printed, undisturbed } from "./outcomes.ts";
import { endless } from "./spouts.ts";

const FROM_STDIN = { numbers: { use: "stdin" } };
const FROM_ENDLESS = { numbers: { run: "endless.py", outputs: ["n"] } };

/** Bolts that hold every tuple until they are flushed, and note each call of `close`. */
const HOLDING = {
  members: {
    py: `auto_ack = False
held = []
def flush(self):
    for tup in self.held:
        self.emit(["NAME", int(tup.values[0])], anchors=[tup])
        self.ack(tup)
    self.held = []
def close(self):
    ${notePid("NAME.closed").py}`,
    rb: `def flush = @held.each { |tup| emit(["NAME", tup[0].to_i], anchors: [tup]); ack(tup) }.clear
def close = ${notePid("NAME.closed").rb}`,
    php: `protected bool $autoAck = false;
private array $held = [];
public function flush(): void {
  foreach (array_splice($this->held, 0) as $tup) { $this->emit(['NAME', (int) $tup[0]], anchors: [$tup]); $this->ack($tup); }
}
public function close(): void { ${notePid("NAME.closed").php} }`,
    js: `autoAck = false;
held = [];
flush() {
  for (const tup of this.held.splice(0)) { this.emit(["NAME", Number(tup.values[0])], { anchors: [tup] }); this.ack(tup); }
}
close() { ${notePid("NAME.closed").js} }`,
  },
  prepare: { rb: "self.auto_ack = false; @held = []" },
  process: steps(when("n == 6", notePid("NAME.holds")), {
    py: "return self.held.append(tup)",
    rb: "return @held << tup",
    php: "$this->held[] = $tup; return;",
    js: "return void this.held.push(tup);",
  }),
};

t.jobs = 2;

t.test("Ctrl-C at a terminal flushes a part-filled batch, and closes once", async (t) => {
  const folder = project(t, sideBySide(BATCH, HOLDING, { spouts: FROM_STDIN, top: { timeout: "5m" } }));
  // A terminal signals the whole process group of its foreground job.
  const args = [packagePath("dist/cli.js"), "run", "topology.yaml", "--summary", "summary.json"];
  const job = spawn(process.execPath, args, { cwd: folder.dir, detached: true });
  t.teardown(() => void job.kill("SIGKILL"));
  const run = new Run(folder, job);
  job.stdin.write(lines(range(7)));
  for (const { name } of BATCH) await run.written(`${name}.holds`);
  t.strictSame(run.rows, [], "the bolts hold them");
  process.kill(-Number(job.pid), "SIGINT");
  exited(t, await run.ended, 0);
  undisturbed(t, run, BATCH, range(7));
  t.hasStrict(run.summary.components.numbers, { acked: 7, failed: 0 });
  for (const { name } of BATCH) t.strictSame(pidsIn(folder, `${name}.closed`), pidsIn(folder, `${name}.holds`), name);
});

t.test("SIGTERM to the host and every child at once loses nothing", async (t) => {
  const hooks = { prepare: notePid("pids"), process: sleep(0.005) };
  const folder = project(t, {
    ...sideBySide(ALL, hooks, { spouts: FROM_ENDLESS, top: { attempts: 1, max_pending: 100 } }),
    "endless.py": endless(0).replace("\nclass", `\n${notePid("pids").py}\n\nclass`),
  });
  const run = folder.start();
  await run.until(() => ALL.every(({ name }) => printed(run, name).length > 20));
  for (const pid of [Number(run.child.pid), ...pidsIn(folder, "pids")]) process.kill(pid, "SIGTERM");
  exited(t, await run.ended, 0);
  const { components, ...summary } = run.summary;
  t.hasStrict(summary, { status: "stopped", dead_letters: 0, unfinished: 0 });
  for (const { name, protocol } of ALL) {
    t.strictSame([...new Set(printed(run, name))], range(components.numbers.emitted), `${name} lost none`);
    if (protocol === "batch") t.equal(components[name].restarts, 0, `${name} lived`);
  }
});

t.test("when the host is killed its children go too, and the next run starts cleanly", async (t) => {
  const stuck = when(missing("again"), IGNORE_SIGTERM, notePid("pids"), HANG);
  const folder = project(t, sideBySide(ALL, { process: stuck }));
  const run = folder.start();
  await run.until(() => pidsIn(folder, "pids").length === ALL.length);
  const pids = pidsIn(folder, "pids");
  t.ok(pids.every(isAlive));
  run.child.kill("SIGKILL");
  for (let waited = 0; waited < 2000 && pids.some(isAlive); waited += 20) await setTimeout(20);
  t.strictSame(pids.filter(isAlive), [], "they are gone within 2 s");

  writeFileSync(folder.path("again"), "");
  const next = await folder.run();
  exited(t, next, 0);
  undisturbed(t, next, ALL, range(10));
});

t.test("a closed stdout is a quiet stop", async (t) => {
  const files = sideBySide([PYTHON], { prepare: notePid("pids") }, { spouts: FROM_ENDLESS });
  const folder = project(t, { ...files, "endless.py": endless(0.001) });
  const run = folder.start();
  await run.until(() => run.stdout);
  run.child.stdout?.destroy();
  exited(t, await run.ended, 0);
  t.equal(run.stderr, "");
  t.match(folder.read("summary.json"), '"output-closed"', "it ends in good order");
  t.strictSame(pidsIn(folder, "pids").map(isAlive), [false]);
});

t.test("a full disk is a clear error, and nothing unwritten is acked", async (t) => {
  const files = sideBySide([PYTHON], {});
  Object.assign(files["topology.yaml"].bolts.print, { use: "file", with: { path: "/dev/full" } });
  const folder = project(t, files);
  const run = await folder.run();
  exited(t, run, 1);
  t.match(run.summary.error, /print\[\d+\] .*\/dev\/full.*(no space left|disk is full)/i);
  t.hasStrict(run.summary.components, { "python-in": { acked: 0 }, print: { acked: 0 } });
  t.strictSame(await deadLetters(folder), []);
});

t.test("a second start of the same topology is refused by name", async (t) => {
  const folder = project(t, sideBySide([PYTHON], {}, { spouts: FROM_STDIN }));
  const first = folder.start();
  first.child.stdin?.write("0\n");
  await first.until(() => first.stdout);
  const second = await folder.cli(["run", "topology.yaml"]).ended;
  exited(t, second, 1);
  t.match(second.stderr, `the topology faults is already running, as process ${first.child.pid}`);
  first.child.stdin?.end("1\n");
  exited(t, await first.ended, 0);
  undisturbed(t, first, [PYTHON], [0, 1]);
});
