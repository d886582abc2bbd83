import { setTimeout } from "node:timers/promises";

/**
 * The longest time that the process waits for file writes before it exits. Without a limit, a component that never
 * stops using files would keep the process alive.
 */
const MAX_WAIT_MS = 2000;

/**
 * Waits for file writes that are in progress. The adapter ends with `process.exit`, which would drop data that a stream
 * has not written yet.
 */
export async function fileWritesDone(): Promise<void> {
  const deadline = performance.now() + MAX_WAIT_MS;
  const isBusy = () => process.getActiveResourcesInfo().some((name) => name.startsWith("FSReq"));
  // The component's timers keep running during this wait, and may throw because `close` has already run. Ignore those
  // errors, and report only a failure to open or write a file.
  process.on("uncaughtException", (error: NodeJS.ErrnoException) => {
    if (!error?.syscall?.match(/^(open|write)/)) return;
    console.error(error);
    process.exit(1);
  });
  // Wait one tick, because a stream starts its first file request a tick after `write` is called.
  await new Promise((resolve) => process.nextTick(resolve));
  while (isBusy() && performance.now() < deadline) await setTimeout(1);
}
