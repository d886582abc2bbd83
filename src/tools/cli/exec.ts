import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { UserError } from "../../base/user-error.ts";
import { resolveLaunch } from "../../subprocess/process/launch.ts";

/** Runs a command as a topology in this folder would start it, but on our own stdio. Gives its status as a shell does. */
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

  // A terminal sends these to the child too, and a prompt or a debugger lives on after them.
  for (const signal of ["SIGINT", "SIGQUIT"] as const) process.on(signal, () => {});
  for (const signal of ["SIGTERM", "SIGHUP"] as const) process.on(signal, () => child.kill(signal));

  const [code, signal] = await once(child, "exit").catch((error: Error) => {
    throw new UserError(`cannot start ${command[0]}: ${error.message}`);
  });
  return code ?? 128 + constants.signals[signal as NodeJS.Signals];
}
