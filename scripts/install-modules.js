// This script installs the dependencies, so it is plain JavaScript and uses none of them.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

const root = new URL("../", import.meta.url);

/** @type {(path: string) => any} */
const readJson = (path) => JSON.parse(readFileSync(new URL(path, root), "utf8"));

const upToDate = Object.entries(readJson("package-lock.json").packages).every(([folder, { version, optional }]) => {
  const manifest = `${folder || "."}/package.json`;
  return existsSync(new URL(manifest, root)) ? readJson(manifest).version === version : optional;
});

if (!upToDate) {
  console.error("Installing node modules");
  const flags = ["--no-save", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"];
  // The npm command that runs this script passes its own settings down. For example, `npm link` passes `--global`.
  // These flags undo such settings.
  const overrides = ["--global=false", "--location=project", "--dry-run=false"];
  const { status } = spawnSync("npm", ["install", ...flags, ...overrides], { cwd: root, stdio: ["ignore", 2, 2] });
  process.exitCode = status ?? 1;
}
