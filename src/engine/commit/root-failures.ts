import type { Failure } from "../../model/dead-letter.ts";
import {
  afterOwnFailure,
  BLAME_FOR_EXCEPTION,
  BLAME_FOR_TIE,
  type Blame,
  blameWithoutState,
  isAtFault,
  isAtFaultInside,
} from "../failure/blame.ts";
import type { CircuitBreaker } from "../failure/circuit-breaker.ts";
import { type History, Roots } from "../tracking/roots.ts";
import { type Span, UNTRACKED } from "../tracking/trees.ts";
import type { CommitParts } from "./commit-parts.ts";
import { RootGroup } from "./root-group.ts";
import type { Tie } from "./ties.ts";

const LOST_BY: Record<Failure["reason"], string> = {
  exception: "raised on",
  fail: "failed",
  timeout: "timed out on",
  crash: "crashed while it had",
  refused: "could not send",
  late: "rejected",
  future: "rejected",
};

/** Roots of `source` were sent again from the start after a failure in `bolt`. */
export interface Rerun {
  readonly source: string;
  readonly bolt: string;
  readonly reason: Failure["reason"];
}

/**
 * Takes failed roots out of their trees and sends them where they belong: into the epoch's backlog, back to their spout,
 * into a retry, or to the dead letters. Whose fault a failure was is decided in failure/blame.ts.
 */
export class RootFailures {
  private readonly parts: CommitParts;
  private readonly reruns = new Map<string, Rerun>();

  constructor(parts: CommitParts) {
    this.parts = parts;
  }

  listReruns(): Rerun[] {
    return [...this.reruns.values()];
  }

  /**
   * Fails the trees of these nodes. Their roots are retried, handed back to their spout or made dead letters, depending
   * on the blame. The caller must still release the nodes.
   */
  fail(nodes: readonly number[], failure: Failure, givenBlame: Blame): void {
    const { trees, part, epoch, isolation } = this.parts;
    const lacksState = epoch.hasLostState && part.zoneOf(failure.component) === "inside";
    const blame = lacksState ? blameWithoutState(givenBlame, failure) : givenBlame;
    const bolts = [failure.component, ...trees.joiningBolts(nodes)];
    const spans = trees.detach(trees.openRootNodes(nodes));
    const total = spans.reduce((sum, { start, end }) => sum + end - start, 0);
    const limitAfter = (lastLimit: number) =>
      typeof blame === "string" ? lastLimit : isolation.narrow(bolts, total, blame.groups, lastLimit);
    const ties: Tie[] = [];
    for (const { owner, start, end } of spans) {
      if (owner instanceof Roots) {
        ties.push(...this.withdraw({ owner, start, end }));
        const roots = owner.split(start, end);
        if (isAtFault(blame, total, owner.groupLimit)) this.charge(roots, failure);
        else this.retryWithoutBlame(roots, failure, limitAfter(owner.groupLimit), blame !== BLAME_FOR_TIE);
      } else if (owner instanceof RootGroup) {
        if (!owner.isFinal) epoch.markFailed(end - start);
        if (owner.isFinal || isAtFaultInside(blame, total, owner.groupLimit, failure))
          this.chargeGroup(owner.slice(start, end), failure);
        else this.sendAgain(owner.slice(start, end, limitAfter(owner.groupLimit)));
      }
      // The remaining owner is `EarlyTuples`, whose one tree does not tell which root failed. After a rollback those
      // tuples pass the gate with their own roots, so that a new failure can be blamed on a root.
      else epoch.loseState();
    }
    for (const tie of ties) this.retryTie(tie, failure, blame === "none");
    this.failUntracked(nodes, failure);
    if (failure.reason === "exception") this.breakerOf(failure).failRunIfBroken(failure.error);
  }

  /** Makes dead letters of roots that cannot be sent at all. */
  refuse(roots: Roots, error: string): void {
    const { component, task } = roots.origin;
    roots.init.source.counts?.add("failed", roots.count);
    this.parts.services.faults.once("error", component, "emitted a tuple that cannot be sent", error, roots.count);
    this.setAside(roots, { reason: "refused", component, task, error });
  }

  /**
   * Deals with an untracked tuple that failed during the epoch, if one did. If the epoch had a single tree, that tree
   * is blamed. If no tree completed or failed, the tuple is reported as lost. Call it when the epoch has settled.
   */
  judgeUntracked(hadOneTree: boolean): void {
    const { epoch } = this.parts;
    const failure = epoch.untrackedFailure;
    if (!failure) return;
    if (!epoch.hasProcessed) {
      if (epoch.failures === 0) this.reportLost(failure, 1);
    } else if (hadOneTree) {
      epoch.markFailed(1);
      this.chargeGroup(epoch.takeOnlyProcessed(), failure);
    }
  }

  /**
   * Sends roots again from the start, in their order: all roots of `groups`, and the roots in `runs` that have not
   * passed the gate.
   */
  restart(groups: readonly RootGroup[], runs: Iterable<Roots>): void {
    const failure = { reason: "crash", component: "", task: 0, error: "" } as const;
    for (const { members } of groups) {
      for (const roots of members) this.retryWithoutBlame(roots.split(0, roots.count), failure, roots.groupLimit);
    }
    this.retrySpans(
      [...runs].map((owner) => ({ owner, start: 0, end: owner.count })),
      failure,
      (roots) => roots.groupLimit,
    );
  }

  private withdraw({ owner, start, end }: Span<Roots>): readonly Tie[] {
    const { gate, epoch } = this.parts;
    const { tuples, ties } = gate.withdraw(owner, start, end);
    if (tuples.some(({ sentInEpoch }) => sentInEpoch === epoch.number)) epoch.loseState();
    return ties;
  }

  /**
   * Retries the remaining members of a tie after one member has failed, because the tuples that they shared were
   * dropped.
   */
  private retryTie({ members, bolts, size }: Tie, failure: Failure, isBlameless: boolean): void {
    const { groups } = BLAME_FOR_TIE;
    this.retrySpans(members, failure, ({ groupLimit }) =>
      isBlameless ? groupLimit : this.parts.isolation.narrow(bolts, size, groups, groupLimit),
    );
  }

  /** Retries those of these roots that are pending, whether their work outside is complete or not. */
  private retrySpans(spans: readonly Span<Roots>[], failure: Failure, limitOf: (roots: Roots) => number): void {
    const { trees } = this.parts;
    const ties: Tie[] = [];
    for (const { owner, start: from, end: to } of spans) {
      for (const [start, end] of owner.pendingSpans(from, to)) {
        // A node whose tree is complete may have been reused for another owner since.
        trees.detach([...(owner.nodes?.subarray(start, end) ?? [])].filter((node) => trees.ownerOf(node) === owner));
        ties.push(...this.withdraw({ owner, start, end }));
        this.retryWithoutBlame(owner.split(start, end), failure, limitOf(owner));
      }
    }
    for (const tie of ties) this.retryTie(tie, failure, true);
  }

  private sendAgain(group: RootGroup): void {
    for (const roots of group.members) {
      roots.init.source.counts?.add("failed", roots.count);
      roots.record({ isRetry: true });
    }
    this.parts.epoch.addToBacklog([group]);
  }

  /**
   * Handles roots that failed in the protected part. They start again from their spout's values, because a bolt outside
   * may have made the bad value. A tied root loses an attempt only if it alone can be at fault.
   */
  private chargeGroup({ members, tiedBy, rootCount, groupLimit, isFinal }: RootGroup, failure: Failure): void {
    for (const member of members) {
      const history: History = { ...member.history, keepsOrder: false, failedInside: !isFinal };
      const roots = member.split(0, member.count, tiedBy ? history : { ...history, groupLimit });
      if (!tiedBy || isAtFault(BLAME_FOR_EXCEPTION, rootCount, roots.groupLimit)) this.charge(roots, failure);
      else {
        const limit = this.parts.isolation.narrow(tiedBy, rootCount, BLAME_FOR_TIE.groups, roots.groupLimit);
        this.retryWithoutBlame(roots, failure, limit);
      }
    }
  }

  /**
   * Counts a failure that was these roots' own fault. Then it hands them back to their spout, retries them after a
   * backoff, or makes them dead letters if they have no attempts left.
   */
  private charge(roots: Roots, failure: Failure): void {
    const { source } = roots.init;
    const breaker = this.breakerOf(failure);
    if (!roots.history.failedIn.includes(failure.component)) breaker.recordFailure(roots.count, true);
    roots.record({ ...afterOwnFailure(roots.history, failure.component, source.attempts), isRetry: true });
    this.recordFailure(roots, failure);
    if (this.tryHandBack(roots)) return;
    if (roots.history.failures < source.attempts) this.parts.retries.later(roots, breaker);
    else this.setAside(roots, failure);
  }

  /**
   * Retries roots without using up an attempt. If `hasFailed` is true and no bolt uses state, a spout that replays its
   * own roots gets them back. Otherwise the host retries them and the spout is not told: with state, counting a root
   * must not depend on the spout. `hasFailed` is false for roots that only the host's rules send again, such as the
   * members of a tie.
   */
  private retryWithoutBlame(roots: Roots, failure: Failure, groupLimit: number, hasFailed = false): void {
    roots.record({ groupLimit, isRetry: true });
    this.recordFailure(roots, failure);
    if (!hasFailed || this.parts.part.hasState || !this.tryHandBack(roots)) this.parts.retries.now(roots);
  }

  private tryHandBack(roots: Roots): boolean {
    const { handBack, listener } = roots.init;
    if (!handBack || !listener?.takesBack) return false;
    listener.handBack(roots);
    return true;
  }

  private setAside(roots: Roots, failure: Failure): void {
    const { part, letters, participants, graph, services } = this.parts;
    letters.add(roots, failure, part.hasState && !part.isOutput(roots.init.route));
    // If the root failed before it reached a window bolt, nobody knows its event time, so the window cannot be named.
    for (const { bolt, hasWindows } of participants.watermarks) {
      if (!hasWindows || !graph.feeds(failure.component, bolt)) continue;
      const headline = `lacks a dead letter of ${failure.component} in the window of that root's time. A replay counts it only while the window is open`;
      services.faults.once("warn", bolt, headline, "", roots.count);
    }
  }

  private recordFailure(roots: Roots, { component: bolt, reason }: Failure): void {
    const { part } = this.parts;
    const source = roots.origin.component;
    roots.init.source.counts?.add("failed", roots.count);
    if (!part.isOutput(roots.init.route)) this.reruns.set(`${source}/${bolt}/${reason}`, { source, bolt, reason });
  }

  private failUntracked(nodes: readonly number[], failure: Failure): void {
    const { participants, epoch } = this.parts;
    const count = nodes.reduce((sum, node) => sum + Number(node === UNTRACKED), 0);
    // A bolt that gets only untracked tuples need not ack, so a timeout alone does not mean that one was lost.
    if (count === 0 || failure.reason === "timeout") return;
    if (failure.reason !== "crash") this.breakerOf(failure).recordFailure(count, false);
    const usesState = participants.bolts.some(({ bolt, state }) => bolt.name === failure.component && state.isUsed);
    if (usesState) epoch.markUntrackedFailed(failure);
    else this.reportLost(failure, count);
  }

  private reportLost({ component, reason }: Failure, count: number): void {
    this.parts.services.faults.lost(`${component} ${LOST_BY[reason]} an untracked tuple, which nothing replays`, count);
  }

  private breakerOf({ component }: Failure): CircuitBreaker {
    return this.parts.breakers.get(component) as CircuitBreaker;
  }
}
