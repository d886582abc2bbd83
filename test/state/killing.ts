import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { randomFrom } from "../simulation/world.ts";
import { pythonBolt } from "../support/components.ts";

const HOST_KILLS = 10;
const TASK_KILLS_PER_HOST = 5;

/** Lines start with their number. This bolt passes them on up to a limit, so that no run can finish before its kills. */
export const GATE = pythonBolt(`
  limit = float(os.environ.get("LAST_LINE", "inf"))
  def process(self, tup):
      while int(tup["line"].split(" ", 1)[0]) > self.limit:
          time.sleep(1)
      self.emit(tup.values)`);

export function gatedTopology(lineCount, bolts) {
  return {
    checkpoint: "200ms",
    spouts: { lines: { use: "file", with: { path: "input.txt", sorted: true }, max_pending: lineCount / 50 } },
    bolts: {
      gate: { run: "gate.py", inputs: [{ from: "lines" }], outputs: ["line"] },
      copy: { use: "file", with: { path: "copy.txt", format: "lines" }, inputs: [{ from: "gate" }] },
      ...bolts,
    },
  };
}

/** Runs the project to its end through 50 `kill -9`s of random tasks and 10 of the host, spread over the input. */
export async function runUnderFire(project, lineCount, seed) {
  const random = randomFrom(seed);
  const size = (name) => statSync(project.path(name), { throwIfNoEntry: false })?.size ?? 0;
  for (let life = 1; life <= HOST_KILLS; life++) {
    const share = life / (HOST_KILLS + 1);
    const run = project.start([], { env: { LAST_LINE: String(Math.floor(lineCount * share)) } });
    await run.until(() => size("copy.txt") > size("input.txt") * (share - 0.06));
    for (let kills = 0; kills < TASK_KILLS_PER_HOST; ) {
      // The pauses only scatter the kills; nothing depends on their length.
      await setTimeout(random.int(0, 120));
      kills += killRandomTask(await run.until(() => tasksOf(run.child.pid)), random);
    }
    await setTimeout(random.int(0, 250));
    run.child.kill("SIGKILL");
    await run.ended;
    if (run.code !== "SIGKILL") throw new Error(`the run ended by itself:\n${run.stderr}`);
  }
  return project.run();
}

function tasksOf(host) {
  const tasks = execFileSync("ps", ["-A", "-o", "ppid=,pid=,args="], { encoding: "utf8" })
    .split("\n")
    .map((line) => line.trim().split(/\s+/))
    .filter(([parent, , ...args]) => Number(parent) === host && /\.(py|rb|php|js)$/.test(args.at(-1)));
  return tasks.length > 0 && tasks.map(([, pid]) => Number(pid));
}

function killRandomTask(tasks, random) {
  try {
    return Number(process.kill(random.pick(tasks), "SIGKILL"));
  } catch {
    return 0;
  }
}
