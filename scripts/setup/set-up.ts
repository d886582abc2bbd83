import { installPeers, installStormServer } from "./peers.ts";
import { BENCH_NEEDS, installSystemPackages, QUICK_NEEDS, START_NEEDS, TEST_NEEDS } from "./system-packages.ts";
import { compilePythonAdapter, installKafka, installStormAdapters, installVirtualenv } from "./tools.ts";

/** The npm script that is about to run. `quick` stands for `npm test -- quick`. */
export type Purpose = "start" | "quick" | "test" | "bench";

const NEEDS = { start: START_NEEDS, quick: QUICK_NEEDS, test: TEST_NEEDS, bench: BENCH_NEEDS };

/** Installs the programs that an npm script needs and that are still missing. */
export async function setUp(purpose: Purpose): Promise<void> {
  await installSystemPackages(NEEDS[purpose]);
  if (purpose === "start") return;
  await installVirtualenv();
  if (purpose !== "bench") await compilePythonAdapter();
  if (purpose === "quick") return;
  await installKafka();
  await installStormAdapters();
  if (purpose === "test") await installStormServer();
  if (purpose === "bench") await installPeers();
}
