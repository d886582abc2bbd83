import { HEARTBEAT_MS } from "../../model/limits.ts";
import type { Answer, Emit, Ending, Entries, IdRanges, Request } from "../../model/task.ts";
import type { Bolt } from "../../model/topology.ts";
import type { EventClock } from "../commit/event-clock.ts";
import { TaskState } from "../commit/task-state.ts";
import type { Health } from "../failure/health.ts";
import { BACKED_UP_FILL_MS } from "../limits.ts";
import { Feeder } from "../routing/feeder.ts";
import type { Inbox } from "../routing/inbox.ts";
import type { Ledger } from "../tracking/ledger.ts";
import type { RootSource, Roots } from "../tracking/roots.ts";
import { UNTRACKED } from "../tracking/trees.ts";
import { BoltOutputs } from "./bolt-outputs.ts";
import { Holdings } from "./holdings.ts";
import { HOOK_NAMES, Schedule } from "./schedule.ts";
import { whyNoDrain, whyNoHolding, whyNoState } from "./state-rules.ts";
import { type Owed, RELOADED, Worker, type WorkerParts } from "./worker.ts";

/** How long a bolt that holds tuples, and has no ticks, may take to settle them on its own before the host moves on. */
const GRACE_MS = 1000;

/** What the tasks of one bolt share. */
export interface BoltParts {
  readonly bolt: Bolt;
  readonly health: Health;
  /** The bolt used state in a run that this one resumes. */
  readonly hasStoredState: boolean;
  readonly eventClock: EventClock;
  /** Whether tuples are queued for, or being worked on by, a bolt that feeds this one. */
  fedFromAbove(): boolean;
  /** Whether every task that sends to this bolt has a whole batch queued behind those that it is working on. */
  sendersBackedUp(): boolean;
  /** Whether the spouts have given all that they will. */
  inputEnded(): boolean;
}

/** One bolt task: feeds it from its inbox at its own pace, and sends all its other requests. */
export class BoltWorker extends Worker {
  readonly bolt: Bolt;
  readonly inbox: Inbox;
  readonly health: Health;
  readonly state: TaskState;
  finishing: "not yet" | "asked" | "done" | "saved" = "not yet";
  /** It has been through a batch. */
  tried = false;
  readonly schedule: Schedule;
  private readonly shared: BoltParts;
  private readonly outputs: BoltOutputs;
  private readonly feeder: Feeder;
  private holdings: Holdings;
  /** Requests other than heartbeats that are unanswered. */
  private chores = 0;
  private flushed = false;
  /** The next changes that it reports are those of `prepare`, which no rollback may undo. */
  private preparing = false;
  private keepsStateInMemory = false;
  /** It has started roots with neither state nor held tuples to go by, as one does that adds up in memory. */
  private reportsFromMemory = false;

  private crashes = 0;

  constructor(parts: WorkerParts, shared: BoltParts, inbox: Inbox) {
    super(parts);
    const { bolt, health } = shared;
    this.shared = shared;
    this.bolt = bolt;
    this.inbox = inbox;
    this.health = health;
    this.state = new TaskState(parts.run.saved, parts.slot);
    this.outputs = new BoltOutputs(parts, health, (roots) => this.keepForCheckpoint(roots));
    this.schedule = new Schedule(parts.run, bolt);
    this.feeder = new Feeder(parts.run, inbox, health);
    this.holdings = new Holdings(parts, bolt, health, this.latency);
  }

  get source(): RootSource {
    return this.outputs.source;
  }

  get isSink(): boolean {
    return this.bolt.source.kind === "builtin";
  }

  get usesState(): boolean {
    return this.state.used || this.shared.hasStoredState || this.keepsStateInMemory;
  }

  get ledger(): Ledger {
    return this.holdings.ledger;
  }

  get working(): boolean {
    return this.holdings.inFlight > 0;
  }

  get fed(): boolean {
    return this.inbox.count > 0 || this.working;
  }

  get backedUp(): boolean {
    return this.working && this.inbox.count >= this.inbox.pace.batchSize;
  }

  get busy(): boolean {
    return (this.phase !== "ready" && this.phase !== "closed") || this.inbox.count > 0 || this.chores > 0;
  }

  get owesChanges(): boolean {
    return this.owed.toArray().some(({ request }) => request.command === "checkpoint");
  }

  get holding(): boolean {
    return this.holdings.ledger.unsettled > 0;
  }

  get workedAt(): number {
    return this.holdings.workedAt;
  }

  /** A bolt that gets only untracked tuples need never ack, so what it "holds" may be long done. */
  get expectedToAck(): boolean {
    return this.health.acks > 0 || this.bolt.tickMs !== undefined || this.holdings.ledger.holdsTracked;
  }

  /** Whether it has had the time to settle what it holds, if it ever means to. */
  get hadItsGrace(): boolean {
    const { tickMs = 0, timeoutMs } = this.bolt;
    const graceMs = Math.max(GRACE_MS, 2.5 * tickMs) * (this.feeder.isolating ? this.crashes || 1 : 1);
    return this.run.alarm.reached(this.workedAt + Math.min(graceMs, timeoutMs / 2));
  }

  step(): void {
    if (this.phase !== "ready") return;
    const { schedule } = this;
    if (schedule.timersAreDue && this.chores <= this.holdings.inFlight && this.mayStartWork())
      this.send(schedule.takeTimers());
    while (!this.suspended && this.inbox.count > 0 && this.hasCredit() && this.feed());
    if (schedule.tickIsDue && this.mayTick()) this.send(schedule.takeTick());
  }

  /** Asks it to settle what it holds, unless it was asked since its last tuple. */
  flush(): void {
    if (this.flushed || !this.holding || this.phase !== "ready" || !this.traits?.hasFlush) return;
    this.flushed = true;
    this.send({ command: "flush" });
  }

  /** Whether its process has nothing more to do with what it was sent; if it holds tuples, it is asked to flush. */
  letGo(): boolean {
    return this.phase === "down" || (this.phase === "ready" && this.isClear());
  }

  /** Has the tuples that it still holds replayed, as its process is about to end. */
  releaseHeld(): void {
    if (this.expectedToAck) this.holdings.crash({ kind: "terminated", description: "was removed", details: "" });
  }

  finish(): void {
    this.finishing = "asked";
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
    this.holdings.absorbedInRound = false;
  }

  rollBackState(): void {
    const { name } = this.bolt;
    if (this.finishing === "done" && (this.state.used || !this.tried)) this.finishing = "not yet";
    if (this.state.used) {
      if (this.state.unsaved) this.send(this.state.rollBack());
    } else if (this.inbox.committed) {
      if (this.run.round.first && this.tried)
        this.run.report.lost(
          `${name} had output before any bolt used state, and a rollback may have repeated some; use state in prepare`,
        );
    } else if (
      this.holdings.absorbedInRound &&
      (this.traits?.hasFinish || this.keepsStateInMemory || this.reportsFromMemory)
    ) {
      this.run.report.lost(
        `${name} keeps its totals outside state, and got tuples again after a rollback, so it may have counted them twice`,
      );
    }
  }

  protected override get needed(): boolean {
    return true;
  }

  protected override send(request: Request): Owed {
    if (this.owed.length === 0) this.holdings.progressAt = this.run.clock.now();
    if (request.command !== "heartbeat") this.chores++;
    if (request.command in HOOK_NAMES) this.state.dirty = true;
    return super.send(request);
  }

  protected override restartClocks(now: number): void {
    super.restartClocks(now);
    this.holdings.restartClocks(now);
  }

  protected override storedState(): Iterable<readonly [string, string]> {
    return this.run.saved.entries(this.parts.slot);
  }

  protected override onReady(now: number): void {
    this.inbox.attended = true;
    this.schedule.start(now);
    // The answer also tells of timers that it was restored with, although it may not have used state in this run.
    const mayHaveState = this.state.used || (this.run.round.active && !this.isSink);
    this.preparing = mayHaveState && this.traits?.durable === true;
    if (this.preparing) this.askForChanges();
  }

  protected override onState(entries: Entries | undefined): void {
    if (entries) this.state.report(entries);
    else if (!this.state.used && !this.isSink) this.beginState();
  }

  protected override onEmit(emit: Emit): readonly number[] | undefined {
    if (typeof emit.anchors?.[0] === "number") this.onProgress();
    return this.outputs.emit(emit, this.holdings.ledger);
  }

  protected override onAck(ids: IdRanges): void {
    if (this.holdings.ack(ids) > 0) this.proved();
  }

  protected override onFail(ids: IdRanges, error: string | undefined): void {
    this.holdings.fail(ids, error);
  }

  protected override onProgress(): void {
    this.holdings.progressed();
  }

  protected override onAnswer(owed: Owed, answer: Answer, tookMs: number): void {
    const { request } = owed;
    this.schedule.answered(owed, answer);
    this.holdings.answered(request.command === "tuples");
    if (request.command !== "heartbeat") this.chores--;
    if (request.command === "tuples") {
      this.tried = true;
      this.inbox.pace.record(request.count, tookMs, this.outlets.takeWorkMs(), this.run.round.paused);
      if (answer.eventTime !== undefined) this.shared.eventClock.observe(request.origin, answer.eventTime);
    } else if (request.command === "finish") this.finishing = "done";
    else if (request.command === "checkpoint" && this.preparing) {
      this.preparing = false;
      this.state.save();
    }

    if (answer.stateful && !this.keepsStateInMemory) {
      this.keepsStateInMemory = true;
      this.checkStateRules();
    }
    if (answer.error !== undefined) this.hookFailed(request.command, answer.error);
  }

  protected override onDeath(ending: Ending): boolean {
    const { round, report } = this.run;
    const { absorbed } = this.holdings;
    if (this.state.unsaved) round.stateLost = true;
    const explained = this.holdings.crash(ending);
    const finished = this.finishing === "done" || this.finishing === "saved";
    if (absorbed && !finished && !this.state.used && (this.traits?.hasFinish || this.keepsStateInMemory)) {
      report.lost(
        `${this.label} ${ending.description === RELOADED ? RELOADED : "was restarted"} and lost what it kept outside state, so its results may be incomplete`,
      );
    }
    this.holdings = new Holdings(this.parts, this.bolt, this.health, this.latency);
    this.state.forget();
    this.chores = 0;
    this.crashes++;
    this.inbox.attended = this.feeder.isolating = false;
    if (this.finishing === "asked") this.finishing = "not yet";
    return explained && this.health.acks > 0;
  }

  protected override hangAdvice(command: Request["command"]): string {
    return `in ${HOOK_NAMES[command] ?? `a ${command}`}. Raise "liveness" if it needs longer`;
  }

  protected override watchTuples(now: number): void {
    if (this.owed.length === 0 && now - this.heardAt >= HEARTBEAT_MS) this.send({ command: "heartbeat" });
    const refusal = this.run.round.active ? this.whyNotToWait(now) : undefined;
    if (refusal) {
      this.run.fail(refusal);
      return;
    }
    const hang = this.holdings.watch(now, this.owed.at(0)?.request.command, this.state.used, () => this.flush());
    if (hang) this.kill(hang);
  }

  /** Why the run must fail, if its tuples are about to time out and replays would only be kept again. */
  private whyNotToWait(now: number): string | undefined {
    const { traits, holdings, health, bolt } = this;
    if (traits?.hasFlush || holdings.heldMs(now) < bolt.timeoutMs) return undefined;
    // One that is stuck has had no chance to ack.
    if (this.owed.length > 0 && now - holdings.progressAt >= GRACE_MS) return undefined;
    if (traits?.hasFinish && this.finishing === "not yet" && holdings.hoarding) return whyNoHolding(bolt);
    // Each rollback would send a smaller piece, and cost the stop another timeout.
    const blocksStop = this.run.isStopping() && health.downSince !== undefined && bolt.tickMs === undefined;
    return blocksStop ? whyNoDrain(bolt) : undefined;
  }

  private beginState(): void {
    const { round, trees } = this.run;
    this.state.used = this.inbox.stateful = this.health.usesState = true;
    this.checkStateRules();
    if (!round.active) round.activate(false);
    // Which tuples it has had so far was not noted.
    if (this.tried || this.fed) trees.touch([UNTRACKED]);
  }

  private checkStateRules(): void {
    const reason = whyNoState(this.bolt, this.inbox.committed && this.state.used, this.parts.counts.tasks);
    if (reason) this.run.fail(reason);
  }

  /** Once a bolt uses state, the roots that bolts start must fit in with the checkpoints. */
  private keepForCheckpoint(roots: Roots): boolean {
    const { round } = this.run;
    const command = this.owed.at(0)?.request.command;
    // A rollback makes it do these again: by its state, by the tuples that it holds, or by another `finish`.
    const madeAgain = this.state.used || (command === "finish" ? !this.tried : command !== "tuples" && this.holding);
    this.reportsFromMemory ||= !madeAgain;
    if (!round.active || this.inbox.committed || !(round.paused || madeAgain)) return false;
    // A thread that never stops emitting must not keep a checkpoint from ending.
    if (round.paused && this.chores === 0) round.postponed.push(roots);
    else if (madeAgain) round.stage(roots);
    else round.backlog.push(roots);
    return true;
  }

  private hookFailed(command: Request["command"], traceback: string): void {
    const hook = HOOK_NAMES[command];
    if (hook === undefined)
      this.run.fail(`${this.label} could not ${command === "restore" ? "restore" : "save"} its state:\n${traceback}`);
    else if (command === "finish") this.run.fail(`${this.label} raised in finish:\n${traceback}`);
    else if (!this.state.used) this.hookRaised(hook, traceback);
    else this.schedule.runAgain(command, this.label, traceback);
  }

  private mayTick(): boolean {
    if (!this.holding) return this.mayStartWork();
    // Held tuples may depend on a tick. A checkpoint lets it come last, so that it leaves the bolt empty.
    if (!this.run.round.paused || (!this.working && (this.inbox.count > 0 || !this.shared.fedFromAbove()))) return true;
    return this.run.alarm.reached(this.schedule.tickAt + Math.min(GRACE_MS, this.bolt.timeoutMs / 8));
  }

  /** A tick or a timer may emit, so it waits for room; and after the last tuple it could keep a run from ever ending. */
  private mayStartWork(): boolean {
    if (this.suspended || this.run.round.paused || this.parts.outlets.room === 0 || this.source.room <= 0) return false;
    return !this.shared.inputEnded() || this.fed || this.shared.fedFromAbove();
  }

  private hasCredit(): boolean {
    if (this.holdings.inFlight >= this.inbox.pace.batchesInFlight || this.parts.outlets.room === 0) return false;
    if (!this.holdings.ledger.full) return true;
    this.flush();
    return false;
  }

  private feed(): boolean {
    const batch = this.feeder.next(this.isClear, this.fillMs);
    if (!batch) return false;
    const { origin, parts, nodes } = batch;
    this.flushed = false;
    if (this.finishing !== "not yet" && !this.parts.graph.feeds(this.bolt.name, origin.component)) {
      this.run.report.lost(`${this.bolt.name} got input after its finish had run, so its results may be incomplete`);
    }
    this.send({ command: "tuples", id: this.holdings.add(nodes, origin), count: nodes.length, origin, parts });
    return true;
  }

  private readonly isClear = (): boolean => {
    if (this.chores === 0) this.flush();
    return this.chores === 0 && (!this.holding || this.hadItsGrace);
  };

  private readonly fillMs = (): number => {
    const { shared, bolt } = this;
    if (bolt.batch?.waitMs) {
      const noMoreComing = (this.run.round.paused || shared.inputEnded()) && !shared.fedFromAbove();
      return noMoreComing ? 0 : bolt.batch.waitMs;
    }
    // `process_many` waits only if it is told to.
    const mayGather = this.parts.counts.tasks > 1 && !this.traits?.hasProcessMany;
    return mayGather && shared.sendersBackedUp() ? BACKED_UP_FILL_MS : 0;
  };
}
