import { Deque } from "../../base/deque.ts";
import type { Histogram } from "../../base/histogram.ts";
import { duration } from "../../base/number-text.ts";
import type { Failure } from "../../model/dead-letter.ts";
import type { Ending, IdRanges, Origin, Request } from "../../model/task.ts";
import type { Bolt } from "../../model/topology.ts";
import type { Health } from "../failure/health.ts";
import { type Blame, FEW_GROUPS, MANY_GROUPS } from "../failure/recovery.ts";
import { type Entry, Ledger } from "../tracking/ledger.ts";
import { UNTRACKED } from "../tracking/trees.ts";
import type { WorkerParts } from "./worker.ts";

/** The tuples in one process of a bolt, and each way in which they leave it: ack, fail, timeout and crash. */
export class Holdings {
  readonly ledger: Ledger;
  /** When it last settled or answered something, or began to owe an answer. */
  progressAt = 0;
  /** When it last did something with its tuples. */
  workedAt = 0;
  /** It has taken in tuples, which a new process would know nothing of. */
  absorbed = false;
  absorbedInRound = false;
  private readonly parts: WorkerParts;
  private readonly bolt: Bolt;
  private readonly health: Health;
  private ackedBelow = 0;
  /** Batches that are unanswered. */
  private readonly sent = new Deque<Entry>();

  private clocksFrom = 0;
  /** It has just raised on a tuple, or is stuck on one that timed out: if it dies now, the others had no part in that. */
  private culpritKnown = false;

  constructor(parts: WorkerParts, bolt: Bolt, health: Health, latency: Histogram) {
    this.parts = parts;
    this.bolt = bolt;
    this.health = health;
    this.ledger = new Ledger(parts.run, latency);
  }

  get inFlight(): number {
    return this.sent.length;
  }

  /** It has never acked, or holds just the tuples since its last ack; a bolt that forgets some leaves gaps. */
  get hoarding(): boolean {
    const { ledger, health } = this;
    const [firstId, sent] = ledger.all;
    const holdsTheLatest = ledger.unsettled > 1 && ledger.unsettled === firstId + sent - this.ackedBelow;
    // Forgotten tuples come back on their own, and would then look the same.
    return (health.acks === 0 || holdsTheLatest) && !health.hasForgotten && ledger.holdsTracked;
  }

  /** For how long it has held its oldest tuple. */
  heldMs(now: number): number {
    return now - Math.max(this.ledger.oldest?.heldSince ?? now, this.clocksFrom);
  }

  /** Enters a batch that is being sent. Returns its first id. */
  add(nodes: Int32Array, origin: Origin): number {
    const entry = this.ledger.add(nodes);
    this.sent.push(entry);
    this.parts.counts.received += nodes.length;
    const from = this.bolt.batch?.size === undefined ? origin.task : undefined;
    this.parts.run.tracer.sent(this.parts.taskId, entry.firstId, nodes, from);
    return entry.firstId;
  }

  progressed(): void {
    this.progressAt = this.workedAt = this.parts.run.clock.now();
  }

  restartClocks(now: number): void {
    this.progressAt = this.clocksFrom = now;
  }

  /** The oldest request is answered. */
  answered(wasBatch: boolean): void {
    const now = this.parts.run.clock.now();

    if (wasBatch) (this.sent.shift() as Entry).heldSince = this.workedAt = now;
    this.progressAt = now;
    this.culpritKnown = false;
  }

  /** Times out what is overdue, after a `flush` at half time. Returns a cause if the task must be ended. */
  watch(now: number, owed: Request["command"] | undefined, hasState: boolean, flush: () => void): string | undefined {
    const { timeoutMs, livenessMs } = this.bolt;
    const stuckMs = owed ? now - this.progressAt : 0;
    const current = owed === "tuples" ? this.sent.at(0) : undefined;
    if (current && stuckMs >= timeoutMs + livenessMs) {
      return `hung: it made no progress for ${duration(stuckMs)}. Raise "timeout" if it needs longer`;
    }
    if (current && current.unsettled > 0 && stuckMs >= timeoutMs) this.timeOutStuck(current);
    // While it is stuck, what it holds is not at fault; a restart or its next answer decides.
    if (stuckMs >= Math.min(1000, timeoutMs / 2)) return undefined;
    for (let entry = this.ledger.oldest; entry?.heldSince !== undefined; entry = this.ledger.oldest) {
      const heldMs = this.heldMs(now);
      if (heldMs >= timeoutMs / 2) flush();
      if (heldMs < timeoutMs) break;
      this.timeOutHeld(entry);
      if (hasState) {
        this.culpritKnown = true;
        return "held tuples past their timeout, and must forget them so that its state does not count them twice";
      }
    }
    return undefined;
  }

  /** Returns how many tuples that settled. */
  ack(ids: IdRanges): number {
    this.culpritKnown = false;
    this.parts.run.tracer.settled(this.parts.taskId, ids);
    const settled = this.settle(ids);
    this.parts.counts.acked += settled;
    if (settled === 0) return 0;
    this.health.acked();
    this.absorbed = this.absorbedInRound = true;
    this.progressed();
    for (let index = 0; index < ids.length; index += 2)
      this.ackedBelow = Math.max(this.ackedBelow, ids[index] + ids[index + 1]);
    return settled;
  }

  fail(ids: IdRanges, error: string | undefined): void {
    // pystorm exits after it has failed the tuple that raised.
    this.culpritKnown = error !== undefined;
    this.progressed();
    const nodes = this.nodesOf(ids);
    this.parts.run.tracer.settled(this.parts.taskId, ids, error ?? "the bolt failed the tuple");
    if (error === undefined) {
      if (nodes.length > 0) this.parts.run.report.once("warn", this.bolt.name, "failed a tuple", "", nodes.length);
      this.failNodes(nodes, "fail", "the bolt failed the tuple", "each");
    } else {
      if (nodes.length > 0)
        this.parts.run.report.once("error", this.bolt.name, "raised on a tuple", error, nodes.length);
      this.failNodes(nodes, "exception", error, { groups: FEW_GROUPS, together: true });
    }
    if (ids[0] < this.ackedBelow) this.health.failedAmongSuccesses();
    this.settle(ids);
  }

  /** The bolt got through this batch long ago, and has not settled all of it. */
  private timeOutHeld(entry: Entry): void {
    this.health.hasForgotten = true;
    const advice = 'Ack or fail every tuple; if it holds them on purpose, define `flush` or raise "timeout"';
    this.timeOut(entry, `held a tuple for ${duration(this.bolt.timeoutMs)} without acking it. ${advice}`, () => "each");
  }

  /** The bolt is stuck somewhere in this batch. */
  private timeOutStuck(entry: Entry): void {
    this.culpritKnown = true;
    const headline = `spent more than ${duration(this.bolt.timeoutMs)} on one tuple. Raise "timeout" if it needs longer`;
    this.timeOut(entry, headline, (nodes) => ({ groups: MANY_GROUPS, together: isOneTuple(nodes) }));
  }

  /** The process is dead. Returns true if one root is to blame. */
  crash(ending: Ending): boolean {
    const blameless = ending.kind === "terminated" || this.culpritKnown;
    const nodes = this.nodesOf(this.ledger.all);
    // A bolt that holds tuples takes a tick or so for each group, so it gets fewer.
    const groups = this.ledger.oldest?.heldSince === undefined ? MANY_GROUPS : FEW_GROUPS;
    const suspects = this.suspectsAmong(nodes);
    const together = isOneTuple(suspects);
    const error = `${this.parts.label} ${ending.description}\n${ending.details}`;
    this.failNodes(suspects, "crash", error, blameless ? "none" : { groups, together });
    const isSuspect = new Set(suspects === nodes ? [] : suspects);
    if (suspects !== nodes)
      this.failNodes(
        nodes.filter((node) => !isSuspect.has(node)),
        "crash",
        error,
        "none",
      );
    this.parts.run.tracer.settled(this.parts.taskId, this.ledger.all, error);
    this.ledger.settle(...this.ledger.all);
    // An untracked tuple is sent again only as part of some root.
    return (together && (suspects[0] !== UNTRACKED || this.parts.run.round.hasPassed)) || this.culpritKnown;
  }

  /**
   * The tuples that may have killed the process. A root that was already sent alone, and that the process was working on,
   * is the only suspect: the tuples that it merely holds may stay there however small the groups get.
   */
  private suspectsAmong(nodes: number[]): number[] {
    const current = this.sent.at(0);
    const working = current ? this.nodesOf([current.firstId, current.nodes.length]) : [];
    return isOneTuple(working) && this.parts.run.trees.groupLimit(working[0]) === 1 ? working : nodes;
  }

  private timeOut(entry: Entry, headline: string, blame: (nodes: number[]) => Blame): void {
    const ids = [entry.firstId, entry.nodes.length] as const;
    const tracked = this.nodesOf(ids).filter((node) => node !== UNTRACKED);
    if (tracked.length > 0) this.parts.run.report.once("warn", this.bolt.name, headline, "", tracked.length);
    this.failNodes(tracked, "timeout", `${this.parts.label} ${headline}`, blame(tracked));
    this.parts.run.tracer.settled(this.parts.taskId, ids, headline);
    this.ledger.markTimedOut(entry);
    this.ledger.settle(...ids);
  }

  private failNodes(nodes: number[], reason: Failure["reason"], error: string, blame: Blame): void {
    if (nodes.length === 0) return;
    const { recovery, counts, taskId } = this.parts;
    counts.failed += nodes.length;
    recovery.fail(nodes, { reason, component: this.bolt.name, task: taskId, error }, blame, this.health);
  }

  private nodesOf(ids: IdRanges): number[] {
    const nodes: number[] = [];
    for (let index = 0; index < ids.length; index += 2) this.ledger.nodesOf(ids[index], ids[index + 1], nodes);
    return nodes;
  }

  private settle(ids: IdRanges): number {
    let total = 0;
    for (let index = 0; index < ids.length; index += 2) {
      const settled = this.ledger.settle(ids[index], ids[index + 1]);
      total += settled;
      if (settled < ids[index + 1] && !this.ledger.mayHaveTimedOut(ids[index])) {
        const headline =
          "acked or failed a tuple that it does not hold; settle each once, and not by hand while acking is automatic";
        this.parts.run.report.once("warn", this.bolt.name, headline);
      }
    }
    return total;
  }
}

/** Whether these tuples all stand for the same roots. */
function isOneTuple(nodes: readonly number[]): boolean {
  return nodes.length > 0 && nodes.every((node) => node === nodes[0]);
}
