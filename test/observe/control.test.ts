import { once } from "node:events";
import { readdirSync, statSync, writeFileSync } from "node:fs";
import t from "tap";
import { findHost } from "../../src/host/control/control-socket.ts";
import { print, pythonBolt } from "../support/components.ts";
import { exited, project } from "../support/project.ts";
import { ask, command, counter, numbers } from "./support.ts";

t.test("a running topology with one slow bolt", async (t) => {
  const folder = project(t, {
    "topology.yaml": {
      max_pending: 20,
      spouts: numbers,
      bolts: {
        widen: { run: "widen.py", inputs: [{ from: "numbers" }], outputs: ["n", "odd"] },
        slow: { run: "slow.py", inputs: [{ from: "widen" }], outputs: ["n", "odd"] },
        print: print("slow"),
      },
    },
    "counter.py": counter,
    "widen.py": pythonBolt(`
      def process(self, tup):
          self.emit([tup["n"], [2**63 - 1, 1.0, b"\\xff", "\\x1b"]])
    `),
    "slow.py": pythonBolt(`
      def process(self, tup):
          time.sleep(0.02)
          self.report_metric('say "hi"', 2)
          if os.path.exists("break"):
              raise ValueError("broken on purpose")
          self.emit(list(tup.values))
    `),
  });
  const run = folder.start(["--metrics", "0"]);
  const [url] = await run.logged(/http:\/\/127\.0\.0\.1:\d+/);
  await run.until(() => run.rows.length > 20);

  await t.test("only the owner can open the socket", async (t) => {
    const socket = readdirSync(folder.path(".polybolt/topology")).find((name) => name.endsWith(".sock"));
    t.equal(statSync(folder.path(`.polybolt/topology/${socket}`)).mode & 0o777, 0o600);
  });

  await t.test("status names it as the bottleneck", async (t) => {
    const status = async () => JSON.parse((await command(folder, "status", "--json")).stdout);
    let figures = await status();
    while (figures.bottleneck === null) figures = await status();
    t.equal(figures.bottleneck, "slow");
    const slow = figures.components.find(({ name }) => name === "slow");
    t.ok(slow.memory_bytes > 2 ** 20);
    t.match(slow.metrics, [{ name: 'say "hi"', last: 2, sum: slow.metrics[0].count * 2 }]);
    t.match((await command(folder, "status")).stdout, /topology: flowing[\s\S]*p99[\s\S]*widen:default/);
  });

  await t.test("Prometheus can read it", async (t) => {
    const text = await (await fetch(`${url}/metrics`)).text();
    const reading = (series) => Number(text.split(`\npolybolt_${series} `)[1]?.split("\n")[0]);
    const labels = 'topology="topology",component="slow"';
    t.ok(reading(`acked_total{${labels}}`) > 20);
    t.equal(reading(`latency_seconds_bucket{${labels},le="+Inf"}`), reading(`acked_total{${labels}}`));
    t.equal(reading(`latency_seconds_bucket{${labels},le="0.01024"}`), 0);
    t.equal(reading(`component_metric{${labels},metric="say \\"hi\\""}`), 2);
    t.equal(await (await fetch(`${url}/healthz`)).text(), "flowing\n");
  });

  await t.test("a saved tap has exact values, and replays through try", async (t) => {
    const tapped = await command(folder, "tap", "widen", "--count", "3");
    exited(t, tapped, 0);
    t.equal(tapped.rows.length, 3);
    t.match(tapped.stdout, /^\{"n":\d+,"odd":\[9223372036854775807,1\.0,\{"\$polybolt".*"\\u001b"\]\}\n/);
    const tried = await folder.cli(["try", "topology.yaml", "slow"], { input: tapped.stdout }).ended;
    exited(t, tried, 0);
    t.equal(tried.stdout, tapped.stdout);
    t.match((await command(folder, "tap", "widen:defualt")).stderr, 'did you mean "default"?');
  });

  await t.test("a tap says how many tuples it skipped, and ends on Ctrl-C", async (t) => {
    const tap = folder.cli(["tap", "topology.yaml", "widen", "--rate", "1"]);
    await tap.logged(/skipped \d+ tuple/);
    tap.child.kill("SIGINT");
    exited(t, await tap.ended, 0);
  });

  await t.test("trace shows the whole tree", async (t) => {
    const { stdout } = await command(folder, "trace", "--from", "numbers", "--match", "7]", "--wait", "4m");
    t.match(stdout, /^numbers\[\d\] \[(\d*7)\]\n└─ widen.*\[\1\].*acked.*\n {3}└─ slow.*\n {6}└─ print.*\nacked after/);
    exited(t, await command(folder, "trace", "--match", "never", "--wait", "10ms"), 1);
  });

  await t.test("a command is dropped if its sender gave up while the host was frozen", async (t) => {
    run.child.kill("SIGSTOP");
    const { socket } = await findHost(folder.path(".polybolt/topology"));
    socket.write('{"command":"pause"}\n', () => socket.destroy());
    await once(socket, "close");
    run.child.kill("SIGCONT");
    t.match(await ask(folder, { command: "status" }), { status: "flowing" });
    t.notMatch(run.stderr, "paused");
  });

  await t.test("pause lets it run dry, and then nothing is the bottleneck", async (t) => {
    exited(t, await command(folder, "pause"), 0);
    while (
      (await ask(folder, { command: "status" })).components.some(({ pending, capacity }) => pending + capacity > 0)
    ) {
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
    t.match(await ask(folder, { command: "status" }), { status: "paused", bottleneck: null });
  });

  await t.test("trace says who failed a root", async (t) => {
    writeFileSync(folder.path("break"), "");
    exited(t, await command(folder, "resume"), 0);
    const { stdout } = await command(folder, "trace", "--wait", "4m");
    t.match(stdout, /ValueError: broken on purpose\nfailed after .*; failed by slow\[\d\]/);
  });

  exited(t, await command(folder, "stop"), 0);
  t.match((await command(folder, "status")).stderr, "topology is not running");
  t.equal((await run.ended).summary.status, "stopped");
});

t.test("trace says who still holds a root", async (t) => {
  const folder = project(t, {
    "topology.yaml": {
      timeout: "10m",
      spouts: numbers,
      bolts: { hoard: { run: "hoard.py", inputs: [{ from: "numbers" }] } },
    },
    "counter.py": counter,
    "hoard.py": pythonBolt(`
      auto_ack = False
      def process(self, tup):
          if tup["n"] == 0:
              print("holding")
    `),
  });
  await folder.start().logged(/holding/);
  t.match((await command(folder, "trace", "--held")).stdout, /hoard\[\d\] .* numbers \[0\]/);
  let traced = "";
  while (!traced.includes("still held after")) traced = (await command(folder, "trace", "--wait", "200ms")).stdout;
  t.match(traced, /unfinished after .*; still held by hoard\[\d\]/);
});

t.test("a run can be stopped while its file is half edited", async (t) => {
  const folder = project(t, {
    "topology.yaml": { spouts: { lines: { use: "stdin" } }, bolts: { print: print("lines") } },
  });
  const run = folder.start();
  run.child.stdin.write("a\n");
  await run.until(() => run.stdout);
  writeFileSync(folder.path("topology.yaml"), "spouts: [");
  t.match((await command(folder, "stop")).stderr, /invalid YAML.*\n.*add --state-dir \.polybolt\/NAME/);
  exited(t, await command(folder, "stop", "--state-dir", ".polybolt/topology"), 0);
  exited(t, await run.ended, 0);
});
