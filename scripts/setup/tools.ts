import { copyFileSync, cpSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { execa } from "execa";
import { packagePath } from "../../src/base/package-root.ts";
import { installSystemPackages, MAVEN } from "./system-packages.ts";

export const VIRTUALENV = packagePath(".tools/venv");
export const KAFKA = packagePath(".tools/kafka");
const STORM = packagePath(".tools/storm");

export async function installVirtualenv(recipe = "requirements.txt", folder = VIRTUALENV): Promise<void> {
  const python = join(folder, "bin/python3");
  await installOnce(recipe, folder, python, async (requirements) => {
    if (!existsSync(python) || !existsSync(join(folder, "bin/pip"))) {
      await execa("python3", ["-m", "venv", "--clear", folder]);
    }
    await execa(python, ["-m", "pip", "install", "--quiet", "--requirement", requirements]);
  });
}

/**
 * Compiles the Python adapter to bytecode. The tests start Python thousands of times, and it may not be allowed to
 * write bytecode itself. Compiling the adapter would then take half of each start.
 */
export async function compilePythonAdapter(): Promise<void> {
  await execa(join(VIRTUALENV, "bin/python3"), ["-m", "compileall", "-q", packagePath("adapters/python/src")]);
}

/** Installs Storm's own adapters: storm.py, storm.rb and storm.js. */
export async function installStormAdapters(): Promise<void> {
  await installOnce("pom.xml", STORM, join(STORM, "storm.js"), async (pom) => {
    await installSystemPackages(MAVEN);
    const work = packagePath(".tools/maven");
    await execa("mvn", ["--batch-mode", "--quiet", "--file", pom, `-Dwork=${work}`, "dependency:unpack"]);
    cpSync(join(work, "resources"), STORM, { recursive: true });
    writeFileSync(join(STORM, "package.json"), '{ "type": "commonjs" }\n');
  });
}

/** Installs a Kafka broker's jars. Java is installed as a dependency of Maven. */
export async function installKafka(): Promise<void> {
  const libs = join(KAFKA, "libs");
  await installSystemPackages(MAVEN);
  await installOnce("kafka-pom.xml", KAFKA, libs, async (pom) => {
    rmSync(libs, { recursive: true, force: true });
    await execa("mvn", ["--batch-mode", "--quiet", "--file", pom, `-Dwork=${libs}`, "dependency:copy-dependencies"]);
  });
}

/**
 * Runs `install` unless the folder is up to date. The recipe, such as a pom.xml, is copied into the folder after a
 * successful install. So the install runs again if the recipe has changed or the last install failed.
 */
export async function installOnce(
  recipeName: string,
  folder: string,
  product: string,
  install: (recipe: string) => Promise<void>,
): Promise<void> {
  const recipe = packagePath("scripts/setup", recipeName);
  const copy = join(folder, recipeName);
  if (existsSync(product) && existsSync(copy) && readFileSync(copy).equals(readFileSync(recipe))) return;
  console.error(`Installing .tools/${basename(folder)}`);
  await install(recipe);
  copyFileSync(recipe, copy);
}
