import { backoff } from "../../base/backoff.ts";
import { Deque } from "../../base/deque.ts";
import { Histogram } from "../../base/histogram.ts";
import { duration } from "../../base/number-text.ts";
import type { Graph } from "../../model/graph.ts";
import { CRASHES_IN_A_ROW } from "../../model/limits.ts";
import type { ComponentSummary } from "../../model/summary.ts";
import type { Answer, Emit, Ending, Entries, IdRanges, Request, Task, TaskEvents, Traits } from "../../model/task.ts";
import type { TaskIdentity, TaskStart } from "../../model/task-start.ts";
import type { Component } from "../../model/topology.ts";
import type { Recovery } from "../failure/recovery.ts";
import { RESTART_BACKOFF_MS } from "../limits.ts";
import type { Outlets } from "../routing/outlets.ts";
import type { RunContext } from "../run/run-context.ts";
import { eventsTo, Understudy } from "./understudy.ts";

/** A task that dies while idle, after this long, has not crashed "in a row". */
const SETTLED_IN_MS = 10_000;

export const RELOADED = "was reloaded";

export interface WorkerParts extends TaskIdentity {
  readonly run: RunContext;
  /** Where its state is kept. */
  readonly slot: string;
  readonly graph: Graph;
  readonly layout: TaskStart["layout"];
  readonly recovery: Recovery;
  readonly outlets: Outlets;
  readonly counts: ComponentSummary;
}

export interface Owed {
  readonly request: Request;
  readonly sentAt: number;
}

/** One task of a component, across all its processes: starts it, watches its liveness, and restarts it when it dies. */
export abstract class Worker {
  readonly component: Component;
  readonly outlets: Outlets;
  readonly label: string;
  readonly taskId: number;
  phase: "down" | "starting" | "ready" | "dying" | "closing" | "closed" = "down";
  /** Undefined until it has been ready once. */
  traits: Traits | undefined;
  profile: Answer["profile"];
  readonly latency = new Histogram();
  /** It gets no new work, because its process is about to be replaced. */
  suspended = false;
  /** It was added to a running topology, so if it cannot start, `startError` says why and the run goes on. */
  optional = false;
  startError: string | undefined;
  /** Replaced processes that have yet to end. */
  private leaving = 0;
  private port: TaskEvents | undefined;
  private answeredAt = 0;
  private busyBefore = 0;
  protected readonly parts: WorkerParts;
  protected readonly run: RunContext;
  protected readonly owed = new Deque<Owed>();
  /** When the task last spoke, or began to owe an answer. */
  protected heardAt = 0;
  protected waiting = false;
  protected throttled = false;
  protected task: Task | undefined;
  private startedAt = 0;
  private restartAt = 0;
  private setbacks = 0;
  private unexplainedCrashes = 0;
  private retiring = false;

  constructor(parts: WorkerParts) {
    this.parts = parts;
    this.run = parts.run;
    this.component = parts.component;
    this.outlets = parts.outlets;
    this.label = parts.label;
    this.taskId = parts.taskId;
  }

  get gone(): boolean {
    return this.phase === "closed" && this.leaving === 0;
  }

  busyMs(now: number): number {
    const oldest = this.owed.at(0);
    const isWork = oldest !== undefined && oldest.request.command !== "heartbeat" && !this.waiting;
    return this.busyBefore + (isWork ? now - Math.max(oldest.sentAt, this.answeredAt) : 0);
  }

  startUnderstudy(): Understudy {
    return new Understudy(
      (events) => this.startTask(events),
      () => this.run.alarm.poke(),
    );
  }

  replaceWith(understudy: Understudy): void {
    if (this.task && this.port && this.phase !== "down") this.dismiss(this.task, this.port, this.phase === "ready");
    this.onDeath({ kind: "terminated", description: RELOADED, details: "" });
    this.owed.drain();
    this.proved();
    this.waiting = this.throttled = false;
    this.phase = "starting";
    this.task = understudy.task;
    this.port = understudy.port;
    understudy.takeOver(this.events());
  }

  /** Ends a process that the task no longer listens to. */
  dismiss(task: Task, port: TaskEvents, gently: boolean): void {
    this.leaving++;
    Object.assign(
      port,
      eventsTo((name) => {
        if (name !== "ended") return;
        this.leaving--;
        this.run.alarm.poke();
      }),
    );
    if (gently) task.close();
    else task.kill("was not needed");
  }

  /** Starts the task if it is due, and holds back its output while its readers are swamped. */
  supervise(now: number): void {
    if (this.phase === "down" && this.run.alarm.reached(this.restartAt)) this.start(now);
    if (this.phase !== "ready" || this.overflowing === this.throttled) return;
    this.throttled = !this.throttled;
    this.task?.throttle(this.throttled);
    this.restartClocks(now);
  }

  /** Checks the deadlines. A built-in is part of the host, and has none. */
  watch(now: number): void {
    const { source, startupMs, livenessMs } = this.parts.component;
    if (source.kind === "builtin" || this.throttled) return;
    if (this.phase === "starting" && now - this.startedAt >= startupMs) {
      this.kill(`was not ready within its startup time of ${duration(startupMs)}; raise "startup" if it needs longer`);
    }
    if (this.phase !== "ready") return;
    const command = this.owed.at(0)?.request.command;
    if (command && !this.waiting && now - this.heardAt >= livenessMs) {
      this.kill(`hung: it was silent for ${duration(livenessMs)} ${this.hangAdvice(command)}`);
    } else this.watchTuples(now);
  }

  close(): void {
    this.retiring = true;
    if (this.phase === "down") this.phase = "closed";
    else if (this.phase === "starting") this.kill("was stopped before it was ready");
    else if (this.phase === "ready") {
      this.phase = "closing";
      if (this.throttled) this.task?.throttle(false);
      this.task?.close();
    }
  }

  kill(cause: string): void {
    if (this.phase === "down" || this.phase === "dying" || this.phase === "closed") return;
    this.phase = "dying";
    this.task?.kill(cause);
  }

  protected send(request: Request): Owed {
    const owed = { request, sentAt: this.run.clock.now() };
    if (this.owed.length === 0) this.heardAt = owed.sentAt;
    this.owed.push(owed);
    this.task?.send(request);
    return owed;
  }

  protected get overflowing(): boolean {
    return this.parts.outlets.overflowing;
  }

  /** The task did useful work, so whatever went wrong before is over. */
  protected proved(): void {
    this.setbacks = 0;
    this.unexplainedCrashes = 0;
  }

  protected restartClocks(now: number): void {
    this.heardAt = now;
  }

  /** A hook other than `process` raised, and what it was doing is not done again. */
  protected hookRaised(hook: string, traceback: string): void {
    const { name } = this.parts.component;
    this.run.report.once("error", name, `raised in ${hook}`, traceback);
    this.run.report.lost(`${name} raised in ${hook}, so some of its work may be missing`);
  }

  /** Whether a new process is worth starting. */
  protected abstract get needed(): boolean;
  protected abstract storedState(): Iterable<readonly [string, string]>;
  protected abstract onState(entries: Entries | undefined, more: boolean): void;
  protected abstract onReady(now: number): void;
  protected abstract onEmit(emit: Emit): readonly number[] | undefined;
  protected abstract onAnswer(owed: Owed, answer: Answer, tookMs: number): void;
  /** Lets go of what the dead process had. Returns true if a single root explains the death. */
  protected abstract onDeath(ending: Ending): boolean;
  /** Reads on from "it was silent for 30s". */
  protected abstract hangAdvice(command: Request["command"]): string;
  protected onAck(_ids: IdRanges): void {}
  protected onFail(_ids: IdRanges, _error: string | undefined): void {}
  protected onProgress(): void {}
  protected watchTuples(_now: number): void {}

  private start(now: number): void {
    if (this.task) this.parts.counts.restarts++;
    this.phase = "starting";
    this.startedAt = now;
    this.port = this.events();
    this.task = this.startTask(this.port);
  }

  private startTask(events: TaskEvents): Task {
    const { component, taskId, label, index, layout } = this.parts;
    return this.run.startTask(
      {
        component,
        taskId,
        label,
        index,
        layout,
        stored: () => this.storedState(),
        usesState: () => this.run.round.active,
      },
      events,
    );
  }

  private events(): TaskEvents {
    const { alarm, clock } = this.run;
    return {
      ready: (traits) => {
        if (this.phase !== "starting") return;
        this.phase = "ready";
        this.traits = traits;
        Object.assign(this.parts.counts, { protocol: traits.protocol, codec: traits.codec });
        this.restartClocks(clock.now());
        this.onReady(clock.now());
        alarm.poke();
      },
      emit: (emit) => {
        alarm.poke();
        if (this.retiring) return this.dropLateEmit(emit);
        this.parts.counts.emitted += emit.rows.count;
        return this.onEmit(emit);
      },
      ack: (ids) => {
        alarm.poke();
        // Its emits are no longer taken, so its acks would claim too much.
        if (!this.retiring) this.onAck(ids);
      },
      fail: (ids, error) => {
        alarm.poke();
        if (!this.retiring) this.onFail(ids, error);
      },
      answered: (answer) => {
        alarm.poke();
        const now = clock.now();
        const busyMs = this.busyMs(now);
        const tookMs = busyMs - this.busyBefore;
        const owed = this.owed.shift();
        this.busyBefore = busyMs;
        this.answeredAt = now;
        this.waiting = false;
        if (answer.profile) this.profile = answer.profile;
        if (owed) this.onAnswer(owed, answer, tookMs);
      },
      state: (entries, more = false) => {
        alarm.poke();
        if (!this.retiring) this.onState(entries, more);
      },
      progress: () => this.onProgress(),
      alive: () => {
        this.heardAt = clock.now();
        if (this.waiting) this.answeredAt = this.heardAt;
        this.waiting = false;
      },
      waiting: () => {
        alarm.poke();
        this.waiting = this.parts.component.role === "spout";
      },
      ended: (ending) => {
        alarm.poke();
        this.ended(ending);
      },
    };
  }

  private dropLateEmit(emit: Emit): readonly number[] {
    if (this.owed.length === 0) {
      const { name } = this.parts.component;
      this.run.report.lost(
        `${name} emitted a tuple after the run had ended; emit from finish, not close`,
        emit.rows.count,
      );
    }
    return [];
  }

  private ended(ending: Ending): void {
    const closing = this.phase === "closing";
    const report = [`${this.label} ${ending.description}`, ending.details].filter(Boolean).join("\n");
    this.phase = "closed";
    if (ending.kind === "output-closed") this.run.outputClosed();
    else if (this.optional && !this.traits) this.startError = report;
    else if (ending.kind === "fatal") this.run.fail(report);
    else if (this.retiring) {
      if (closing && ending.kind === "crashed") {
        this.run.log("error", this.label, `${ending.description} while closing\n${ending.details}`);
        this.run.report.lost(`${this.parts.component.name} did not close cleanly, so it may have left work undone`);
      }
    } else if (!this.traits && !ending.fromOutside) this.run.fail(`could not start: ${report}`);
    else this.planRestart(ending, report);
  }

  private planRestart(ending: Ending, report: string): void {
    const now = this.run.clock.now();
    if (this.owed.length === 0 && now - this.startedAt >= SETTLED_IN_MS) this.proved();
    this.phase = "down";
    const explained = this.onDeath(ending);
    this.owed.drain();
    this.waiting = this.throttled = false;
    if (!this.needed) {
      this.phase = "closed";
      this.run.log("warn", this.label, `${ending.description}; it had no more to do\n${ending.details}`);
      return;
    }
    if (!explained && ++this.unexplainedCrashes >= CRASHES_IN_A_ROW) {
      this.phase = "closed";
      this.run.fail(`gave up after ${CRASHES_IN_A_ROW} crashes in a row with no work done: ${report}`);
      return;
    }
    this.run.report.once("error", this.label, `${ending.description}; restarting it`, ending.details);
    this.restartAt = now + backoff(RESTART_BACKOFF_MS, this.setbacks++);
  }
}
