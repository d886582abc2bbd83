import { delimiter, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { packagePath } from "../../base/package-root.ts";
import { quote } from "../../base/suggest.ts";
import { UserError } from "../../base/user-error.ts";
import type { Program } from "../../model/topology.ts";
import { type Command, interpreterFamily, resolveCommand } from "./command.ts";
import { isExecutable } from "./files.ts";
import { findPackages, type Packages } from "./packages.ts";

export interface Launch {
  readonly argv: string[];
  readonly cwd: string;
  /** All of the child's environment variables, including those that it inherits from the host. */
  readonly env: Record<string, string>;
  /** The absolute path of the executable that is started. */
  readonly interpreter: string;
  /** The virtualenv, Gemfile or Composer autoloader that the interpreter will use. */
  readonly packages: string | undefined;
}

type Environment = Record<string, string>;

const DEBUG_ENVIRONMENT = { POLYBOLT_DEBUG: "1", XDEBUG_MODE: "debug", XDEBUG_SESSION: "polybolt" };

/**
 * Works out how to start a program. The program does not inherit the environment variables in `withheld`. Throws a
 * `UserError` if the script or the interpreter is missing.
 */
export function resolveLaunch(program: Program, withheld: readonly string[] = [], debug = false): Launch {
  const command = resolveCommand(program);
  const packages = findPackages(program, command.script);
  const env: Environment = { ...(debug && DEBUG_ENVIRONMENT), ...environment(program, packages) };
  for (const name of withheld) if (!Object.hasOwn(program.env, name)) delete env[name];
  const interpreter = findInterpreter(command, env, program.cwd);
  const { before = [], after = [], uses } = interpreterSetup(interpreter, command, packages, env);
  const script = command.script === undefined ? [] : [command.script];
  const inspect = debug && interpreterFamily(command.executable) === "node" ? ["--inspect=127.0.0.1"] : [];
  const argv = [
    interpreter,
    ...inspect,
    ...before,
    ...command.options,
    ...after,
    ...script,
    ...command.scriptArguments,
  ];
  return { argv, cwd: program.cwd, env, interpreter, packages: uses };
}

/**
 * Builds the child's environment. The adapters' search paths are set here and not as arguments, so that they also reach
 * an interpreter that is started by a wrapper script.
 */
function environment(program: Program, { virtualenv, gemfile }: Packages): Environment {
  const env = { ...process.env, ...(gemfile && { BUNDLE_GEMFILE: gemfile }), ...program.env } as Environment;
  env.PATH ??= "/usr/local/bin:/usr/bin:/bin";
  if (virtualenv) {
    env.VIRTUAL_ENV = virtualenv;
    env.PATH = searchPath(join(virtualenv, "bin"), env.PATH);
  }
  env.PYTHONPATH = searchPath(env.PYTHONPATH, packagePath("adapters/python/src"));
  env.RUBYLIB = searchPath(env.RUBYLIB, packagePath("adapters/ruby/lib"));

  // In `PHP_INI_SCAN_DIR`, an empty entry stands for PHP's own folder of ini files, so PHP still reads those files.
  env.PHP_INI_SCAN_DIR = [env.PHP_INI_SCAN_DIR ?? "", packagePath("src/subprocess/process/php-ini")].join(delimiter);
  env.POLYBOLT_PHP_PATH = packagePath("adapters/php");
  // If no ini file has set `include_path`, PHP expands ${include_path} from the environment, so the environment needs a
  // default value for it.
  env.include_path ??= ".";
  return env;
}

function searchPath(...entries: (string | undefined)[]): string {
  return entries.filter(Boolean).join(delimiter);
}

function findInterpreter({ executable, script }: Command, env: Environment, cwd: string): string {
  if (executable === "node") return process.execPath;
  const folders = executable.includes("/") ? [cwd] : env.PATH.split(delimiter);
  const found = folders.map((folder) => resolve(cwd, folder, executable)).find(isExecutable);
  if (found) return found;

  const neededBy = script === undefined ? "" : `, which ${script} needs`;
  const advice = /\s/.test(executable)
    ? "no shell is used, so give each argument its own place in the list"
    : "install it and put it on PATH, or name another as in [/path/to/interpreter, script]";
  throw new UserError(`cannot find the program ${quote(executable)}${neededBy}; ${advice}`);
}

/**
 * Returns the extra arguments that a known interpreter gets before and after the user's options, and the location of
 * the packages that it will use.
 */
function interpreterSetup(
  interpreter: string,
  { executable, options, script }: Command,
  { virtualenv, gemfile, autoloader }: Packages,
  env: Environment,
): { before?: string[]; after?: string[]; uses?: string } {
  if (virtualenv && interpreter.startsWith(join(virtualenv, "bin/"))) return { uses: virtualenv };
  switch (interpreterFamily(executable)) {
    case "python3":
      if (virtualenv && !executable.includes("/")) {
        throw new UserError(`the virtualenv ${virtualenv} has no working ${executable}; create it again, or remove it`);
      }
      return {};
    case "ruby":
      return gemfile ? { before: ["-rbundler/setup"], uses: env.BUNDLE_GEMFILE } : {};
    case "php":
      return {
        before: autoloader ? ["-d", `auto_prepend_file="${autoloader.replace(/["\\$]/g, "\\$&")}"`] : [],
        // The user's `-n` or `-d include_path=…` would cancel what the bundled ini file sets, so the path is set again
        // after the user's options.
        after: script && options.length > 0 ? ["-d", `include_path="\${POLYBOLT_PHP_PATH}:\${include_path}"`] : [],
        uses: autoloader,
      };
    case "node":
      return { before: ["--import", pathToFileURL(packagePath("dist/register.js")).href] };
    default:
      return {};
  }
}
