import { setTimeout } from "node:timers/promises";

/** A component that never stops using files must not keep the process alive. */
const PATIENCE_MS = 5000;

/** Node would wait for them before it ends by itself, but `process.exit` drops what a stream has yet to write. */
export async function fileWritesDone(): Promise<void> {
  const deadline = performance.now() + PATIENCE_MS;
  const isBusy = () => process.getActiveResourcesInfo().some((name) => name.startsWith("FSReq"));
  // A stream starts its first request a tick after the write.
  await new Promise((resolve) => process.nextTick(resolve));
  while (isBusy() && performance.now() < deadline) await setTimeout(1);
}
