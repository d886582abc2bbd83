import { backoff } from "../../base/backoff.ts";
import { Deque } from "../../base/deque.ts";
import { Histogram } from "../../base/histogram.ts";
import { duration } from "../../base/number-text.ts";
import { CRASHES_IN_A_ROW } from "../../model/limits.ts";
import type {
  Answer,
  Emit,
  Ending,
  Entries,
  IdRanges,
  Rejection,
  Request,
  Task,
  TaskEvents,
  Traits,
} from "../../model/task.ts";
import type { TaskIdentity, TaskStart } from "../../model/task-start.ts";
import type { Component } from "../../model/topology.ts";
import { previewRoute } from "../routing/output-stream.ts";
import type { OutputStreams } from "../routing/output-streams.ts";
import type { Counts } from "../tracking/counts.ts";
import type { RunContext } from "./run-context.ts";
import { StandbyProcess } from "./standby-process.ts";
import { TaskPort } from "./task-port.ts";

/** The wait before a restart, or before a hook that raised runs again, doubles from the first figure to the second. */
export const RESTART_BACKOFF_MS = [50, 1000] as const;
/** If a process dies while idle after running for this long, its earlier crashes no longer count as "in a row". */
const STABLE_AFTER_MS = 10_000;

export const RELOADED = "was reloaded";

export interface WorkerParts extends TaskIdentity {
  readonly run: RunContext;
  /** The name under which its state is stored. */
  readonly slot: string;
  readonly layout: TaskStart["layout"];
  readonly streams: OutputStreams;
  readonly counts: Counts;
  /** The task is being added to a running topology. If it cannot start, `startError` says why and the run goes on. */
  readonly isOptional: boolean;
}

/** A request that the task has not answered yet. */
export interface Unanswered {
  readonly request: Request;
  readonly sentAt: number;
}

/** Stands for one task across all its processes. It starts the task, checks that it is alive, and restarts it when it dies. */
export abstract class Worker {
  readonly component: Component;
  readonly streams: OutputStreams;
  readonly label: string;
  readonly taskId: number;
  /** Its place among its component's tasks, from 0. */
  readonly index: number;
  readonly latency = new Histogram();
  phase: "down" | "starting" | "ready" | "dying" | "closing" | "closed" = "down";
  /** Undefined until the task has been ready once. */
  traits: Traits | undefined;
  profile: Answer["profile"];
  startError: string | undefined;
  protected readonly parts: WorkerParts;
  protected readonly run: RunContext;
  protected readonly unanswered = new Deque<Unanswered>();
  protected task: Task | undefined;
  /** When the task last sent anything, or was sent a request while it had none. */
  protected heardAt = 0;
  /** A spout has said that it is blocked on its source. */
  protected isWaiting = false;
  /** Whether the task gets no new work, because its process is about to be replaced. */
  protected isSuspended = false;
  private isThrottled = false;
  private port = new TaskPort();
  /** How many replaced processes have not ended yet. */
  private leaving = 0;
  private answeredAt = 0;
  private busyBefore = 0;
  private startedAt = 0;
  private restartAt = 0;
  private restartsInARow = 0;
  private unexplainedCrashes = 0;
  private isRetiring = false;

  constructor(parts: WorkerParts) {
    this.parts = parts;
    this.run = parts.run;
    this.component = parts.component;
    this.streams = parts.streams;
    this.label = parts.label;
    this.taskId = parts.taskId;
    this.index = parts.index;
  }

  get isGone(): boolean {
    return this.phase === "closed" && this.leaving === 0;
  }

  /** About how many more tuples it may emit before its readers' queues are full. */
  get room(): number {
    return this.run.parts.gate.roomFor(this.component.name, this.streams.edges);
  }

  /** For how long in all it has been working on a request. */
  busyMs(now: number): number {
    const oldest = this.unanswered.at(0);
    const isWork = oldest !== undefined && oldest.request.command !== "heartbeat" && !this.isWaiting;
    return this.busyBefore + (isWork ? now - Math.max(oldest.sentAt, this.answeredAt) : 0);
  }

  setSuspended(isSuspended: boolean): void {
    this.isSuspended = isSuspended;
  }

  startStandby(): StandbyProcess {
    return new StandbyProcess(
      (events) => this.startTask(events),
      () => this.run.scheduler.requestStep(),
    );
  }

  replaceWith(standby: StandbyProcess): void {
    if (this.task && this.phase !== "down") this.dismiss(this.task, this.port, this.phase === "ready");
    this.onDeath({ kind: "terminated", description: RELOADED, details: "" });
    this.unanswered.drain();
    this.forgetCrashes();
    this.isWaiting = this.isThrottled = false;
    this.phase = "starting";
    this.task = standby.task;
    this.port = standby.port;
    this.port.connect(this.handlers());
  }

  /** Ends a process whose events are no longer wanted. */
  dismiss(task: Task, port: TaskPort, gently: boolean): void {
    this.leaving++;
    port.disconnect(() => {
      this.leaving--;
      this.run.scheduler.requestStep();
    });
    if (gently) task.close();
    else task.kill("was not needed");
  }

  /** Starts the task when that is due. It also stops reading the task's output while its readers' queues overflow. */
  supervise(now: number): void {
    if (this.phase === "down" && this.run.scheduler.reachedOrWake(this.restartAt)) this.start(now);
    if (this.phase !== "ready" || this.isOverflowing === this.isThrottled) return;
    this.isThrottled = !this.isThrottled;
    this.task?.throttle(this.isThrottled);
    this.restartClocks(now);
  }

  /**
   * Kills the task if it has missed its startup or liveness deadline, and otherwise checks its tuples' timeouts.
   * Nothing is checked while the host is throttling the task or postponing its events.
   */
  watch(now: number): void {
    const { capabilities, startupMs, livenessMs } = this.component;
    if (!capabilities.hasProcesses || this.isThrottled || this.port.isBuffering) return;
    if (this.phase === "starting" && now - this.startedAt >= startupMs) {
      this.kill(`was not ready within its startup time of ${duration(startupMs)}; raise "startup" if it needs longer`);
    }
    if (this.phase !== "ready") return;
    const command = this.unanswered.at(0)?.request.command;
    if (command && !this.isWaiting && now - this.heardAt >= livenessMs) {
      this.kill(`hung: it was silent for ${duration(livenessMs)} ${this.hangAdvice(command)}`);
    } else this.watchTuples(now);
  }

  close(): void {
    this.isRetiring = true;
    this.resumeEvents();
    if (this.phase === "down") this.phase = "closed";
    else if (this.phase === "starting") this.kill("was stopped before it was ready");
    else if (this.phase === "ready") {
      this.phase = "closing";
      if (this.isThrottled) this.task?.throttle(false);
      this.task?.close();
    }
  }

  kill(cause: string): void {
    if (this.phase === "down" || this.phase === "dying" || this.phase === "closed") return;
    this.phase = "dying";
    this.task?.kill(cause);
  }

  protected send(request: Request): void {
    const sentAt = this.run.clock.now();
    if (this.unanswered.length === 0) this.heardAt = sentAt;
    this.unanswered.push({ request, sentAt });
    this.task?.send(request);
  }

  protected get isOverflowing(): boolean {
    return this.run.parts.gate.isOverflowingFor(this.component.name, this.streams.edges);
  }

  protected get arePostponedEventsWaiting(): boolean {
    return this.port.isBuffering;
  }

  /**
   * Keeps the task's events, without acting on them, until `resumeEvents`. Returns the task's event methods, so that
   * the caller can add an event to the kept ones.
   */
  protected postponeEvents(): TaskEvents {
    this.port.buffer(
      () => {},
      (emit) => this.previewEmit(emit),
    );
    return this.port.events;
  }

  protected resumeEvents(): void {
    if (!this.port.isBuffering) return;
    this.restartClocks(this.run.clock.now());
    this.port.connect(this.handlers());
  }

  /** The tasks that an emit will go to when it is sent later. */
  protected previewEmit(emit: Emit): readonly number[] {
    const { route, refusal } = this.streams.routeFor(emit);
    return refusal === undefined ? previewRoute(route, emit.rows) : [];
  }

  /** The task has done useful work, so its earlier crashes no longer count. */
  protected forgetCrashes(): void {
    this.restartsInARow = 0;
    this.unexplainedCrashes = 0;
  }

  protected restartClocks(now: number): void {
    this.heardAt = now;
  }

  /**
   * Logs an exception from a hook other than `process`, and records that the result may be incomplete, because the
   * hook's work is not done again.
   */
  protected reportRaisedHook(hook: string, traceback: string): void {
    const { name } = this.component;
    this.run.faults.once("error", name, `raised in ${hook}`, traceback);
    this.run.faults.lost(`${name} raised in ${hook}, so some of its work may be missing`);
  }

  /** Whether a new process would have anything to do. */
  protected abstract get isNeeded(): boolean;
  protected abstract storedState(): Iterable<readonly [string, string]>;
  protected abstract onState(entries: Entries | undefined, more: boolean): void;
  protected abstract onReady(now: number): void;
  protected abstract onEmit(emit: Emit): readonly number[] | undefined;
  protected abstract onAnswer(asked: Unanswered, answer: Answer, tookMs: number): void;
  /**
   * Cleans up after a process that has died, such as by failing its unsettled tuples. Returns true if a single root
   * explains the death.
   */
  protected abstract onDeath(ending: Ending): boolean;
  /** Returns the end of the error message for a task that hung in this command. It follows "it was silent for 30s". */
  protected abstract hangAdvice(command: Request["command"]): string;
  protected onAck(_ids: IdRanges): void {}
  protected onFail(_ids: IdRanges, _error: string | undefined, _rejection: Rejection | undefined): void {}
  protected onProgress(): void {}
  protected watchTuples(_now: number): void {}

  private start(now: number): void {
    if (this.task) this.parts.counts.add("restarts", 1);
    this.phase = "starting";
    this.startedAt = now;
    this.port = new TaskPort();
    this.port.connect(this.handlers());
    this.task = this.startTask(this.port.events);
  }

  private startTask(events: TaskEvents): Task {
    const { component, taskId, label, index, layout } = this.parts;
    const { parts } = this.run;
    const stored = () => this.storedState();
    const usesState = () => parts.part.hasState;
    const rewindsFiles = () => parts.rewindsFiles;
    return this.run.startTask({ component, taskId, label, index, layout, stored, usesState, rewindsFiles }, events);
  }

  private handlers(): TaskEvents {
    const { scheduler, clock } = this.run;
    return {
      ready: (traits) => {
        if (this.phase !== "starting") return;
        this.phase = "ready";
        this.traits = traits;
        this.parts.counts.setWire(traits);
        this.restartClocks(clock.now());
        this.onReady(clock.now());
        scheduler.requestStep();
      },
      emit: (emit) => {
        scheduler.requestStep();
        if (this.isRetiring) return this.dropLateEmit(emit);
        this.parts.counts.add("emitted", emit.rows.count);
        return this.onEmit(emit);
      },
      ack: (ids) => {
        scheduler.requestStep();
        // The emits of a retiring task are dropped, so its acks would claim work that has had no effect.
        if (!this.isRetiring) this.onAck(ids);
      },
      fail: (ids, error, rejection) => {
        scheduler.requestStep();
        if (!this.isRetiring) this.onFail(ids, error, rejection);
      },
      answered: (answer) => {
        scheduler.requestStep();
        this.answered(answer);
      },
      state: (entries, more = false) => {
        scheduler.requestStep();
        if (!this.isRetiring) this.onState(entries, more);
      },
      progress: () => this.onProgress(),
      alive: () => {
        this.heardAt = clock.now();
        if (this.isWaiting) this.answeredAt = this.heardAt;
        this.isWaiting = false;
      },
      waiting: () => {
        scheduler.requestStep();
        this.isWaiting = this.component.role === "spout";
      },
      ended: (ending) => {
        scheduler.requestStep();
        this.ended(ending);
      },
    };
  }

  private answered(answer: Answer): void {
    const now = this.run.clock.now();
    const busyMs = this.busyMs(now);
    const tookMs = busyMs - this.busyBefore;
    const asked = this.unanswered.shift();
    this.busyBefore = busyMs;
    this.answeredAt = now;
    this.isWaiting = false;
    if (answer.profile) this.profile = answer.profile;
    if (asked) this.onAnswer(asked, answer, tookMs);
  }

  private dropLateEmit(emit: Emit): readonly number[] {
    if (this.unanswered.length === 0) {
      const loss = `${this.component.name} emitted a tuple after the run had ended; emit from finish, not close`;
      this.run.faults.lost(loss, emit.rows.count);
    }
    return [];
  }

  private ended(ending: Ending): void {
    const wasClosing = this.phase === "closing";
    const report = [`${this.label} ${ending.description}`, ending.details].filter(Boolean).join("\n");
    this.phase = "closed";
    if (ending.kind === "output-closed") this.run.outputClosed();
    else if (this.parts.isOptional && !this.traits) this.startError = report;
    else if (ending.kind === "fatal") this.run.fail(report);
    else if (this.isRetiring) {
      if (wasClosing && ending.kind === "crashed") {
        this.run.log("error", this.label, `${ending.description} while closing\n${ending.details}`);
        this.run.faults.lost(`${this.component.name} did not close cleanly, so it may have left work undone`);
      }
    } else if (!this.traits && !ending.fromOutside) this.run.fail(`could not start: ${report}`);
    else this.planRestart(ending, report);
  }

  private planRestart(ending: Ending, report: string): void {
    const now = this.run.clock.now();
    if (this.unanswered.length === 0 && now - this.startedAt >= STABLE_AFTER_MS) this.forgetCrashes();
    this.phase = "down";
    const isExplained = this.onDeath(ending);
    this.unanswered.drain();
    this.isWaiting = this.isThrottled = false;
    if (!this.isNeeded) {
      this.phase = "closed";
      this.run.log("warn", this.label, `${ending.description}; it had no more to do\n${ending.details}`);
      return;
    }
    if (!isExplained && ++this.unexplainedCrashes >= CRASHES_IN_A_ROW) {
      this.phase = "closed";
      this.run.fail(`gave up after ${CRASHES_IN_A_ROW} crashes in a row with no work done: ${report}`);
      return;
    }
    this.run.faults.once("error", this.label, `${ending.description}; restarting it`, ending.details);
    this.restartAt = now + backoff(RESTART_BACKOFF_MS, this.restartsInARow++);
  }
}
