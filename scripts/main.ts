import { spawn } from "node:child_process";
import { once } from "node:events";
import { packagePath } from "../src/base/package-root.ts";
import { build, buildTypes } from "./build.ts";
import type { Purpose } from "./setup/set-up.ts";

/** The scripts in package.json run these commands after the dependencies are installed. Each returns its exit code. */
const COMMANDS: Record<string, (args: string[]) => Promise<number>> = {
  async build() {
    await build();
    await buildTypes();
    return 0;
  },
  async start(args) {
    await prepare("start");
    return node("dist/cli.js", "run", "examples/word-count/topology.yaml", ...args);
  },
  async bench(args) {
    await prepare("bench");
    return node("--import", "tsx", "bench/main.ts", ...args);
  },
  async test(words) {
    const isQuick = words[0] === "quick";
    await prepare(isQuick ? "quick" : "test");
    const { runSuite } = await import("./suite/run.ts");
    if (isQuick) return runSuite((await import("./suite/quick.ts")).quickSteps(), words.slice(1), console.log);
    return runSuite((await import("./suite/steps.ts")).allSteps(), words, console.log);
  },
};

async function prepare(purpose: Purpose): Promise<void> {
  const { setUp } = await import("./setup/set-up.ts");
  await setUp(purpose);
  await build();
}

async function node(...args: string[]): Promise<number> {
  const child = spawn(process.execPath, args, { cwd: packagePath(), stdio: "inherit" });
  // This process ignores Ctrl-C. The terminal sends it to the child as well, and the child drains before it exits.
  process.on("SIGINT", () => {});
  process.on("SIGTERM", () => child.kill("SIGTERM"));
  const [code] = await once(child, "exit");
  return code ?? 1;
}

try {
  const [command, ...args] = process.argv.slice(2);
  process.exitCode = await COMMANDS[command](args);
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 1;
}
