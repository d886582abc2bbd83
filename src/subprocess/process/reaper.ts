import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";

/** Reads lines of `+ GROUP` and `- GROUP` until the host is gone, however it went. */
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

/** One small process that outlives the host just long enough to kill its children and remove the pid folder. */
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
    this.#tell(`+ ${group}`);
  }

  /** The group is gone, so its id may soon be another program's. */
  remove(group: number): void {
    this.#groups.delete(group);
    this.#tell(`- ${group}`);
  }

  /** Does now what the host's death would do. Resolves when that is done. */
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
    // The host ends its children itself, so it can do without a reaper that has not started or has just died.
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

  #tell(line: string): void {
    if (this.#shell.stdin?.writable) this.#shell.stdin.write(`${line}\n`);
  }
}
