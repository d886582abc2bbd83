import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";

/**
 * The reaper's shell script. It reads lines of `+ GROUP` and `- GROUP`, which add and remove a process group. Its input
 * closes when the host ends for any reason, and it then kills the remaining groups.
 */
const SCRIPT = `
trap '' TERM INT HUP
groups=' '
while read -r change group; do
  case "$change:$groups" in
    +:*) groups="$groups$group " ;;
    -:*" $group "*) groups="\${groups%% $group *} \${groups#* $group }" ;;
  esac
done
for group in $groups; do kill -s KILL -- "-$group"; done
[ -z "$1" ] || rm -rf -- "$1"
`;

/**
 * A small process that cleans up after the host has ended, even if the host was killed. It kills the host's children,
 * removes the pid folder, and exits.
 */
export class Reaper {
  readonly #pidDir: string;
  readonly #groups = new Set<number>();
  #shell: ChildProcess;
  #stopped = false;

  constructor(pidDir = "") {
    this.#pidDir = pidDir;
    this.#shell = this.#start();
  }

  get pid(): number | undefined {
    return this.#shell.pid;
  }

  add(group: number): void {
    this.#groups.add(group);
    this.#send(`+ ${group}`);
  }

  /**
   * Forgets a process group that has ended. The system may give its id to another program, which must not be killed.
   */
  remove(group: number): void {
    this.#groups.delete(group);
    this.#send(`- ${group}`);
  }

  /** Makes the reaper clean up now, as it would after the host's death. Resolves when the reaper has exited. */
  async stop(): Promise<void> {
    this.#stopped = true;
    const shell = this.#shell;
    if (shell.exitCode !== null || shell.signalCode !== null || shell.pid === undefined) return;
    shell.ref();
    shell.stdin?.end();
    await once(shell, "exit");
  }

  #start(): ChildProcess {
    const args = ["-c", SCRIPT, "polybolt-reaper", this.#pidDir];
    const shell = spawn("/bin/sh", args, { detached: true, stdio: ["pipe", "ignore", "ignore"] });
    // Errors are ignored. The host normally ends its children itself, so it can continue if the reaper did not start or
    // has just died.
    for (const part of [shell, shell.stdin]) part?.on("error", () => {});
    if (shell.pid === undefined) return shell;
    shell.unref();
    (shell.stdin as Socket).unref();
    shell.once("exit", (_code, signal) => {
      if (this.#stopped || !signal) return;
      this.#shell = this.#start();
      for (const group of this.#groups) this.add(group);
    });
    return shell;
  }

  #send(line: string): void {
    if (this.#shell.stdin?.writable) this.#shell.stdin.write(`${line}\n`);
  }
}
