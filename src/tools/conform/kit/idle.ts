import { existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const WINDOW_MS = 200;

export const CAN_WATCH_PROCESSES = existsSync("/proc/self/stat");

/**
 * Whether the process sleeps for a whole period of `WINDOW_MS`, at some time within `ms`. Several periods are tried,
 * because its runtime may still be compiling at first. Waiting for a CPU counts as busy, so a child in a busy loop does
 * not look idle on a loaded machine.
 */
export async function fallsIdle(pid: number, ms: number): Promise<boolean> {
  let before = usage(pid);
  for (let waited = 0; waited < ms; waited += WINDOW_MS) {
    await sleep(WINDOW_MS);
    const after = usage(pid);
    if (before?.asleep && after?.asleep && after.ticks === before.ticks) return true;
    before = after;
  }
  return false;
}

function usage(pid: number): { asleep: boolean; ticks: number } | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    const [state, ...numbers] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    const [userTicks, systemTicks] = numbers.slice(10);
    return { asleep: state === "S", ticks: Number(userTicks) + Number(systemTicks) };
  } catch {
    return undefined;
  }
}
