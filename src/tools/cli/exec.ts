import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { UserError } from "../../base/user-error.ts";
import { resolveLaunch } from "../../subprocess/process/launch.ts";

/**
 * Runs a command with the environment that a component in this folder would get, but with this process's standard
 * streams. Returns its exit code, or 128 plus the number of the signal that ended it, as a shell does.
 */
export async function exec(command: string[]): Promise<number> {
  const { argv, cwd, env } = resolveLaunch({
    kind: "program",
    run: command,
    cwd: process.cwd(),
    env: {},
    serializer: "json",
    protocol: "batch",
    codec: undefined,
  });
  const child = spawn(argv[0], argv.slice(1), { cwd, env, stdio: "inherit" });

  // A terminal sends these signals to the child too. This process ignores them, because a child such as a debugger
  // keeps running after them.
  for (const signal of ["SIGINT", "SIGQUIT"] as const) process.on(signal, () => {});
  for (const signal of ["SIGTERM", "SIGHUP"] as const) process.on(signal, () => child.kill(signal));

  const [code, signal] = await once(child, "exit").catch((error: Error) => {
    throw new UserError(`cannot start ${command[0]}: ${error.message}`);
  });
  return code ?? 128 + constants.signals[signal as NodeJS.Signals];
}
