import { type Clock, nextMultiple } from "../../base/clock.ts";
import type { Log } from "../../base/log.ts";
import { StepScheduler } from "../../base/step-scheduler.ts";
import { UserError } from "../../base/user-error.ts";
import type { RunStore } from "../../model/run-store.ts";
import type { Summary } from "../../model/summary.ts";
import type { StartTask } from "../../model/task-start.ts";
import type { Topology } from "../../model/topology.ts";
import { CommitParts } from "../commit/commit-parts.ts";
import { createCommitPath } from "../commit/commit-path.ts";
import { FaultLog } from "../failure/fault-log.ts";
import type { Services } from "../failure/services.ts";
import type { BoltWorker } from "../tasks/bolt-worker.ts";
import type { RunContext } from "../tasks/run-context.ts";
import type { Roots } from "../tracking/roots.ts";
import { Controls } from "./controls.ts";
import { LetterReplay, type Replay } from "./letter-replay.ts";
import { reportResultWarnings } from "./result-warnings.ts";
import { resumeRoots } from "./resumed-roots.ts";
import { SpoutDemand } from "./spout-demand.ts";
import { TaskGraph } from "./task-graph.ts";

/** How often the tasks' deadlines are checked. They are checked more often if a `liveness` or `timeout` is short. */
const WATCH_MS = 250;
/** How long the other tasks get to close once the run has failed. */
const CLOSE_AFTER_FAILURE_MS = 1000;

export interface EngineOptions {
  readonly topology: Topology;
  readonly clock: Clock;
  readonly log: Log;
  readonly startTask: StartTask;
  readonly store: RunStore;
  /** Stop this long after the flow began. */
  readonly forMs?: number | undefined;
  /** Stop when the spouts have had nothing to give for this long. */
  readonly untilIdleMs?: number | undefined;
  /** Leave the spouts out, so that only replayed dead letters flow. */
  readonly withoutSpouts?: boolean | undefined;
  /** A component may stand still in a debugger, so nothing times out. */
  readonly debugging?: boolean | undefined;
  onEnd(summary: Summary): void;
}

/** Runs a topology from start to end. It does no I/O: tasks, storage and time are given to it. */
export class Engine {
  readonly tasks: TaskGraph;
  readonly controls: Controls;
  phase: "starting" | "flowing" | "closing" | "ended" = "starting";
  /** The run was told to stop, so retries no longer wait for a bolt to recover. */
  stopRequested = false;
  private readonly options: EngineOptions;
  private readonly run: RunContext;
  private readonly demand: SpoutDemand;
  private readonly startedAt: number;
  private readonly watchEveryMs: number;
  private status: Summary["status"] = "completed";
  private error: string | undefined;
  private letterReplay: LetterReplay | undefined;
  private areSpoutsStopped = false;
  private hasFallenIdle = false;
  private finishesDespiteStop = false;
  private flowingSince = 0;
  private watchAt = 0;
  private wasWatchSkipped = false;
  private killAt = Infinity;

  constructor(options: EngineOptions) {
    const { topology, clock, log, startTask, store } = options;
    const services: Services = {
      clock,
      log,
      scheduler: new StepScheduler(clock, () => this.step()),
      faults: new FaultLog(log, () => clock.now()),
      fail: (message) => this.fail(message),
    };
    const parts = new CommitParts(topology, services, store, () => this.tasks);
    this.options = options;
    this.run = {
      ...services,
      ...createCommitPath(parts),
      parts,
      startTask,
      isStopping: () => this.stopRequested,
      outputClosed: () => this.cutShort("output-closed"),
    };
    this.tasks = new TaskGraph(this.run, () => this.letterReplay?.hasMore ?? false);
    this.controls = new Controls(this.run, this.tasks);
    this.demand = new SpoutDemand(this.tasks, this.run, this.controls, options.untilIdleMs);
    resumeRoots(this.tasks, this.run);
    const deadlines = [...topology.spouts, ...topology.bolts].flatMap((component) =>
      component.role === "bolt" ? [component.livenessMs, component.timeoutMs] : [component.livenessMs],
    );
    this.watchEveryMs = Math.max(1, Math.min(WATCH_MS, Math.floor(Math.min(...deadlines) / 8)));
    this.startedAt = clock.now();
    if (options.withoutSpouts) for (const spout of this.tasks.spouts) spout.stop();
    services.scheduler.requestStep();
  }

  /** Whether the spouts will give no more, and the bolts are working off what is left. */
  get isDraining(): boolean {
    return this.stopRequested || this.tasks.hasInputEnded;
  }

  /** Stops the spouts, and drains. */
  stop(): void {
    if (this.phase === "starting") this.cutShort("stopped");
    if (this.phase !== "flowing") return;
    // If the input has ended by itself, draining was all that was left to do, so the run still completes.
    if (!this.tasks.hasInputEnded) this.status = "stopped";
    this.stopRequested = true;
    this.stopSpouts();
  }

  /** Ends the run with exit code 1. */
  fail(message: string): void {
    this.cutShort("failed", message);
  }

  /** Ends at once. Whoever started the tasks has to end their processes. */
  abort(): void {
    if (this.phase === "ended") return;
    if (this.status !== "failed") this.status = "aborted";
    this.end();
  }

  /**
   * Starts to replay dead letters. Returns false, and does nothing, if the run is too near its end or is replaying
   * other letters.
   */
  replay(replay: Replay): boolean {
    if (this.letterReplay || this.areSpoutsStopped || this.phase === "closing" || this.phase === "ended") return false;
    this.letterReplay = new LetterReplay(replay, this.tasks, this.run);
    this.run.scheduler.requestStep();
    return true;
  }

  private step(): void {
    const { clock, scheduler, writer } = this.run;
    const now = clock.now();
    const { all } = this.tasks;
    for (const worker of all) worker.supervise(now);
    if (scheduler.reachedOrWake(this.watchAt)) this.watch(now);
    if (this.phase === "starting" && all.every(({ traits, phase }) => traits || phase === "closed")) {
      this.phase = "flowing";
      this.flowingSince = now;
    }
    if (this.phase === "flowing") this.flow(now);
    if (this.phase !== "closing") return;
    if (scheduler.reachedOrWake(this.killAt)) for (const worker of all) worker.kill("did not close in time");
    writer.storeLastLetters();
    if (all.every((worker) => worker.isGone) && !writer.isWriting) this.end();
  }

  private watch(now: number): void {
    const { scheduler } = this.run;
    // If this check is late, the host itself was paused, and the tasks' answers may be waiting unread. One check is
    // then skipped, so that those tasks do not time out.
    this.wasWatchSkipped = !this.wasWatchSkipped && now - this.watchAt > this.watchEveryMs;
    if (!this.wasWatchSkipped && !this.options.debugging) for (const worker of this.tasks.all) worker.watch(now);
    this.watchAt = nextMultiple(now, this.watchEveryMs);
    // `watchAt` may have passed already. `reachedOrWake` then sets no timer, so a step must be requested.
    if (scheduler.reachedOrWake(this.watchAt)) scheduler.requestStep();
  }

  private flow(now: number): void {
    const { tasks, demand } = this;
    const { parts, checkpoints, settling, tieCutter, writer } = this.run;
    parts.retries.step(
      (bolt) => demand.supplyFor(bolt),
      (roots) => this.tryRetry(roots),
    );
    writer.setCompleting(this.isCompleting && tasks.hasInputEnded);
    checkpoints.step(now);
    if (this.phase !== "flowing") return;
    tieCutter.step(now);
    this.controls.step();
    if (!parts.gate.isClosed && !settling.drainsOutside) this.replayLetters();
    // The readers go first, so that the room that they make is used in the same step.
    for (let index = tasks.bolts.length - 1; index >= 0; index--) tasks.bolts[index].step();
    checkpoints.passGate();
    demand.stepSpouts(now);
    this.stopWhenDue();
    if (this.phase !== "flowing") return;
    if (tasks.hasInputEnded) this.windDown();
    else if (demand.isWaitingForBolts) settling.flushHolders("all");
  }

  /**
   * Sends roots again if it can, and returns whether it did. A retry does not wait for room behind the gate, because
   * the gate may be waiting for these very roots.
   */
  private tryRetry(roots: Roots): boolean {
    const { parts, settling, dispatcher } = this.run;
    const { route } = roots.init;
    const isOutput = parts.part.isOutput(route);
    const edges = isOutput ? route.edges : parts.part.divide(route).open;
    if (settling.drainsOutside || (isOutput && parts.gate.isClosed) || edges.some(({ room }) => room === 0))
      return false;
    dispatcher.launch(roots);
    return true;
  }

  private replayLetters(): void {
    try {
      if (this.letterReplay?.step() === false) this.letterReplay = undefined;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.fail(error.message);
    }
  }

  private stopWhenDue(): void {
    const { forMs } = this.options;
    if (this.stopRequested) return;
    this.hasFallenIdle = this.demand.hasFallenIdle(this.flowingSince);
    if (this.hasFallenIdle || (forMs !== undefined && this.run.scheduler.reachedOrWake(this.flowingSince + forMs)))
      this.stop();
  }

  private stopSpouts(): void {
    this.areSpoutsStopped = true;
    for (const spout of this.tasks.spouts) spout.stop();
    this.letterReplay?.stop();
    this.run.scheduler.requestStep();
  }

  /**
   * Takes the next step towards the end of the run, if everything has settled: stop the spouts, run the next `finish`,
   * or close. It is called repeatedly once the input has ended.
   */
  private windDown(): void {
    const { parts, settling, checkpoints, writer, scheduler } = this.run;
    const isOutside = ({ bolt }: BoltWorker) => parts.part.isOutside(bolt.name);
    settling.flushHolders("all");
    if (this.controls.isBusy || !parts.retries.isEmpty || !settling.hasSettledForFinish()) return;
    if (!checkpoints.catchUp() || this.tasks.spouts.some(({ isBusy }) => isBusy) || this.letterReplay) return;
    const finishing = this.nextToFinish();
    if (!this.areSpoutsStopped) this.stopSpouts();
    else if (this.isCompleting && !finishing.some(isOutside) && writer.keepOutsideFinish()) scheduler.requestStep();
    else if (finishing.length > 0 && this.runsFinish()) for (const worker of finishing) worker.finish();
    else if (!this.isCompleting || checkpoints.recordCompletion()) this.close();
  }

  /** The tasks of the next bolt whose `finish` is to run. Those outside go first, since they may hold roots at the gate. */
  private nextToFinish(): BoltWorker[] {
    const { part } = this.run.parts;
    // A replay has only a part of the input, so a bolt that got none of it has nothing to report.
    const isDue = ({ awaitsFinish, bolt }: BoltWorker) =>
      awaitsFinish &&
      (!this.options.withoutSpouts || this.tasks.tasksOf(bolt.name).some(({ hasHadInput }) => hasHadInput));
    const due = this.tasks.bolts.filter(isDue);
    const first = due.find(({ bolt }) => part.isOutside(bolt.name)) ?? due[0];
    return due.filter(({ bolt }) => bolt === first.bolt);
  }

  private get isCompleting(): boolean {
    return this.status === "completed" && !this.options.withoutSpouts;
  }

  /**
   * Whether this run should call the bolts' `finish` hooks. A run that will be resumed leaves them to the next run,
   * unless a bolt holds tuples until its `finish`.
   */
  private runsFinish(): boolean {
    const { parts, settling, faults } = this.run;
    if (this.isCompleting || this.finishesDespiteStop || !parts.store.wouldResume(this.tasks.progress())) return true;
    this.finishesDespiteStop = settling.holders("all").length > 0;
    if (this.finishesDespiteStop && parts.part.hasState) {
      faults.lost(
        "a bolt held tuples for its finish, so state since the last checkpoint could not be saved; define flush",
      );
    }
    return this.finishesDespiteStop;
  }

  private cutShort(status: Summary["status"], error?: string): void {
    if (this.phase === "ended" || this.status === "failed" || this.status === "output-closed") return;
    this.status = status;
    this.error = error;
    this.killAt = this.run.clock.now() + CLOSE_AFTER_FAILURE_MS;
    this.phase = "closing";
    // The caller may be in the middle of a task's event, during which the task must not be called.
    this.run.clock.soon(() => this.close());
  }

  private close(): void {
    if (this.phase === "ended") return;
    this.phase = "closing";
    this.controls.close();
    for (const worker of this.tasks.all) worker.close();
    this.run.scheduler.requestStep();
  }

  private end(): void {
    const { scheduler, faults, clock, parts } = this.run;
    const { status, tasks, error } = this;
    const { withoutSpouts: isReplayOnly = false, store } = this.options;
    this.phase = "ended";
    scheduler.stop();
    this.controls.close();
    reportResultWarnings(this.run, tasks, {
      hasReachedEnd: status === "completed" || this.hasFallenIdle,
      isReplayOnly,
    });
    const losses = faults.close();
    const earlierLetters = this.isCompleting || this.hasFallenIdle ? store.countEarlierLetters() : 0;
    const deadLetters = parts.letters.stored + earlierLetters;
    const isIncomplete = deadLetters > 0 || losses.length > 0 || status === "aborted";
    this.options.onEnd({
      status,
      exit_code: status === "failed" ? 1 : isIncomplete ? 3 : 0,
      seconds: Math.round(clock.now() - this.startedAt) / 1000,
      startup_seconds: Math.round((this.flowingSince || clock.now()) - this.startedAt) / 1000,
      dead_letters: deadLetters,
      unfinished: tasks.all.reduce((sum, worker) => sum + worker.source.open, 0),
      losses,
      resumes: !this.isCompleting && store.resumable,
      ...(error !== undefined && { error }),
      components: Object.fromEntries([...parts.counts].map(([name, counts]) => [name, counts.summary()])),
    });
  }
}
