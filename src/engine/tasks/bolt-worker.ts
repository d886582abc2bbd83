import { HEARTBEAT_MS } from "../../model/limits.ts";
import type { Answer, Emit, Ending, Entries, IdRanges, Rejection, Request } from "../../model/task.ts";
import type { Bolt } from "../../model/topology.ts";
import type { BoltParticipant } from "../commit/participants.ts";
import { TaskState } from "../commit/task-state.ts";
import type { Watermark } from "../commit/watermark.ts";
import type { CircuitBreaker } from "../failure/circuit-breaker.ts";
import type { Senders } from "../routing/batch-sizer.ts";
import type { Inbox } from "../routing/inbox.ts";
import type { Delivery } from "../routing/tuples.ts";
import type { RootSource } from "../tracking/root-source.ts";
import type { SentBatches } from "../tracking/sent-batches.ts";
import { BatchBuilder, type BatchReceiver } from "./batch-builder.ts";
import { BoltOutputs } from "./bolt-outputs.ts";
import { TaskEventTime } from "./event-time.ts";
import { HOOK_NAMES, HookSchedule } from "./hook-schedule.ts";
import { InFlightTuples } from "./in-flight-tuples.ts";
import { REJECTION_HEADLINES } from "./rejections.ts";
import { whyNoDrain, whyNoHolding, whyNoState } from "./state-rules.ts";
import { RELOADED, type Unanswered, Worker, type WorkerParts } from "./worker.ts";

/** How long a bolt that holds tuples, and has no ticks, may take to settle them by itself before the host moves on. */
const SETTLE_MS = 1000;

/** What the tasks of one bolt share. */
export interface BoltParts {
  readonly bolt: Bolt;
  readonly watermark: Watermark;
  /** Whether any of its tasks has used state, in this run or in one that it resumes. */
  hasUsedState(): boolean;
  sendersAreBackedUp(): boolean;
  /** Whether the spouts have given all that they will. */
  hasInputEnded(): boolean;
}

/** One bolt task. It is sent batches from its queue as fast as it takes them, and all other requests when they are due. */
export class BoltWorker extends Worker implements BoltParticipant, BatchReceiver {
  readonly bolt: Bolt;
  readonly inbox: Inbox;
  readonly breaker: CircuitBreaker;
  readonly state: TaskState;
  /** Whether the task has answered a batch. */
  hasHadInput = false;
  private readonly shared: BoltParts;
  private readonly schedule: HookSchedule;
  private readonly outputs: BoltOutputs;
  private readonly batches: BatchBuilder;
  private readonly eventTime: TaskEventTime;
  private readonly senders: Senders;
  private inFlight: InFlightTuples;
  private finishing: "not yet" | "asked" | "done" | "saved" = "not yet";
  /** The number of unanswered requests other than heartbeats. */
  private openRequests = 0;
  private wasFlushed = false;
  private hasEmittedSinceAnswer = false;
  private hasAckedInEpoch = false;
  /**
   * Whether the next state changes that the task reports are those from its `prepare` hook. No rollback may undo them.
   */
  private isPreparing = false;
  /** Its adapter cannot give its `state` to the host. */
  private keepsStateInMemory = false;
  /**
   * Whether the task has started roots that came neither from its `state` nor from held tuples. That suggests that it
   * keeps totals in ordinary variables.
   */
  private reportsFromMemory = false;
  private hasLetTupleTimeOut = false;
  private crashes = 0;

  constructor(parts: WorkerParts, shared: BoltParts, inbox: Inbox) {
    super(parts);
    const { bolt } = shared;
    const { run } = parts;
    this.shared = shared;
    this.bolt = bolt;
    this.inbox = inbox;
    this.breaker = run.parts.breakers.get(bolt.name) as CircuitBreaker;
    this.state = new TaskState(run.parts.saved, parts.slot);
    this.outputs = new BoltOutputs(parts, () => this.noteNewRoots());
    this.schedule = new HookSchedule(run, bolt);
    this.batches = new BatchBuilder(run, inbox, bolt.name);
    this.eventTime = new TaskEventTime(parts, bolt, shared.watermark);
    this.inFlight = new InFlightTuples(parts, bolt, this.breaker, this.latency);
    this.senders = {
      haveNoMore: () => (this.isPaused || shared.hasInputEnded()) && !run.settling.isFedFromAbove(bolt.name),
      areBackedUp: shared.sendersAreBackedUp,
    };
  }

  get source(): RootSource {
    return this.outputs.source;
  }

  get sent(): SentBatches {
    return this.inFlight.sent;
  }

  get usesState(): boolean {
    return this.shared.hasUsedState() || this.keepsStateInMemory;
  }

  /**
   * Whether the bolt seems to keep totals of its input in ordinary variables, which no rollback or restart can correct.
   */
  get keepsTotalsOutsideState(): boolean {
    const hasTotals = this.traits?.hasFinish === true || this.keepsStateInMemory || this.reportsFromMemory;
    return hasTotals && !this.shared.hasUsedState();
  }

  get wouldCountTwice(): boolean {
    return this.hasAckedInEpoch && this.keepsTotalsOutsideState;
  }

  get canRewindOutput(): boolean {
    return this.bolt.capabilities.isSink && this.traits?.durable === true;
  }

  get isWorking(): boolean {
    return this.sent.unansweredBatches > 0;
  }

  get isFed(): boolean {
    return this.inbox.count > 0 || this.isWorking;
  }

  get isBackedUp(): boolean {
    return this.isWorking && this.inbox.count >= this.inbox.sizer.batchSize;
  }

  get isBusy(): boolean {
    return (this.phase !== "ready" && this.phase !== "closed") || this.inbox.count > 0 || this.openRequests > 0;
  }

  get isHolding(): boolean {
    return this.sent.unsettled > 0;
  }

  get isExpectedToAck(): boolean {
    return this.breaker.acks > 0 || this.bolt.tickMs !== undefined || this.sent.holdsTracked;
  }

  get hasPartialOutput(): boolean {
    return this.hasEmittedSinceAnswer;
  }

  get owesChanges(): boolean {
    return this.unanswered.toArray().some(({ request }) => request.command === "checkpoint");
  }

  get workedAt(): number {
    return this.inFlight.workedAt;
  }

  get nextTickAt(): number {
    return this.schedule.tickAt;
  }

  get hasTimers(): boolean {
    return this.schedule.hasTimers;
  }

  get awaitsFinish(): boolean {
    return (this.traits?.hasFinish === true || this.hasTimers) && !this.hasBegunFinish;
  }

  get hasBegunFinish(): boolean {
    return this.finishing !== "not yet";
  }

  hasHadTimeToSettle(): boolean {
    const { tickMs = 0, timeoutMs } = this.bolt;
    const settleMs = Math.max(SETTLE_MS, 2.5 * tickMs) * (this.batches.isIsolating ? this.crashes || 1 : 1);
    return this.run.scheduler.reachedOrWake(this.workedAt + Math.min(settleMs, timeoutMs / 2));
  }

  mayRunHooks(): boolean {
    return this.phase === "ready" && !this.hasBegunFinish && this.schedule.isBackoffOver();
  }

  override supervise(now: number): void {
    if (this.arePostponedEventsWaiting && !this.run.parts.gate.isClosed) this.resumeEvents();
    super.supervise(now);
  }

  step(): void {
    if (this.phase !== "ready") return;
    const { schedule } = this;
    if (schedule.areTimersDue() && this.openRequests <= this.sent.unansweredBatches && this.mayStartWork())
      this.send(schedule.takeTimers());
    while (!this.isSuspended && this.inbox.count > 0 && this.takesAnotherBatch() && this.sendBatch());
    if (schedule.isTickDue() && this.mayTick()) this.send(schedule.takeTick());
  }

  flush(): void {
    if (this.wasFlushed || !this.isHolding || this.phase !== "ready" || !this.traits?.hasFlush) return;
    this.wasFlushed = true;
    this.send({ command: "flush" });
  }

  letGo(): boolean {
    if (this.phase !== "ready") return this.phase === "down";
    if (this.openRequests === 0) this.flush();
    return this.openRequests === 0 && (!this.isHolding || this.hasHadTimeToSettle());
  }

  fillMs(): number {
    return this.inbox.sizer.fillMs(this.senders, this.parts.counts.tasks, this.traits?.hasProcessMany ?? false);
  }

  /**
   * Has the tuples that the task still holds sent again, if it is expected to ack them. Call it before its process is
   * closed.
   */
  releaseHeld(): void {
    if (this.isExpectedToAck) this.inFlight.crash({ kind: "terminated", description: "was removed", details: "" });
  }

  moveInFlightTo(node: number): Delivery[] {
    return this.sent.moveToTree(node);
  }

  finish(): void {
    const { finalTime } = this.shared.watermark;
    this.finishing = "asked";
    // The last watermark is part of `finish`, so the checkpoint that an incremental run keeps is from before it.
    if (finalTime !== undefined) this.advanceTo(finalTime);
    this.send({ command: "finish" });
  }

  advanceTo(time: number): void {
    this.send({ command: "watermark", time });
  }

  askForChanges(): void {
    this.send(this.state.ask());
  }

  saveState(): void {
    this.state.save();
    if (this.finishing === "done") this.finishing = "saved";
    this.hasAckedInEpoch = false;
  }

  rollBackState(): void {
    if (this.finishing === "done" && (this.state.isUsed || !this.hasHadInput)) this.finishing = "not yet";
    if (this.state.isUnsaved) this.send(this.state.rollBack());
    else if (this.wouldCountTwice) {
      this.run.faults.lost(
        `${this.bolt.name} keeps its totals outside state, and got tuples again after a rollback, so it may have counted them twice`,
      );
    }
  }

  protected override get isNeeded(): boolean {
    return true;
  }

  protected override send(request: Request): void {
    if (this.unanswered.length === 0) this.inFlight.markRequested();
    if (request.command !== "heartbeat") this.openRequests++;
    if (request.command in HOOK_NAMES) this.state.markDirty();
    super.send(request);
  }

  protected override restartClocks(now: number): void {
    super.restartClocks(now);
    this.inFlight.restartClocks(now);
  }

  protected override storedState(): Iterable<readonly [string, string]> {
    return this.run.parts.saved.entries(this.parts.slot);
  }

  protected override onReady(now: number): void {
    this.inbox.setHasProcess(true);
    this.schedule.start(now);
    if (this.canRewindOutput) this.run.protection.addFileSink(this.bolt.name);
    // A protected task is asked for its changes as soon as it is ready, even if it has not used state in this run. Its
    // answer also reports the timers that were restored with its state.
    this.isPreparing = this.isInside && this.traits?.durable === true;
    if (this.shared.watermark.isReset) this.resetWatermark();
    if (this.isPreparing) this.askForChanges();
  }

  protected override onState(entries: Entries | undefined): void {
    const { parts, protection } = this.run;
    if (entries) this.state.report(entries);
    else if (this.state.isUsed || this.bolt.capabilities.isSink) return;
    else if (parts.gate.isClosed && parts.part.isOutside(this.bolt.name)) {
      // The protected part cannot grow during a checkpoint. The task's notice that it uses state, and all its later
      // events, are therefore postponed.
      this.postponeEvents().state();
    } else {
      this.state.markUsed();
      if (this.checkStateRules()) protection.addStatefulBolts([this.bolt.name]);
    }
  }

  protected override onEmit(emit: Emit): readonly number[] | undefined {
    if (typeof emit.anchors?.[0] === "number") this.onProgress();
    this.hasEmittedSinceAnswer = true;
    return this.outputs.emit(emit, this.sent);
  }

  protected override onAck(ids: IdRanges): void {
    if (this.inFlight.ack(ids) === 0) return;
    this.hasAckedInEpoch = true;
    this.forgetCrashes();
  }

  protected override onFail(ids: IdRanges, error: string | undefined, rejection: Rejection | undefined): void {
    if (!rejection) this.inFlight.fail(ids, error);
    else {
      this.eventTime.reject(ids, rejection, this.sent, this.source);
      if (this.inFlight.reject(ids, REJECTION_HEADLINES[rejection.reason]) > 0) this.forgetCrashes();
    }
  }

  protected override onProgress(): void {
    this.inFlight.markWorking();
  }

  protected override onAnswer(asked: Unanswered, answer: Answer, tookMs: number): void {
    const { request } = asked;
    this.schedule.answered(asked, answer);
    this.eventTime.answered(request, answer);
    this.inFlight.answered(request.command === "tuples");
    if (this.sent.oldest?.heldSince === undefined) this.hasEmittedSinceAnswer = false;
    if (request.command !== "heartbeat") this.openRequests--;
    if (request.command === "tuples") {
      this.hasHadInput = true;
      this.inbox.sizer.record(request.count, tookMs, this.streams.takeWorkMs(), this.isPaused);
    } else if (request.command === "finish") this.finishing = "done";
    else if (request.command === "checkpoint" && this.isPreparing) {
      this.isPreparing = false;
      this.state.save();
    }
    if (answer.stateful && !this.keepsStateInMemory) {
      this.keepsStateInMemory = true;
      this.checkStateRules();
    }
    if (answer.error !== undefined) this.onHookError(request.command, answer.error);
  }

  protected override onDeath(ending: Ending): boolean {
    const { hasAcked } = this.inFlight;
    if (this.state.isUnsaved) this.run.parts.epoch.loseState();
    const isExplained = this.inFlight.crash(ending);
    const hasFinished = this.finishing === "done" || this.finishing === "saved";
    if (
      hasAcked &&
      !hasFinished &&
      !this.shared.hasUsedState() &&
      (this.traits?.hasFinish || this.keepsStateInMemory || this.joinsLookupTable)
    ) {
      this.run.faults.lost(
        `${this.label} ${ending.description === RELOADED ? RELOADED : "was restarted"} and lost what it kept outside state, so its results may be incomplete`,
      );
    }
    this.inFlight = new InFlightTuples(this.parts, this.bolt, this.breaker, this.latency);
    this.state.forget();
    this.openRequests = 0;
    this.hasAckedInEpoch = this.hasEmittedSinceAnswer = false;
    this.crashes++;
    this.inbox.setHasProcess(false);
    this.batches.endIsolation();
    if (this.finishing === "asked") this.finishing = "not yet";
    return isExplained && this.breaker.acks > 0;
  }

  protected override hangAdvice(command: Request["command"]): string {
    return `in ${HOOK_NAMES[command] ?? `a ${command}`}. Raise "liveness" if it needs longer`;
  }

  protected override watchTuples(now: number): void {
    const { part, topology } = this.run.parts;
    if (this.unanswered.length === 0 && now - this.heardAt >= HEARTBEAT_MS) this.send({ command: "heartbeat" });
    const refusal = part.hasState ? this.whyNotToWait(now) : undefined;
    if (refusal) {
      this.run.fail(refusal);
      return;
    }
    const hang = this.inFlight.watch(now, {
      command: this.unanswered.at(0)?.request.command,
      hasState: this.state.isUsed,
      // With state, a held tuple keeps its root and all later ones out of the checkpoints.
      flushAfterMs: Math.min(this.bolt.timeoutMs / 2, part.hasState ? topology.checkpointMs : Infinity),
      flush: () => this.flush(),
      onHeldTooLong: () => {
        this.hasLetTupleTimeOut = true;
      },
    });
    if (hang) this.kill(hang);
  }

  private get isInside(): boolean {
    return this.run.parts.part.zoneOf(this.bolt.name) === "inside";
  }

  /**
   * Whether this bolt is the first to get tuples both from a spout with `after` and from a spout that the `after`
   * names. Such a bolt probably keeps a lookup table in memory.
   */
  private get joinsLookupTable(): boolean {
    const { topology, graph } = this.run.parts;
    const pairs = topology.spouts.flatMap(({ name, after }) => after.map((awaited) => [name, awaited]));
    const getsBoth = (bolt: string, pair: string[]) => pair.every((spout) => graph.feeds(spout, bolt));
    return pairs.some(
      (pair) => getsBoth(this.bolt.name, pair) && !this.bolt.inputs.some(({ from }) => getsBoth(from, pair)),
    );
  }

  private get isPaused(): boolean {
    return this.run.settling.isPaused(this.bolt.name);
  }

  /**
   * Returns a message to fail the run with, if the task has held tuples until their timeout and would only hold their
   * retries too. Otherwise it returns undefined.
   */
  private whyNotToWait(now: number): string | undefined {
    const { traits, inFlight, breaker, bolt } = this;
    if (traits?.hasFlush || inFlight.heldMs(now) < bolt.timeoutMs) return undefined;
    // A task that is stuck has had no chance to ack.
    if (this.unanswered.length > 0 && now - inFlight.progressAt >= SETTLE_MS) return undefined;
    // Tuples that a bolt merely forgot to ack are retried without the others, and would then look like tuples held for
    // `finish`. A task that has let a tuple time out before is therefore not refused here.
    if (traits?.hasFinish && !this.hasBegunFinish && inFlight.holdsAllLatest && !this.hasLetTupleTimeOut)
      return whyNoHolding(bolt);
    // During a stop, waiting would take too long: each rollback sends fewer roots, and each costs another full timeout.
    const blocksStop = this.isInside && this.run.isStopping() && breaker.isOutage && bolt.tickMs === undefined;
    return blocksStop ? whyNoDrain(bolt) : undefined;
  }

  private resetWatermark(): void {
    if (this.traits?.eventTime) this.send({ command: "watermark", time: this.shared.watermark.time, reset: true });
    else
      this.run.faults.lost(
        `the watermark of ${this.bolt.name} was set back, but its adapter cannot do that; upgrade it`,
      );
  }

  /** Fails the run if this bolt may not use state. Returns true if it may. */
  private checkStateRules(): boolean {
    const isAfterCommit = this.state.isUsed && this.run.parts.graph.isAfterCommit(this.bolt);
    const reason = whyNoState(this.bolt, isAfterCommit, this.parts.counts.tasks);
    if (reason) this.run.fail(reason);
    return reason === undefined;
  }

  /**
   * Records that the task is starting roots. Returns true if they must wait until state is saved, because after a
   * rollback the task would start them again.
   */
  private noteNewRoots(): boolean {
    const command = this.unanswered.at(0)?.request.command;
    // After a rollback, the task starts the same roots again if they come from its state, from tuples that it holds, or
    // from a `finish` that is run again.
    const isRepeatable =
      this.state.isUsed || (command === "finish" ? !this.hasHadInput : command !== "tuples" && this.isHolding);
    this.reportsFromMemory ||= !isRepeatable;
    if (this.bolt.inputs.length > 0 && command !== "finish") this.run.parts.part.markUntraceable(this.bolt.name);
    // Roots that a background thread emits during a checkpoint are not staged. A thread that never stops would
    // otherwise keep the checkpoint from ending.
    return this.isInside && isRepeatable && !(this.run.parts.gate.isClosed && this.openRequests === 0);
  }

  private onHookError(command: Request["command"], traceback: string): void {
    const hook = HOOK_NAMES[command];
    if (hook === undefined)
      this.run.fail(`${this.label} could not ${command === "restore" ? "restore" : "save"} its state:\n${traceback}`);
    else if (command === "finish") this.run.fail(`${this.label} raised in finish:\n${traceback}`);
    else if (!this.state.isUsed) this.reportRaisedHook(hook, traceback);
    else this.schedule.runAgain(command, this.label, traceback);
  }

  private mayTick(): boolean {
    if (!this.isHolding) return this.mayStartWork();
    // The bolt may settle its tuples on a tick. During a checkpoint the tick comes last, so that it leaves the bolt empty.
    if (!this.isPaused) return true;
    if (!this.isWorking && (this.inbox.count > 0 || !this.run.settling.isFedFromAbove(this.bolt.name))) return true;
    return this.run.scheduler.reachedOrWake(this.schedule.tickAt + Math.min(SETTLE_MS, this.bolt.timeoutMs / 8));
  }

  /**
   * Whether the task may be sent a tick or its timers now. Those may emit, so they wait for room in the readers'
   * queues. They are not sent after the last input tuple, or the run might never end.
   */
  private mayStartWork(): boolean {
    if (this.isSuspended || this.isPaused || this.room === 0 || this.source.room <= 0) return false;
    return !this.shared.hasInputEnded() || this.isFed || this.run.settling.isFedFromAbove(this.bolt.name);
  }

  private takesAnotherBatch(): boolean {
    const { sent, inbox, batches } = this;
    if (!inbox.sizer.allowsAnother(sent.unansweredBatches, sent.unansweredTuples, batches.lastWasCutShort))
      return false;
    if (this.room === 0) return false;
    if (sent.isFull) this.flush();
    return !sent.isFull;
  }

  private sendBatch(): boolean {
    const batch = this.batches.next(this);
    if (!batch) return false;
    const { origin, parts, nodes } = batch;
    this.wasFlushed = false;
    if (this.hasBegunFinish && !this.run.parts.graph.feeds(this.bolt.name, origin.component)) {
      this.run.faults.lost(`${this.bolt.name} got input after its finish had run, so its results may be incomplete`);
    }
    const maxTime = this.traits?.eventTime && this.eventTime.maxTimeFor(origin);
    this.send({ command: "tuples", id: this.inFlight.add(batch), count: nodes.length, origin, parts, maxTime });
    return true;
  }
}
