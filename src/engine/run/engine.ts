import { Alarm } from "../../base/alarm.ts";
import { type Clock, nextBeat } from "../../base/clock.ts";
import type { Log } from "../../base/log.ts";
import { MIB } from "../../base/sizes.ts";
import { UserError } from "../../base/user-error.ts";
import type { RunStore } from "../../model/run-store.ts";
import type { Summary } from "../../model/summary.ts";
import type { StartTask } from "../../model/task-start.ts";
import type { Topology } from "../../model/topology.ts";
import { Checkpoints } from "../commit/checkpoints.ts";
import { Round } from "../commit/round.ts";
import { SavedState } from "../commit/saved-state.ts";
import { flushHolders, isSettled, nextToFinish } from "../commit/settling.ts";
import { WarmUp } from "../commit/warm-up.ts";
import type { Health, Supply } from "../failure/health.ts";
import { Recovery } from "../failure/recovery.ts";
import { Report } from "../failure/report.ts";
import { CYCLE_BYTES, WATCH_MS } from "../limits.ts";
import type { Demand } from "../tasks/spout-worker.ts";
import { Roots, Serials } from "../tracking/roots.ts";
import { Tracer } from "../tracking/tracer.ts";
import { Trees } from "../tracking/trees.ts";
import { Controls } from "./controls.ts";
import { Crew } from "./crew.ts";
import { reportDoubts } from "./doubts.ts";
import { LetterFeed, type Replay } from "./letter-feed.ts";
import type { RunContext } from "./run-context.ts";

/** How long the other tasks get to close once the run has failed. */
const CLOSE_AFTER_FAILURE_MS = 1000;
const CONFIRM_IDLE_MS = 10;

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
  readonly crew: Crew;
  readonly controls: Controls;
  private readonly options: EngineOptions;
  private readonly run: RunContext;
  private readonly recovery: Recovery;
  private readonly checkpoints: Checkpoints;
  private readonly warmUp: WarmUp;
  private readonly startedAt: number;
  private readonly watchEveryMs: number;
  phase: "starting" | "flowing" | "closing" | "ended" = "starting";
  private status: Summary["status"] = "completed";
  private error: string | undefined;
  private feed: LetterFeed | undefined;
  private spoutsStopped = false;
  /** Told to stop, so retries no longer wait for a bolt to recover. */
  impatient = false;
  private fellIdle = false;
  private finishBegun = false;
  private flowingSince = 0;
  private watchAt = 0;
  private watchSkipped = false;
  private confirmIdleAt = Infinity;
  private killAt = Infinity;

  constructor(options: EngineOptions) {
    const { topology, clock, log, startTask, store } = options;
    const trees = new Trees();
    this.options = options;
    this.run = {
      clock,
      log,
      startTask,
      alarm: new Alarm(clock, () => this.step()),
      report: new Report(log, () => clock.now()),
      trees,
      serials: new Serials(),
      round: new Round(trees, topology.checkpointMs),
      saved: new SavedState(store),
      tracer: new Tracer(clock),
      taps: new Set(),
      isStopping: () => this.impatient,
      fail: (message) => this.fail(message),
      outputClosed: () => this.cutShort("output-closed"),
    };
    this.recovery = new Recovery(this.run, store);
    this.crew = new Crew(topology, this.run, this.recovery, store.resumed?.progress);
    this.takeUpCarried();
    this.warmUp = new WarmUp(this.run, this.crew);
    const { run, crew, recovery } = this;
    const { checkpointMs: intervalMs, incremental } = topology;
    this.checkpoints = new Checkpoints({ run, crew, recovery, store, intervalMs, incremental });
    this.controls = new Controls(run, crew, this.checkpoints);
    const deadlines = [...topology.spouts, ...topology.bolts].flatMap((component) =>
      component.role === "bolt" ? [component.livenessMs, component.timeoutMs] : [component.livenessMs],
    );
    this.watchEveryMs = Math.max(1, Math.min(WATCH_MS, Math.floor(Math.min(...deadlines) / 8)));
    this.startedAt = clock.now();
    if (options.withoutSpouts) for (const spout of this.crew.spouts) spout.stop();
    this.run.alarm.poke();
  }

  /** Stops the spouts, and drains. */
  stop(): void {
    if (this.phase === "starting") this.cutShort("stopped");
    if (this.phase !== "flowing") return;
    // Once the input has ended by itself, a drain is all that was left to do anyway.
    if (!this.crew.inputEnded) this.status = "stopped";
    this.impatient = true;
    this.stopSpouts();
  }

  /** Ends the run with exit code 1. */
  fail(message: string): void {
    this.cutShort("failed", message);
  }

  /** Ends at once, leaving the tasks to whoever started them. */
  abort(): void {
    if (this.phase === "ended") return;
    if (this.status !== "failed") this.status = "aborted";
    this.end();
  }

  /** Returns false if the run is too far into its ending to take them, or is replaying others. */
  replay(replay: Replay): boolean {
    if (this.feed || this.spoutsStopped || this.phase === "closing" || this.phase === "ended") return false;
    this.feed = new LetterFeed(replay, this.crew, this.recovery, this.run.serials);
    this.run.alarm.poke();
    return true;
  }

  private takeUpCarried(): void {
    const { resumed } = this.options.store;
    if (resumed?.progress.transactional) this.run.round.activate(true);
    for (const parcel of resumed?.carried ?? []) {
      const { rows } = parcel;
      const { refusal, ...path } = this.crew.pathFor(parcel);
      const roots = new Roots({ ...path, rows, serial: this.run.serials.take(rows.count) });
      roots.failures = parcel.attempts;
      if (refusal === undefined) this.recovery.resume(roots);
      else
        this.recovery.refuse(roots, {
          reason: "refused",
          component: parcel.source,
          task: path.outlet.origin.task,
          error: refusal,
        });
    }
  }

  private step(): void {
    const now = this.run.clock.now();
    const { all } = this.crew;
    for (const worker of all) worker.supervise(now);
    if (this.run.alarm.reached(this.watchAt)) this.watch(now);
    if (this.phase === "starting" && all.every(({ traits, phase }) => traits || phase === "closed")) {
      this.phase = "flowing";
      this.flowingSince = now;
    }
    if (this.phase === "flowing") this.flow(now);
    if (this.phase !== "closing") return;
    if (this.run.alarm.reached(this.killAt)) for (const worker of all) worker.kill("did not close in time");
    if (all.every((worker) => worker.gone) && !this.recovery.storing) this.end();
  }

  private watch(now: number): void {
    // After the host itself stood still, the tasks' answers are unread rather than late.
    this.watchSkipped = !this.watchSkipped && now - this.watchAt > this.watchEveryMs;
    if (!this.watchSkipped && !this.options.debugging) for (const worker of this.crew.all) worker.watch(now);
    this.watchAt = nextBeat(now, this.watchEveryMs);
    // That may have come already, in which case no timer is set.
    if (this.run.alarm.reached(this.watchAt)) this.run.alarm.poke();
  }

  private flow(now: number): void {
    const { crew, recovery, checkpoints } = this;
    recovery.step((health) => this.supplyOf(health));
    checkpoints.completing = this.completing && crew.inputEnded;
    if (this.warmUp.over || !this.run.round.active) checkpoints.step(now);
    if (this.phase !== "flowing") return;
    this.controls.step();
    if (!this.run.round.paused) this.feedLetters();
    // Readers first, so that the room that they make is used at once.
    for (let index = crew.bolts.length - 1; index >= 0; index--) {
      if (this.warmUp.over || !crew.bolts[index].inbox.committed) crew.bolts[index].step();
    }
    this.warmUp.step(now);
    const demand = this.demand();
    for (const spout of crew.spouts) spout.step(now, demand);
    this.stopWhenDue();
    if (this.phase !== "flowing") return;
    if (crew.inputEnded) this.windDown();
    else if (crew.spouts.some((spout) => spout.capped)) flushHolders(crew);
  }

  private feedLetters(): void {
    try {
      if (this.feed?.step() === false) this.feed = undefined;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.fail(error.message);
    }
  }

  private demand(): Demand {
    const { cycleEntries } = this.crew;
    const { round } = this.run;
    const swamped = cycleEntries.find(({ inbox }) => inbox.bytes > CYCLE_BYTES);
    if (swamped) {
      this.run.fail(
        `the cycle through ${swamped.bolt.name} makes tuples faster than it finishes them: ${CYCLE_BYTES / MIB} MiB are queued for ${swamped.label}. Make sure that each tuple leaves the cycle.`,
      );
    }
    if (this.controls.paused) return "paused";
    if (
      this.controls.holdingSpouts ||
      round.paused ||
      round.full ||
      round.stateLost ||
      cycleEntries.some(({ inbox }) => inbox.room === 0)
    )
      return "none";
    return this.recovery.healths.some((health) => health.downSince !== undefined) ? "trickle" : "full";
  }

  private supplyOf(health: Health): Supply {
    const { crew } = this;
    if (this.impatient) return "stopped";
    if (crew.atOrAbove(health.bolt, (worker) => worker.fed)) return "live";
    const spouts = crew.spoutsFeeding(health.bolt);
    if (spouts.every((spout) => spout.exhausted)) return "exhausted";
    return spouts.every((spout) => spout.exhausted || spout.capped) ? "capped" : "live";
  }

  private stopWhenDue(): void {
    const { forMs, untilIdleMs } = this.options;
    const { alarm } = this.run;
    if (this.impatient) return;
    if (forMs !== undefined && alarm.reached(this.flowingSince + forMs)) this.stop();
    if (untilIdleMs === undefined) return;
    const idleUntil = untilIdleMs + Math.max(this.flowingSince, ...this.crew.spouts.map((spout) => spout.idleSince));
    const seemsIdle =
      alarm.reached(idleUntil) &&
      this.crew.spouts.every((spout) => spout.hadNothingAt(idleUntil) && spout.sourceWasQuietFor(untilIdleMs));
    // If the host itself stood still, a spout's emits may be waiting in its pipe. A second look comes after they are read.
    this.confirmIdleAt = seemsIdle ? Math.min(this.confirmIdleAt, this.run.clock.now() + CONFIRM_IDLE_MS) : Infinity;
    this.fellIdle = alarm.reached(this.confirmIdleAt);
    if (this.fellIdle) this.stop();
  }

  private stopSpouts(): void {
    this.spoutsStopped = true;
    for (const spout of this.crew.spouts) spout.stop();
    this.feed?.stop();
    this.run.alarm.poke();
  }

  /** The input has ended: settle, then take the next step towards the end. */
  private windDown(): void {
    flushHolders(this.crew);
    if (this.controls.busy || this.recovery.busy || !isSettled(this.crew) || !this.checkpoints.catchUp() || this.feed)
      return;
    // A replay has only a part of the input, so a bolt that got none of it has nothing to report.
    const finishing = nextToFinish(this.crew, this.options.withoutSpouts === true);
    if (!this.spoutsStopped) this.stopSpouts();
    else if (finishing.length > 0 && this.runsFinish()) for (const worker of finishing) worker.finish();
    else if (!this.completing || this.checkpoints.recordCompletion()) this.close();
  }

  private get completing(): boolean {
    return this.status === "completed" && !this.options.withoutSpouts;
  }

  /** A run that will resume leaves `finish` to the next, unless a bolt holds tuples for it, which no checkpoint can keep. */
  private runsFinish(): boolean {
    const { store } = this.options;
    if (this.completing || this.finishBegun || !store.wouldResume(this.checkpoints.progress)) return true;
    this.finishBegun = this.crew.bolts.some((worker) => worker.holding && worker.expectedToAck);
    if (this.finishBegun && this.run.round.active) {
      this.run.report.lost(
        "a bolt held tuples for its finish, so state since the last checkpoint could not be saved; define flush",
      );
    }
    return this.finishBegun;
  }

  private cutShort(status: Summary["status"], error?: string): void {
    if (this.phase === "ended" || this.status === "failed" || this.status === "output-closed") return;
    this.status = status;
    this.error = error;
    this.killAt = this.run.clock.now() + CLOSE_AFTER_FAILURE_MS;
    this.phase = "closing";
    // The caller may be in the middle of a task's event.
    this.run.clock.soon(() => this.close());
  }

  private close(): void {
    if (this.phase === "ended") return;
    this.phase = "closing";
    this.controls.close();
    for (const worker of this.crew.all) worker.close();
    this.run.alarm.poke();
  }

  private end(): void {
    const { alarm, report, clock } = this.run;
    const { status, crew, error } = this;
    this.phase = "ended";
    alarm.stop();
    this.controls.close();
    const { withoutSpouts: replayOnly = false, store } = this.options;
    reportDoubts(this.run, crew, {
      completed: status === "completed",
      fellIdle: this.fellIdle,
      replayOnly,
      resumedFrom: store.resumed?.progress,
    });
    const losses = report.close();
    const reachedEnd = this.completing || this.fellIdle;
    const deadLetters = this.recovery.deadLetters + (reachedEnd ? store.countEarlierLetters() : 0);
    const incomplete = deadLetters > 0 || losses.length > 0 || status === "aborted";
    this.options.onEnd({
      status,
      exit_code: status === "failed" ? 1 : incomplete ? 3 : 0,
      seconds: Math.round(clock.now() - this.startedAt) / 1000,
      startup_seconds: Math.round((this.flowingSince || clock.now()) - this.startedAt) / 1000,
      dead_letters: deadLetters,
      unfinished: crew.all.reduce((sum, worker) => sum + worker.source.open, 0),
      losses,
      resumes: !this.completing && this.options.store.resumable,
      ...(error !== undefined && { error }),
      components: Object.fromEntries(crew.counts),
    });
  }
}
