import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import t from "tap";
import { packagePath } from "../../src/base/package-root.ts";
import { Reaper } from "../../src/subprocess/process/reaper.ts";
import { death } from "./support.ts";

function sleeper(t) {
  const child = spawn("sleep", ["60"], { detached: true, stdio: "ignore" });
  t.teardown(() => child.kill());
  return { pid: child.pid, kill: () => child.kill(), signal: once(child, "exit").then(([, signal]) => signal) };
}

t.test("a host that is killed takes its children and its pid folder with it", async (t) => {
  const pidDir = `${t.testdir({ "p ids": { 1: "" } })}/p ids`;
  const child = sleeper(t);
  const code = `
    import { Reaper } from ${JSON.stringify(packagePath("src/subprocess/process/reaper.ts"))};
    const reaper = new Reaper(${JSON.stringify(pidDir)});
    reaper.add(${child.pid});
    console.log(reaper.pid);
    process.stdin.resume();`;
  const host = spawn(process.execPath, ["--import", "tsx", "--input-type=module", "-e", code]);
  const [reaperPid] = await once(host.stdout, "data");
  host.kill("SIGKILL");
  t.equal(await child.signal, "SIGKILL");
  await death(Number(reaperPid));
  t.notOk(existsSync(pidDir));
});

t.test("a group that was removed is spared", async (t) => {
  const children = [sleeper(t), sleeper(t), sleeper(t)];
  const reaper = new Reaper();
  for (const { pid } of children) reaper.add(pid);
  reaper.remove(children[1].pid);
  await reaper.stop();
  children[1].kill();
  t.strictSame(await Promise.all(children.map(({ signal }) => signal)), ["SIGKILL", "SIGTERM", "SIGKILL"]);
});

t.test("a reaper that is killed is replaced", async (t) => {
  const child = sleeper(t);
  const reaper = new Reaper();
  const { pid } = reaper;
  process.kill(pid, "SIGKILL");
  reaper.add(child.pid);
  while (reaper.pid === pid) await setTimeout(10);
  await reaper.stop();
  t.equal(await child.signal, "SIGKILL");
});
