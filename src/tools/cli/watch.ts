import { existsSync } from "node:fs";
import { UserError } from "../../base/user-error.ts";
import { stdinReader } from "../../host/debugging.ts";
import type { Host } from "../../host/host.ts";
import { type Saves, SaveWatcher } from "../../host/save-watcher.ts";
import type { Topology } from "../../model/topology.ts";
import { onStopSignal } from "./run-ending.ts";
import { type RunFlags, Session } from "./session.ts";

/** Implements `polybolt run --watch`. Returns the exit code of the last run. */
export async function watch(file: string, flags: RunFlags): Promise<number> {
  const session = new Session(file, flags);
  // If the file does not exist, it is loaded here only to throw the usual error. Otherwise, after a mistyped name, the
  // command would wait forever for the file to be saved.
  if (!existsSync(file)) await session.load();
  return session.serving(() => new EditLoop(file, session).run());
}

class EditLoop {
  private readonly file: string;
  private readonly session: Session;
  private readonly watcher: SaveWatcher;
  private topology: Topology | undefined;
  private host: Host | undefined;
  private exitCode = 0;
  private isExiting = false;
  private restarting = false;
  /**
   * The components that were saved and that the current run has not reloaded. The empty name stands for the topology's
   * file.
   */
  private readonly unapplied = new Set<string>();
  private wake: (() => void) | undefined;

  constructor(file: string, session: Session) {
    this.file = file;
    this.session = session;
    this.watcher = new SaveWatcher(file, (saves) => this.saved(saves));
  }

  async run(): Promise<number> {
    const removeSignalListener = onStopSignal(() => {
      this.isExiting = true;
      this.wake?.();
    });
    while (!this.isExiting) {
      await this.runOnce().catch((error) => {
        this.exitCode = this.report(error);
      });
      if (this.isExiting || this.unapplied.size > 0) continue;
      this.session.log("info", "polybolt", "waiting for a save; press Ctrl-C to leave");
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
      this.wake = undefined;
    }
    removeSignalListener();
    this.watcher.close();
    return this.exitCode;
  }

  private async runOnce(): Promise<void> {
    this.unapplied.clear();
    this.restarting = false;
    this.topology = undefined;
    const topology = await this.session.load();
    this.topology = topology;
    this.watcher.follow(topology);
    let host!: Host;
    const { exit_code, status } = await this.session.run(topology, {
      onHost: (started) => {
        this.host = host = started;
        if (this.isExiting || this.unapplied.size > 0) started.stop();
      },
    });
    this.host = undefined;
    this.exitCode = exit_code;
    // Standard input cannot be read a second time, so watching ends after a run that has read all of it.
    const hasReadStdin = stdinReader(topology) !== undefined && status === "completed";
    this.isExiting ||= hasReadStdin || status === "output-closed" || (await host.monitor()).stopAsked;
  }

  private saved({ topology, components }: Saves): void {
    const { host } = this;
    for (const name of topology ? ["", ...components] : components) this.unapplied.add(name);
    // After a failure, any save starts a new run, because the fix may be in a file that is not known to belong to a
    // component.
    if (this.unapplied.size > 0 || this.exitCode !== 0 || !this.topology) this.wake?.();
    if (!host || this.restarting) return;
    const report = (error: unknown) => this.report(error);
    if (topology) this.restart(host).catch(report);
    for (const name of components) this.reload(host, name).catch(report);
  }

  private async restart(host: Host): Promise<void> {
    await this.session.load().catch((error) => {
      this.report(error);
      throw new UserError(`${this.file} keeps running as it was`);
    });
    this.session.log("info", "polybolt", `${this.file} has changed; draining, to start again`);
    this.restarting = true;
    host.stop();
  }

  private async reload(host: Host, name: string): Promise<void> {
    this.unapplied.delete(name);
    try {
      await (await host.monitor()).reload(name);
    } catch (error) {
      this.unapplied.add(name);
      if (this.host !== host) this.wake?.();
      else if (!this.restarting) throw error;
    }
  }

  /** Logs a user's error, and returns its exit code. */
  private report(error: unknown): number {
    if (!(error instanceof UserError)) throw error;
    this.session.log("error", "polybolt", error.message);
    return error.exitCode;
  }
}
