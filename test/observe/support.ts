import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import type { Test } from "tap";
import { packagePath } from "../../src/base/package-root.ts";
import { askHost } from "../../src/host/control/control.ts";
import { findHost } from "../../src/host/control/control-socket.ts";
import { pythonSpout } from "../support/components.ts";
import { type Project, Run } from "../support/project.ts";

/** Emits 0, 1, 2… until the file `enough` exists. */
export const counter = pythonSpout(`
  n = 0
  def next_tuple(self):
      if os.path.exists("enough"):
          return self.done()
      time.sleep(0.002)
      self.emit([self.n])
      self.n += 1
`);

export const numbers = { numbers: { run: "counter.py", outputs: ["n"] } };

export function endInput(folder: Project): void {
  writeFileSync(folder.path("enough"), "");
}

/** Runs `polybolt COMMAND topology.yaml ARGS…` to its end. */
export function command(folder: Project, name: string, ...args: string[]): Promise<Run> {
  return folder.cli([name, "topology.yaml", ...args]).ended;
}

/** Asks over the control socket, which saves starting a process. */
export async function ask(folder: Project, request: { command: string; [key: string]: unknown }) {
  const host = await findHost(folder.path(".polybolt/topology"));
  return askHost(host.socket, request);
}

const PTY = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";

/** Starts `polybolt run` on a terminal, whose screen is the result's `stdout`. */
export function onTerminal(t: Test, folder: Project, flags: string[], term = "xterm"): Run {
  const argv = ["-c", PTY, process.execPath, packagePath("dist/cli.js"), "run", "topology.yaml", ...flags];
  const child = spawn("python3", argv, { cwd: folder.dir, env: { ...process.env, TERM: term } });
  t.teardown(() => void child.kill("SIGKILL"));
  // A line editor asks where the cursor is, and waits.
  child.stdout.on("data", (text) => text.includes("\x1b[6n") && child.stdin.write("\x1b[1;1R"));
  return new Run(folder, child);
}
