import { rm } from "node:fs";
import { join } from "node:path";
import type { Log } from "../../base/log.ts";
import { UserError } from "../../base/user-error.ts";
import type { Request, Task, TaskEvents } from "../../model/task.ts";
import type { Program } from "../../model/topology.ts";
import { Connection, type WireEvents } from "../wire/connection.ts";
import type { Pipe } from "../wire/driver.ts";
import { ProtocolFault } from "../wire/fault.ts";
import { createHandshake, type Identity } from "../wire/handshake.ts";
import type { WireObserver } from "../wire/observer.ts";
import { Child, type Exit } from "./child.ts";
import { interpreterFamily } from "./command.ts";
import { describeEnding } from "./ending.ts";
import { resolveLaunch } from "./launch.ts";
import { LineSplitter, StartupLines, Tail } from "./output-log.ts";
import type { Reaper } from "./reaper.ts";

/** How long a classic child has to exit after the host has closed its stdin. */
const CLASSIC_CLOSE_MS = 1000;
/**
 * How long the host waits before it kills a child that has closed its stdout. A dying child closes stdout just before
 * it exits, and its exit status explains more than the closed pipe does.
 */
const CLOSED_STDOUT_MS = 500;
/** How long the output of a child that has not answered the handshake is delayed, in case the child is about to die. */
const STARTUP_LINE_DELAY_MS = 500;
/** Matches the first stderr line of the error that another project's adapter prints when its stdin is closed. */
const END_OF_INPUT_ERROR = /Traceback|EOF|end of (file|input)|Error|Exception|panic/;

export interface ProgramTaskOptions extends Identity {
  /** The task's name in the log, such as `count[3]`. */
  readonly label: string;
  readonly reaper: Reaper;
  readonly log: Log;
  readonly observer?: WireObserver;
  readonly onMetric?: Pipe["metric"];
  /** If true, the child runs with a debugger and can use the terminal. It may then pause for any length of time. */
  readonly debug?: boolean;
}

/**
 * Starts one task of a component that is a program. If the program cannot be started, this function does not throw. The
 * failure is reported by an `ended` event.
 */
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
  readonly #startupLines = new StartupLines((line) => this.#options.log("info", this.#options.label, line));
  readonly #stray = new LineSplitter((line) => this.#logLine(line));
  readonly #stderr = new LineSplitter((line) => this.#logStderr(line));
  #argv: readonly string[];
  /** The child process. It is undefined if the program could not be started. */
  #child: Child | undefined;
  #connection: Connection | undefined;
  #killedFor: ProtocolFault | string | undefined;
  #closing = false;
  #hidesStderr = false;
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
    if (this.#isActive) this.#connection?.send(request);
  }

  throttle(on: boolean): void {
    if (this.#isActive && !this.#closing) this.#child?.throttle(on);
  }

  interrupt(): void {
    this.#interrupted = true;
    this.#child?.signalLeader("SIGTERM");
  }

  kill(cause: string): void {
    if (this.#markKilled(cause) && this.#child?.isRunning) this.#child.terminate();
  }

  close(): void {
    const child = this.#child;
    const connection = this.#connection;
    // A child that has died already is not marked as closing, because its crash would then be reported as a normal end.
    if (!child?.isRunning || !connection || !this.#isActive || this.#closing) return;
    this.#closing = true;
    child.throttle(false);
    child.endInput();
    if (connection.protocol === "batch") {
      const { livenessMs } = this.#options.component;
      const cause = `was still running ${livenessMs / 1000}s after it was told to close; raise \`liveness:\` if its close hook needs longer`;
      if (!this.#options.debug) child.after(livenessMs, () => this.kill(cause));
    } else {
      connection.reports.ignoreFurtherErrors();
      child.after(CLASSIC_CLOSE_MS, () => child.terminate());
    }
  }

  get #isActive(): boolean {
    return this.#killedFor === undefined && !this.#ended;
  }

  #start(): void {
    const { label, reaper, observer, debug } = this.#options;
    const { argv, cwd, env } = resolveLaunch(this.#program, this.#options.topology.secrets.variables, debug);
    this.#argv = argv;
    const handshake = createHandshake(this.#options, this.#program);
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
    this.#connection = new Connection(this.#options.component, handshake, this.#pipe(child), this.#wireEvents());
  }

  #pipe(child: Child): Pipe {
    return {
      interpreter: interpreterFamily(this.#argv[0]),
      write: (pieces) => child.write(pieces),
      log: (level, message) => this.#options.log(level, this.#options.label, message),
      metric: this.#options.onMetric,
      strayOutput: (bytes) => (bytes.length > 0 ? this.#stray.push(bytes) : this.#stray.endLine()),
      // A child under a debugger may pause for any length of time, so it is not killed for being silent.
      kill: (cause) => this.#options.debug || this.kill(cause),
      after: (ms, action) => child.after(ms, () => this.#isActive && action()),
    };
  }

  /**
   * Returns events that reach the engine only while the task is active. The engine may kill the task while it handles
   * an event, and after that it must get no event but `ended`.
   */
  #wireEvents(): WireEvents {
    const events = this.#events;
    return {
      ready: (traits) => this.#isActive && events.ready(traits),
      emit: (emit) => (this.#isActive ? events.emit(emit) : undefined),
      ack: (ids) => this.#isActive && events.ack(ids),
      fail: (ids, error, rejection) => this.#isActive && events.fail(ids, error, rejection),
      answered: (answer) => {
        this.#interrupted = false;
        if (this.#isActive) events.answered(answer);
      },
      state: (entries, more) => this.#isActive && events.state(entries, more),
      alive: () => this.#isActive && events.alive(),
      progress: () => this.#isActive && events.progress(),
      waiting: () => this.#isActive && events.waiting(),
    };
  }

  #read(chunk: Buffer): void {
    try {
      if (this.#isActive) this.#connection?.push(chunk);
      if (this.#connection?.protocol) this.#startupLines.release();
    } catch (error) {
      // A `UserError` here comes from reading the stored state, which happens when the child answers the handshake.
      const fault =
        error instanceof UserError
          ? new ProtocolFault(`could not be restored: ${error.message}`, { fatal: true })
          : error;
      if (!(fault instanceof ProtocolFault)) throw fault;
      if (this.#ignoresErrors) this.#connection?.stop();
      else this.#markKilled(fault);
      // The child gets SIGKILL at once, without a SIGTERM first. A batch child ignores SIGTERM, and a child that has
      // broken the protocol can send nothing more that could be trusted.
      this.#child?.signalGroup("SIGKILL");
    }
  }

  /**
   * Records why the task is being killed, and stops reading its messages. Returns false if the task was killed already
   * or has ended.
   */
  #markKilled(cause: ProtocolFault | string): boolean {
    if (!this.#isActive) return false;
    this.#killedFor = cause;
    this.#connection?.stop();
    return true;
  }

  get #ignoresErrors(): boolean {
    return this.#connection?.reports.ignoresErrors ?? false;
  }

  #logStderr(line: string): void {
    this.#hidesStderr ||= this.#ignoresErrors && END_OF_INPUT_ERROR.test(line);
    if (!this.#hidesStderr) this.#logLine(line);
  }

  #logLine(line: string): void {
    this.#tail.add(line);
    const starting = this.#connection?.protocol === undefined;
    if (starting && this.#startupLines.isEmpty) {
      this.#child?.after(STARTUP_LINE_DELAY_MS, () => this.#ended || this.#startupLines.release());
    }
    this.#startupLines.add(line);
    if (!starting) this.#startupLines.release();
  }

  #end(exit: Exit): void {
    const connection = this.#connection;
    const leftover = this.#killedFor instanceof ProtocolFault ? undefined : connection?.leftover;
    if (leftover && (!leftover.isHalfFrame || this.#ignoresErrors)) this.#stray.push(leftover.bytes);
    this.#stray.endLine();
    this.#stderr.endLine();
    if (this.#killedFor !== undefined) this.#startupLines.release();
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
