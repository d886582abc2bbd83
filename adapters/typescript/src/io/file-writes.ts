import { setTimeout } from "node:timers/promises";

/** A component that never stops using files must not keep the process alive. */
const MAX_WAIT_MS = 2000;

/** Node would wait for them before it ends by itself, but `process.exit` drops what a stream has yet to write. */
export async function fileWritesDone(): Promise<void> {
  const deadline = performance.now() + MAX_WAIT_MS;
  const isBusy = () => process.getActiveResourcesInfo().some((name) => name.startsWith("FSReq"));
  // Timers that were never meant to outlive `close` run meanwhile, so only a failed write counts.
  process.on("uncaughtException", (error: NodeJS.ErrnoException) => {
    if (!error?.syscall?.match(/^(open|write)/)) return;
    console.error(error);
    process.exit(1);
  });
  // A stream starts its first request a tick after the write.
  await new Promise((resolve) => process.nextTick(resolve));
  while (isBusy() && performance.now() < deadline) await setTimeout(1);
}
