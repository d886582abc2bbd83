import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { packagePath } from "../../base/package-root.ts";
import type { Program, Topology } from "../../model/topology.ts";
import { interpreterFamily, resolveCommand } from "../../subprocess/process/command.ts";
import { resolveLaunch } from "../../subprocess/process/launch.ts";
import { within } from "./project-files.ts";

/**
 * `APP` and `RUNTIME` are folders under the jar's `resources`, which is where Storm starts a child. They hold the
 * user's project and polybolt's own files.
 */
export const APP = "app";
export const RUNTIME = "polybolt";
export const BUILTIN_RUNNER = "dist/storm-builtin.mjs";

/** Patterns of the package's files that each interpreter needs. */
export const ADAPTER_FILES: Readonly<Record<string, readonly string[]>> = {
  python3: ["adapters/python/src/polybolt/*.py"],
  ruby: ["adapters/ruby/lib/**/*.rb"],
  php: ["adapters/php/polybolt.php", "adapters/php/src/**/*.php", "src/subprocess/process/php-ini/*.ini"],
  node: ["dist/{adapter,register,hooks}.js", "dist/{adapter,loader}-*.{js,txt}"],
};

const ROOT = "$polybolt_root";
/**
 * Shell commands that add the adapters to each interpreter's search path, and keep what the worker already has there.
 */
const SEARCH_PATHS = `export PYTHONPATH="\${PYTHONPATH:+$PYTHONPATH:}${ROOT}/${RUNTIME}/adapters/python/src"
export RUBYLIB="\${RUBYLIB:+$RUBYLIB:}${ROOT}/${RUNTIME}/adapters/ruby/lib"
export PHP_INI_SCAN_DIR="$PHP_INI_SCAN_DIR:${ROOT}/${RUNTIME}/src/subprocess/process/php-ini"
export POLYBOLT_PHP_PATH="${ROOT}/${RUNTIME}/adapters/php" include_path="\${include_path:-.}"`;

/**
 * Returns the adapters that a program may load. A wrapper script or an unknown interpreter could start Python, Ruby or
 * PHP, so it gets all three.
 */
export function adaptersFor(program: Program): string[] {
  const family = interpreterFamily(resolveCommand(program).executable);
  return Object.hasOwn(ADAPTER_FILES, family) ? [family] : ["python3", "ruby", "php"];
}

/**
 * Returns a shell script that starts a program on a worker in the same way as the host would. A script is needed
 * because Flux can set neither the working folder nor the search paths.
 */
export function programScript({ dir, secrets }: Topology, program: Program): string {
  const { executable } = resolveCommand(program);
  const moved = (text: string) => withPlaces(text, dir);
  const isPacked = executable.startsWith("/") && within(dir, executable) !== undefined;
  const argv = [executable, ...resolveLaunch(program).argv.slice(1)];
  const { PATH, ...env } = program.env;
  return lines(
    ...secrets.variables.map((name) => `unset ${quoted(name)}`),
    ...Object.entries(env).map(([name, value]) => `export ${moved(`${name}=${value}`)}`),
    ...(PATH === undefined ? [] : [`export PATH=${moved(PATH)}:"$PATH"`]),
    SEARCH_PATHS,
    `mkdir -p ${moved(program.cwd)} && cd ${moved(program.cwd)} || exit`,
    // A jar does not store the permission to execute a file, so the script sets it again.
    ...(isPacked ? [`chmod +x ${moved(executable)}`] : []),
    `exec ${argv.map(moved).join(" ")}`,
  );
}

export function builtinScript(specFile: string): string {
  return lines(`exec node ${join(RUNTIME, BUILTIN_RUNNER)} ${specFile}`);
}

function lines(...commands: string[]): string {
  return `${["polybolt_root=$(pwd -P)", ...commands].join("\n")}\n`;
}

/**
 * Quotes a text as one shell word. Paths into the topology's folder or into polybolt are changed to their places in the
 * jar.
 */
function withPlaces(text: string, dir: string): string {
  const loader = "dist/register.js";
  if (text === pathToFileURL(packagePath(loader)).href) return `"${ROOT}/${RUNTIME}/${loader}"`;
  const folder = new RegExp(`(?<![\\w./-])${dir.replace(/[^\w/]/g, "\\$&")}(?=[/:]|$)`);
  return text.split(folder).map(quoted).join(`"${ROOT}/${APP}"`);
}

function quoted(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
