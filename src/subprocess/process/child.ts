import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import type { Cancel } from "../wire/driver.ts";
import type { WireObserver } from "../wire/observer.ts";
import type { Reaper } from "./reaper.ts";

/** How long a child has to exit after SIGTERM, before the host sends SIGKILL. */
const KILL_GRACE_MS = 1000;
/**
 * How long the host keeps reading a dead child's pipes. They can stay open if the child started a process that left its
 * process group.
 */
const DRAIN_MS = 100;

export interface Command {
  readonly argv: readonly string[];
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  /** If true, the child gets the host's stdin and stderr as its file descriptors 3 and 4, for use by a debugger. */
  readonly withTerminal?: boolean | undefined;
}

export type Exit =
  { readonly code: number | null; readonly signal: NodeJS.Signals | null } | { readonly spawnError: string };

export interface ChildEvents {
  stdout(chunk: Buffer): void;
  stderr(chunk: Buffer): void;
  stdoutClosed(): void;
  /**
   * Called when the process and its process group have ended, and all their output has been passed on. No event follows
   * it.
   */
  gone(exit: Exit): void;
}

/**
 * A child process with its stdin, stdout and stderr. It runs in a session and process group of its own, so that the
 * host can signal it together with all processes that it starts.
 */
export class Child {
  readonly #events: ChildEvents;
  readonly #reaper: Reaper;
  readonly #observer: WireObserver | undefined;
  readonly #timers = new Set<Cancel>();
  /** The running process. It is undefined if the process could not be started or has exited. */
  #running: { readonly pid: number; readonly stdin: Writable; readonly stdout: Readable } | undefined;
  #pendingWrites: Buffer[] = [];
  #throttled = false;

  constructor(command: Command, reaper: Reaper, observer: WireObserver | undefined, events: ChildEvents) {
    this.#events = events;
    this.#reaper = reaper;
    this.#observer = observer;
    const { argv, cwd, env } = command;
    const terminal = command.withTerminal ? [0, 2] : [];
    let subprocess: ChildProcessWithoutNullStreams;
    const notStarted = ({ message }: Error) => setImmediate(() => this.#finish({ spawnError: message }));
    try {
      const stdio = ["pipe", "pipe", "pipe", ...terminal] as ["pipe", "pipe", "pipe"];
      subprocess = spawn(argv[0], argv.slice(1), { cwd, env, stdio, detached: true });
    } catch (error) {
      notStarted(error as Error);
      return;
    }
    const { pid, stdin, stdout, stderr } = subprocess;
    if (pid === undefined) {
      subprocess.once("error", notStarted);
      return;
    }
    // Pipe errors are ignored. They mean that the child is ending, and the `exit` event reports that.
    for (const pipe of [stdin, stdout, stderr]) pipe.on("error", () => {});
    reaper.add(pid);
    this.#running = { pid, stdin, stdout };
    stdout.on("data", (chunk: Buffer) => {
      observer?.fromChild(chunk);
      events.stdout(chunk);
    });
    stdout.once("end", () => this.#running && events.stdoutClosed());
    stderr.on("data", (chunk: Buffer) => events.stderr(chunk));
    subprocess.once("exit", (code, signal) => this.#exited(pid, [stdout, stderr], { code, signal }));
  }

  get pid(): number | undefined {
    return this.#running?.pid;
  }

  get isRunning(): boolean {
    return this.#running !== undefined;
  }

  /**
   * Queues bytes for the child's stdin. All bytes that are queued in one turn of the event loop are written together.
   */
  write(pieces: readonly Buffer[]): void {
    if (this.#pendingWrites.length === 0) setImmediate(() => this.#flush());
    for (const piece of pieces) this.#pendingWrites.push(piece);
  }

  endInput(): void {
    this.#flush();
    this.#running?.stdin.end();
  }

  throttle(on: boolean): void {
    if (!this.#running) return;
    this.#throttled = on;
    if (on) this.#running.stdout.pause();
    else this.#running.stdout.resume();
  }

  signalLeader(signal: NodeJS.Signals): void {
    if (this.#running) sendSignal(this.#running.pid, signal);
  }

  signalGroup(signal: NodeJS.Signals): void {
    if (this.#running) sendSignal(-this.#running.pid, signal);
  }

  terminate(): void {
    this.throttle(false);
    this.signalGroup("SIGTERM");
    this.after(KILL_GRACE_MS, () => this.signalGroup("SIGKILL"));
  }

  /**
   * Runs `action` after `ms` milliseconds, once the host has read all that the child wrote until then. The action does
   * not run if the `gone` event comes first.
   */
  after(ms: number, action: () => void): Cancel {
    let immediate: NodeJS.Immediate | undefined;
    let timer: NodeJS.Timeout | undefined;
    const cancel = (): void => {
      clearTimeout(timer);
      clearImmediate(immediate);
      this.#timers.delete(cancel);
    };
    // Node runs timers before it reads from pipes, and immediates after. Waiting for an immediate therefore lets the
    // child's output be read first.
    const afterPoll = (): void => {
      immediate = setImmediate(() => {
        if (this.#throttled && ms > 0) {
          timer?.refresh();
        } else {
          cancel();
          action();
        }
      });
    };
    if (ms > 0) timer = setTimeout(afterPoll, ms);
    else afterPoll();
    this.#timers.add(cancel);
    return cancel;
  }

  #flush(): void {
    const pieces = this.#pendingWrites;
    this.#pendingWrites = [];
    if (pieces.length === 0 || !this.#running?.stdin.writable) return;
    const bytes = Buffer.concat(pieces);
    this.#observer?.toChild(bytes);
    this.#running.stdin.write(bytes);
  }

  #exited(pid: number, outputs: readonly Readable[], exit: Exit): void {
    this.signalGroup("SIGKILL");
    this.throttle(false);
    this.#running = undefined;
    this.#reaper.remove(pid);
    let drained = false;
    const finishIfDrained = (): void => {
      // A pipe's `closed` property is true before its `close` event fires, so more than one call may find both pipes
      // closed.
      if (drained || !outputs.every((output) => output.closed)) return;
      drained = true;
      this.after(0, () => this.#finish(exit));
    };
    for (const output of outputs) output.once("close", finishIfDrained);
    finishIfDrained();
    this.after(DRAIN_MS, () => {
      for (const output of outputs) output.destroy();
    });
  }

  #finish(exit: Exit): void {
    for (const cancel of this.#timers) cancel();
    this.#events.gone(exit);
  }
}

export function sendSignal(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // The process or group has ended already, so there is nothing to do.
  }
}
