import { spawnSync } from "node:child_process";
import { openSync } from "node:fs";
import t from "tap";
import { packagePath } from "../../src/base/package-root.ts";
import { lines, print, pythonSpout, range } from "../support/components.ts";
import { exited, type Project, project } from "../support/project.ts";

/** Runs a command whose reader of this stream has already left. */
function withClosed(folder: Project, stream: "stdout" | "stderr", ...args: string[]) {
  const run = folder.cli(args);
  run.child[stream]?.destroy();
  return run.ended;
}

t.test("commands keep their exit code and say nothing when a reader has left", async (t) => {
  const folder = project(t, {
    "topology.yaml": {
      spouts: { rows: { use: "file", with: { path: "in.jsonl" }, outputs: ["n"] } },
      bolts: { print: print("rows") },
    },
    "in.jsonl": lines(range(500).map(() => "no JSON")),
  });
  exited(t, await withClosed(folder, "stderr", "run", "topology.yaml"), 3);
  exited(t, await withClosed(folder, "stderr", "check", "missing.yaml"), 2);
  for (const [code, ...args] of [
    [0, "dead-letters", "list", "topology.yaml"],
    [0, "state", "topology.yaml"],
    [1, "conform", "--reporter=tap", "--as=bolt", "--filter=classic/bolt/samples", "--", "true"],
  ] as const) {
    const run = await withClosed(folder, "stdout", ...args);
    t.strictSame([run.code, run.stderr], [code, ""], args[0]);
  }

  const full = spawnSync(process.execPath, [packagePath("dist/cli.js"), "graph", folder.path("topology.yaml")], {
    stdio: ["ignore", openSync("/dev/full", "w"), "pipe"],
    encoding: "utf8",
  });
  t.match(full, { status: 1, stderr: /^error: cannot write to stdout: ENOSPC.*\n$/ });
});

t.test("tap ends when its reader has left, and the run goes on", async (t) => {
  const folder = project(t, {
    "topology.yaml": { spouts: { beat: { run: "beat.py", outputs: ["n"] } } },
    "beat.py": pythonSpout(`
      def next_tuple(self):
          open("started", "w").write("yes")
          time.sleep(0.02)
          self.emit([1])`),
  });
  const host = folder.start();
  await host.written("started");
  const tap = await withClosed(folder, "stdout", "tap", "topology.yaml", "beat");
  t.match(tap, { code: 0, stderr: /^tapping .*\n$/ });
  exited(t, await withClosed(folder, "stderr", "stop", "topology.yaml"), 0);
  exited(t, await host.ended, 0);
});
