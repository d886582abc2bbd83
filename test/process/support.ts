import { mkdtempSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { packagePath } from "../../src/base/package-root.ts";
import { startProgramTask } from "../../src/subprocess/process/program-task.ts";
import { Reaper } from "../../src/subprocess/process/reaper.ts";
import { identityOf, Recorder } from "../wire/support.ts";

export const PYTHON = packagePath(".tools/venv/bin/python");
const STORM = packagePath(".tools/storm");

/** Starts a program in the fixtures' folder, which can import Storm's own adapters. */
export function start(t, role, run, { serializer = "json", observer, ...overrides } = {}) {
  const env = { PYTHONPATH: STORM, RUBYLIB: STORM, STORM, PYTHONDONTWRITEBYTECODE: "1" };
  const cwd = packagePath("test/process/fixtures");
  const pidDir = mkdtempSync(join(tmpdir(), "polybolt-test-"));
  const reaper = new Reaper(pidDir);
  t.teardown(() => reaper.stop());
  const child = new Recorder();
  const identity = identityOf(role, { run, env, cwd, serializer }, overrides);
  const options = { ...identity, pidDir, label: "task[1]", reaper, log: child.log, observer };
  return Object.assign(child, { task: startProgramTask(options, child.events) });
}

/** Resolves once a process that is not our child has died. A zombie counts, since not every init collects them. */
export async function death(pid) {
  for (;;) {
    try {
      process.kill(pid, 0);
      if (process.platform === "linux" && /\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"))) return true;
    } catch {
      return true;
    }
    await setTimeout(10);
  }
}
