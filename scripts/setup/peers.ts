import { join } from "node:path";
import { execa } from "execa";
import { packagePath } from "../../src/base/package-root.ts";
import { installSystemPackages, MAVEN } from "./system-packages.ts";
import { installOnce, installVirtualenv } from "./tools.ts";

export const BYTEWAX = packagePath(".tools/bytewax");
export const STORM_SERVER = packagePath(".tools/storm-server");

/** Installs the programs that the benchmark compares polybolt with, and a browser for the dashboard. */
export async function installPeers(): Promise<void> {
  await installSystemPackages({ chromium: ["chromium", "--version"] });
  await installVirtualenv("bytewax-requirements.txt", BYTEWAX);
  await installStormServer();
}

/** Installs Storm's daemons and workers, and a Java compiler for the code that runs on them. */
export async function installStormServer(): Promise<void> {
  await installOnce("storm-server-pom.xml", STORM_SERVER, join(STORM_SERVER, "storm-server.jar"), async (pom) => {
    await installSystemPackages({ ...MAVEN, "default-jdk-headless": ["javac", "-version"] });
    const options = [`-DoutputDirectory=${STORM_SERVER}`, "-Dmdep.stripVersion=true"];
    await execa("mvn", ["--batch-mode", "--quiet", "--file", pom, ...options, "dependency:copy-dependencies"]);
  });
}
