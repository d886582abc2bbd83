import { installPeers, installStormServer } from "./peers.ts";
import { BENCH_NEEDS, installSystemPackages, START_NEEDS, TEST_NEEDS } from "./system-packages.ts";
import { compilePythonAdapter, installKafka, installStormAdapters, installVirtualenv } from "./tools.ts";

/** Installs whatever is missing for one of the npm scripts. */
export async function setUp(purpose: "start" | "bench" | "test"): Promise<void> {
  await installSystemPackages({ start: START_NEEDS, bench: BENCH_NEEDS, test: TEST_NEEDS }[purpose]);
  if (purpose !== "start") await installVirtualenv();
  if (purpose === "test") await compilePythonAdapter();
  if (purpose !== "start") await installKafka();
  if (purpose !== "start") await installStormAdapters();
  if (purpose === "test") await installStormServer();
  if (purpose === "bench") await installPeers();
}
