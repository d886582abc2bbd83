import { existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const WINDOW_MS = 200;

export const CAN_WATCH_PROCESSES = existsSync("/proc/self/stat");

/**
 * Whether the process sleeps through one whole sampling window within `ms`. It gets several windows, because a runtime
 * may still be compiling at first.
 * Being runnable counts as busy, so a loaded machine cannot make a spinning child look idle.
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
