import { rm } from "node:fs";
import { join } from "node:path";
import type { Log } from "../../base/log.ts";
import { UserError } from "../../base/user-error.ts";
import type { Request, Task, TaskEvents } from "../../model/task.ts";
import type { Program } from "../../model/topology.ts";
import { Connection, type WireEvents } from "../wire/connection.ts";
import type { Pipe } from "../wire/driver.ts";
import { ProtocolFault } from "../wire/fault.ts";
import { type Identity, openingFor } from "../wire/handshake.ts";
import type { WireObserver } from "../wire/observer.ts";
import { Child, type Exit } from "./child.ts";
import { interpreterFamily } from "./command.ts";
import { describeEnding } from "./ending.ts";
import { resolveLaunch } from "./launch.ts";
import { EarlyLines, LineSplitter, Tail } from "./output-log.ts";
import type { Reaper } from "./reaper.ts";

/** How long a classic child is given to exit once its input has ended. */
const CLASSIC_CLOSE_MS = 1000;
/** A child that is dying closes its stdout just before it exits, and its exit status says more. */
const CLOSED_STDOUT_MS = 500;
/** How long a child that has not answered the handshake may take to die of what it has just printed. */
const EARLY_LINE_MS = 500;
/** Where a foreign adapter starts to complain, on stderr, that its input has ended. */
const GRUMBLE = /Traceback|EOF|end of (file|input)|Error|Exception|panic/;

export interface ProgramTaskOptions extends Identity {
  /** The task's name in the log, such as `count[3]`. */
  readonly label: string;
  readonly reaper: Reaper;
  readonly log: Log;
  readonly observer?: WireObserver;
  readonly onMetric?: Pipe["metric"];
  /** It gets the terminal and a debugger, and may stand still for any time. */
  readonly debug?: boolean;
}

/** Starts one task of a component that is a program. A failure to start is an `ended` event, never an exception. */
export function startProgramTask(options: ProgramTaskOptions, events: TaskEvents): Task {
  const { source, name } = options.component;
  if (source.kind !== "program") throw new TypeError(`${name} is not a program`);
  return new ProgramTask(options, source, events);
}

class ProgramTask implements Task {
  readonly #options: ProgramTaskOptions;
  readonly #program: Program;
  readonly #events: TaskEvents;
  readonly #tail = new Tail();
  readonly #early = new EarlyLines((line) => this.#options.log("info", this.#options.label, line));
  readonly #stray = new LineSplitter((line) => this.#logLine(line));
  readonly #stderr = new LineSplitter((line) => this.#logStderr(line));
  #argv: readonly string[];
  /** Undefined if the program could not be started. */
  #child: Child | undefined;
  #connection: Connection | undefined;
  #killedFor: ProtocolFault | string | undefined;
  #closing = false;
  #grumbling = false;
  #interrupted = false;
  #ended = false;

  constructor(options: ProgramTaskOptions, program: Program, events: TaskEvents) {
    this.#options = options;
    this.#program = program;
    this.#events = events;
    this.#argv = [program.run].flat();
    try {
      this.#start();
    } catch (error) {
      setImmediate(() => this.#end({ spawnError: (error as Error).message }));
    }
  }

  get pid(): number | undefined {
    return this.#child?.pid;
  }

  send(request: Request): void {
    if (this.#isHeard) this.#connection?.send(request);
  }

  throttle(on: boolean): void {
    if (this.#isHeard && !this.#closing) this.#child?.throttle(on);
  }

  interrupt(): void {
    this.#interrupted = true;
    this.#child?.signalLeader("SIGTERM");
  }

  kill(cause: string): void {
    if (this.#stopHearing(cause) && this.#child?.isRunning) this.#child.terminate();
  }

  close(): void {
    const child = this.#child;
    const connection = this.#connection;
    // A child that is dead already must not pass for one that closed.
    if (!child?.isRunning || !connection || !this.#isHeard || this.#closing) return;
    this.#closing = true;
    child.throttle(false);
    child.endInput();
    if (connection.protocol === "batch") {
      const { livenessMs } = this.#options.component;
      const cause = `was still running ${livenessMs / 1000}s after it was told to close; raise \`liveness:\` if its close hook needs longer`;
      if (!this.#options.debug) child.after(livenessMs, () => this.kill(cause));
    } else {
      connection.reports.expectGrumbling = true;
      child.after(CLASSIC_CLOSE_MS, () => child.terminate());
    }
  }

  get #isHeard(): boolean {
    return this.#killedFor === undefined && !this.#ended;
  }

  #start(): void {
    const { label, reaper, observer, debug } = this.#options;
    const { argv, cwd, env } = resolveLaunch(this.#program, this.#options.topology.secrets.variables, debug);
    this.#argv = argv;
    const opening = openingFor(this.#options, this.#program);
    const command = { argv, cwd, env: { ...env, POLYBOLT_TASK: label }, withTerminal: debug };
    const child = new Child(command, reaper, observer, {
      stdout: (chunk) => this.#read(chunk),
      stderr: (chunk) => this.#stderr.push(chunk),
      stdoutClosed: () =>
        child.after(CLOSED_STDOUT_MS, () => {
          if (child.isRunning && !this.#closing) this.kill("closed its stdout, which carries the protocol");
        }),
      gone: (exit) => this.#end(exit),
    });
    this.#child = child;
    this.#connection = new Connection(this.#options.component, opening, this.#pipe(child), this.#wireEvents());
  }

  #pipe(child: Child): Pipe {
    return {
      interpreter: interpreterFamily(this.#argv[0]),
      write: (pieces) => child.write(pieces),
      log: (level, message) => this.#options.log(level, this.#options.label, message),
      metric: this.#options.onMetric,
      stray: (bytes) => (bytes.length > 0 ? this.#stray.push(bytes) : this.#stray.endLine()),
      // Under a debugger the child may stand still for any time.
      kill: (cause) => this.#options.debug || this.kill(cause),
      after: (ms, action) => child.after(ms, () => this.#isHeard && action()),
    };
  }

  /** The engine may kill the task from inside any event, and must then hear no other. */
  #wireEvents(): WireEvents {
    const events = this.#events;
    return {
      ready: (traits) => this.#isHeard && events.ready(traits),
      emit: (emit) => (this.#isHeard ? events.emit(emit) : undefined),
      ack: (ids) => this.#isHeard && events.ack(ids),
      fail: (ids, error) => this.#isHeard && events.fail(ids, error),
      answered: (answer) => {
        this.#interrupted = false;
        if (this.#isHeard) events.answered(answer);
      },
      state: (entries, more) => this.#isHeard && events.state(entries, more),
      alive: () => this.#isHeard && events.alive(),
      progress: () => this.#isHeard && events.progress(),
      waiting: () => this.#isHeard && events.waiting(),
    };
  }

  #read(chunk: Buffer): void {
    try {
      if (this.#isHeard) this.#connection?.push(chunk);
      if (this.#connection?.protocol) this.#early.release();
    } catch (error) {
      // Reading the stored state may fail too.
      const fault =
        error instanceof UserError
          ? new ProtocolFault(`could not be restored: ${error.message}`, { fatal: true })
          : error;
      if (!(fault instanceof ProtocolFault)) throw fault;
      if (this.#expectsGrumbling) this.#connection?.stop();
      else this.#stopHearing(fault);
      // No grace: a batch child ignores SIGTERM, and nothing that it still sends can be trusted.
      this.#child?.signalGroup("SIGKILL");
    }
  }

  /** Returns false if that has happened already. */
  #stopHearing(cause: ProtocolFault | string): boolean {
    if (!this.#isHeard) return false;
    this.#killedFor = cause;
    this.#connection?.stop();
    return true;
  }

  get #expectsGrumbling(): boolean {
    return this.#connection?.reports.expectGrumbling ?? false;
  }

  #logStderr(line: string): void {
    this.#grumbling ||= this.#expectsGrumbling && GRUMBLE.test(line);
    if (!this.#grumbling) this.#logLine(line);
  }

  #logLine(line: string): void {
    this.#tail.add(line);
    const starting = this.#connection?.protocol === undefined;
    if (starting && this.#early.isEmpty) {
      this.#child?.after(EARLY_LINE_MS, () => this.#ended || this.#early.release());
    }
    this.#early.add(line);
    if (!starting) this.#early.release();
  }

  #end(exit: Exit): void {
    const connection = this.#connection;
    const leftover = this.#killedFor instanceof ProtocolFault ? undefined : connection?.leftover;
    if (leftover && (!leftover.isHalfFrame || this.#expectsGrumbling)) this.#stray.push(leftover.bytes);
    this.#stray.endLine();
    this.#stderr.endLine();
    if (this.#killedFor !== undefined) this.#early.release();
    this.#ended = true;
    const ending = describeEnding({
      argv: this.#argv,
      exit,
      serializer: this.#program.serializer,
      protocol: connection?.protocol,
      killedFor: this.#killedFor,
      closing: this.#closing,
      interrupted: this.#interrupted,
      halfFrame: leftover?.isHalfFrame ? leftover.bytes : undefined,
      lastError: connection?.reports.lastError,
      tail: this.#tail.toString(),
    });
    if (ending.kind === "closed" || connection?.reports.lastError === undefined) connection?.reports.release();
    if (connection?.reportedPid) rm(join(this.#options.pidDir, String(connection.reportedPid)), () => {});
    this.#options.observer?.ended();
    this.#events.ended(ending);
  }
}
