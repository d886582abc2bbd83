import type { Histogram } from "../../base/histogram.ts";
import { duration } from "../../base/number-text.ts";
import type { Failure } from "../../model/dead-letter.ts";
import type { Ending, IdRanges, Request } from "../../model/task.ts";
import type { Bolt } from "../../model/topology.ts";
import {
  BLAME_FOR_EACH,
  BLAME_FOR_EXCEPTION,
  type Blame,
  blameForCrash,
  blameForStuckBatch,
  isOneTuple,
} from "../failure/blame.ts";
import type { CircuitBreaker } from "../failure/circuit-breaker.ts";
import type { Batch } from "../routing/inbox.ts";
import { type SentBatch, SentBatches } from "../tracking/sent-batches.ts";
import { UNTRACKED } from "../tracking/trees.ts";
import type { WorkerParts } from "./worker.ts";

/** What `InFlightTuples.watch` asks of the task. */
export interface Watched {
  /** The request that it is working on. */
  readonly command: Request["command"] | undefined;
  readonly hasState: boolean;
  /** After holding a tuple for this long it is asked to flush. */
  readonly flushAfterMs: number;
  flush(): void;
  onHeldTooLong(): void;
}

/** The tuples in one process of a bolt, and each way in which they leave it: ack, fail, timeout and crash. */
export class InFlightTuples {
  readonly sent: SentBatches;
  /** When the task last settled or answered something, or was sent a request while it had none. */
  progressAt = 0;
  /** When it last did something with its tuples. */
  workedAt = 0;
  /** Whether the process has acked any tuple. A new process would know nothing of those tuples. */
  hasAcked = false;
  private readonly parts: WorkerParts;
  private readonly bolt: Bolt;
  private readonly breaker: CircuitBreaker;
  /** One more than the highest id that it has acked. */
  private ackedBelow = 0;
  /** Time before this does not count towards a timeout, because the host was not reading the task's output. */
  private clocksFrom = 0;
  /** See `Crash.causeIsKnown`. */
  private causeIsKnown = false;

  constructor(parts: WorkerParts, bolt: Bolt, breaker: CircuitBreaker, latency: Histogram) {
    this.parts = parts;
    this.bolt = bolt;
    this.breaker = breaker;
    this.sent = new SentBatches(parts.run.parts.trees, parts.run.clock, latency);
  }

  /**
   * Whether the task holds all tuples since its last ack and no others, or the bolt has never acked. Some of the held
   * tuples must be tracked. It is false for a bolt that only forgets to ack some tuples, because that leaves gaps.
   */
  get holdsAllLatest(): boolean {
    const { sent } = this;
    const [firstId, count] = sent.allIds;
    const holdsTheLatest = sent.unsettled > 1 && sent.unsettled === firstId + count - this.ackedBelow;
    return (this.breaker.acks === 0 || holdsTheLatest) && sent.holdsTracked;
  }

  /** For how long it has held its oldest tuple. */
  heldMs(now: number): number {
    return now - Math.max(this.sent.oldest?.heldSince ?? now, this.clocksFrom);
  }

  /** Records a batch that is being sent. Returns its first id. */
  add(batch: Batch): number {
    const { counts, run, taskId } = this.parts;
    const firstId = this.sent.add(batch);
    counts.add("received", batch.nodes.length);
    run.parts.tracer.sent(
      taskId,
      firstId,
      batch.nodes,
      this.bolt.batch?.size === undefined ? batch.origin.task : undefined,
    );
    return firstId;
  }

  /** The task has shown that it is working on its tuples. */
  markWorking(): void {
    this.progressAt = this.workedAt = this.parts.run.clock.now();
  }

  /** The task is being sent a request while it has no other. */
  markRequested(): void {
    this.progressAt = this.parts.run.clock.now();
  }

  restartClocks(now: number): void {
    this.progressAt = this.clocksFrom = now;
  }

  /** The task has answered its oldest request. */
  answered(wasBatch: boolean): void {
    this.progressAt = this.parts.run.clock.now();
    this.causeIsKnown = false;
    if (!wasBatch) return;
    this.workedAt = this.progressAt;
    this.sent.markAnswered(this.workedAt);
  }

  /** Times out the tuples that are overdue. Returns a cause if the process must be ended. */
  watch(now: number, task: Watched): string | undefined {
    const { timeoutMs, livenessMs } = this.bolt;
    const stuckMs = task.command ? now - this.progressAt : 0;
    const current = task.command === "tuples" ? this.sent.current : undefined;
    if (current && stuckMs >= timeoutMs + livenessMs) {
      return `hung: it made no progress for ${duration(stuckMs)}. Raise "timeout" if it needs longer`;
    }
    if (current && current.unsettled > 0 && stuckMs >= timeoutMs) this.timeOutStuck(current);
    // While the task is stuck, the tuples that it holds are not at fault. A restart or its next answer decides about them.
    if (stuckMs >= Math.min(1000, timeoutMs / 2)) return undefined;
    for (let batch = this.sent.oldest; batch?.heldSince !== undefined; batch = this.sent.oldest) {
      const heldMs = this.heldMs(now);
      if (heldMs >= task.flushAfterMs) task.flush();
      if (heldMs < timeoutMs) break;
      task.onHeldTooLong();
      this.timeOutHeld(batch);
      if (task.hasState) {
        this.causeIsKnown = true;
        return "held tuples past their timeout, and must forget them so that its state does not count them twice";
      }
    }
    return undefined;
  }

  /** Settles the tuples that the task has acked. Returns how many of them were unsettled before. */
  ack(ids: IdRanges): number {
    this.causeIsKnown = false;
    this.parts.run.parts.tracer.settled(this.parts.taskId, ids);
    const settled = this.settle(ids);
    if (settled === 0) return 0;
    this.parts.counts.add("acked", settled);
    this.breaker.recordAck();
    this.hasAcked = true;
    this.markWorking();
    for (let index = 0; index < ids.length; index += 2)
      this.ackedBelow = Math.max(this.ackedBelow, ids[index] + ids[index + 1]);
    return settled;
  }

  /**
   * Settles the tuples that the task has failed, and fails their trees. `traceback` is that of the exception, or
   * undefined if the bolt called `fail` itself.
   */
  fail(ids: IdRanges, traceback: string | undefined): void {
    const { faults, parts } = this.parts.run;
    const error = traceback ?? "the bolt failed the tuple";
    const nodes = this.nodesOf(ids);
    // A crash just after an exception needs no other explanation: pystorm exits after it has failed the tuple that
    // raised.
    this.causeIsKnown = traceback !== undefined;
    this.markWorking();
    parts.tracer.settled(this.parts.taskId, ids, error);
    if (nodes.length > 0 && traceback === undefined) {
      faults.once("warn", this.bolt.name, "failed a tuple", "", nodes.length);
      this.failNodes(nodes, "fail", error, BLAME_FOR_EACH);
    } else if (nodes.length > 0) {
      faults.once("error", this.bolt.name, "raised on a tuple", error, nodes.length);
      this.failNodes(nodes, "exception", error, BLAME_FOR_EXCEPTION);
    }
    if (ids[0] < this.ackedBelow) this.breaker.recordFailureBeforeAck();
    this.settle(ids);
  }

  /**
   * Settles tuples that the bolt has rejected for their event time, and returns how many were unsettled before. Their
   * roots do not fail, and the circuit breaker counts the rejection as an ack.
   */
  reject(ids: IdRanges, headline: string): number {
    this.parts.run.parts.tracer.settled(this.parts.taskId, ids, headline);
    const settled = this.settle(ids);
    this.parts.counts.add("failed", settled);
    this.breaker.recordAck();
    this.markWorking();
    return settled;
  }

  /** Fails all unsettled tuples, because the process has died. Returns true if a single root explains the death. */
  crash(ending: Ending): boolean {
    const { sent, causeIsKnown } = this;
    const { trees, tracer, epoch } = this.parts.run.parts;
    const unsettled = this.nodesOf(sent.allIds);
    const working = sent.current ? this.nodesOf(idsOf(sent.current)) : [];
    const wasSentAlone = working.length > 0 && trees.groupLimit(working[0]) === 1;
    const wasHolding = sent.oldest?.heldSince !== undefined;
    const { suspects, blame } = blameForCrash({ ending, causeIsKnown, unsettled, working, wasSentAlone, wasHolding });
    const error = `${this.parts.label} ${ending.description}\n${ending.details}`;
    this.failNodes(suspects, "crash", error, blame);
    if (suspects !== unsettled)
      this.failNodes(
        unsettled.filter((node) => node !== suspects[0]),
        "crash",
        error,
        "none",
      );
    tracer.settled(this.parts.taskId, sent.allIds, error);
    sent.settle(...sent.allIds);
    // An untracked tuple explains the crash only if a rollback is going to look for its root.
    return causeIsKnown || (isOneTuple(suspects) && (suspects[0] !== UNTRACKED || epoch.hasProcessed));
  }

  /** Times out the unsettled tuples of a batch that the task answered too long ago. */
  private timeOutHeld(batch: SentBatch): void {
    const advice = 'Ack or fail every tuple; if it holds them on purpose, define `flush` or raise "timeout"';
    const headline = `held a tuple for ${duration(this.bolt.timeoutMs)} without acking it. ${advice}`;
    this.timeOut(batch, headline, () => BLAME_FOR_EACH);
  }

  /** Times out the unsettled tuples of the batch in which the task is stuck. */
  private timeOutStuck(batch: SentBatch): void {
    this.causeIsKnown = true;
    const headline = `spent more than ${duration(this.bolt.timeoutMs)} on one tuple. Raise "timeout" if it needs longer`;
    this.timeOut(batch, headline, blameForStuckBatch);
  }

  private timeOut(batch: SentBatch, headline: string, blameFor: (nodes: number[]) => Blame): void {
    const { run, label, taskId } = this.parts;
    const ids = idsOf(batch);
    const tracked = this.nodesOf(ids).filter((node) => node !== UNTRACKED);
    if (tracked.length > 0) run.faults.once("warn", this.bolt.name, headline, "", tracked.length);
    this.failNodes(tracked, "timeout", `${label} ${headline}`, blameFor(tracked));
    run.parts.tracer.settled(taskId, ids, headline);
    this.sent.markTimedOut(batch);
    this.sent.settle(...ids);
  }

  private failNodes(nodes: readonly number[], reason: Failure["reason"], error: string, blame: Blame): void {
    if (nodes.length === 0) return;
    const { run, counts, taskId } = this.parts;
    counts.add("failed", nodes.length);
    run.failures.fail(nodes, { reason, component: this.bolt.name, task: taskId, error }, blame);
  }

  private nodesOf(ids: IdRanges): number[] {
    const nodes: number[] = [];
    for (let index = 0; index < ids.length; index += 2) this.sent.nodesOf(ids[index], ids[index + 1], nodes);
    return nodes;
  }

  private settle(ids: IdRanges): number {
    let total = 0;
    for (let index = 0; index < ids.length; index += 2) {
      const settled = this.sent.settle(ids[index], ids[index + 1]);
      total += settled;
      if (settled < ids[index + 1] && !this.sent.mayHaveTimedOut(ids[index])) {
        const headline =
          "acked or failed a tuple that it does not hold; settle each once, and not by hand while acking is automatic";
        this.parts.run.faults.once("warn", this.bolt.name, headline);
      }
    }
    return total;
  }
}

function idsOf({ firstId, nodes }: SentBatch): [number, number] {
  return [firstId, nodes.length];
}
