import { MIB } from "../../base/sizes.ts";
import type { Failure } from "../../model/dead-letter.ts";
import type { Rows } from "../../values/rows.ts";
import { AFTER_ROLLED_BACK_SUCCESS } from "../failure/blame.ts";
import type { Rejected } from "../failure/dead-letters.ts";
import type { Inbox } from "../routing/inbox.ts";
import type { Route } from "../routing/output-stream.ts";
import { weightOf } from "../routing/tuples.ts";
import type { RootGroup } from "./root-group.ts";

/**
 * An epoch is full, and its checkpoint comes early, when it reaches either size: the first for output that it
 * withholds, the second for tuples that it keeps for a rollback.
 */
const WITHHELD_BYTES = 64 * MIB;
const KEPT_BYTES = 128 * MIB;
/** About how much memory a dead letter takes while it is being stored, beside its tuple. */
const LETTER_BYTES = 1000;

/** Tuples for one task in the output zone. They are sent when no rollback can undo them any more. */
export interface Withheld {
  readonly route: Route;
  readonly inbox: Inbox;
  readonly rows: Rows;
}

/**
 * All that has passed the gate since state was last saved. An epoch is saved whole or rolled back whole. After a rollback
 * its good roots go into the backlog, from which they are sent again in later epochs of the same checkpoint.
 */
export class Epoch {
  number = 1;
  /** Whether anything has passed the gate, or was emitted in the protected part, during this epoch. */
  isUsed = false;
  /** A task has lost changes to its state, or has changes that belong to no root. Nothing more is sent before the rollback. */
  hasLostState = false;
  /** How many roots have failed inside. */
  failures = 0;
  /**
   * Set if an untracked tuple has failed in a bolt with state. The host can tell which root caused the tuple only by
   * sending that root in an epoch of its own.
   */
  untrackedFailure: Failure | undefined;
  private readonly intervalMs: number;
  /** Groups that wait to be sent, in the order of their serials. */
  private backlog: RootGroup[] = [];
  private processed: RootGroup[] = [];
  private staged: RootGroup[] = [];
  private rejected: Rejected[] = [];
  private withheld: Withheld[] = [];
  private withheldBytes = 0;
  private withheldMs = 0;
  private keptBytes = 0;
  /** `savedGroups` and `savedWithheld` come from epochs that were saved in memory, and wait for the checkpoint. */
  private savedGroups: RootGroup[] = [];
  private savedWithheld: Withheld[] = [];

  constructor(checkpointIntervalMs: number) {
    this.intervalMs = checkpointIntervalMs;
  }

  /**
   * Whether the epoch has reached a limit in bytes, or withholds so many tuples that the bolts in the output zone would
   * need a whole checkpoint interval to process them.
   */
  get isFull(): boolean {
    return this.withheldBytes >= WITHHELD_BYTES || this.withheldMs >= this.intervalMs || this.keptBytes >= KEPT_BYTES;
  }

  get hasBacklog(): boolean {
    return this.backlog.length > 0;
  }

  get hasProcessed(): boolean {
    return this.processed.length > 0;
  }

  /** Whether some roots wait for a checkpoint to have their outcome. */
  get hasUnconfirmed(): boolean {
    return this.savedGroups.length > 0;
  }

  /**
   * Whether the epoch must be rolled back instead of saved. The answer is final only when the protected part has
   * settled.
   */
  get mustRollBack(): boolean {
    return this.hasLostState || this.failures > 0 || (this.untrackedFailure !== undefined && this.hasProcessed);
  }

  /** Whether some bolt has yet to get tuples that only a checkpoint will send. */
  get owesTuples(): boolean {
    return this.staged.length > 0 || this.hasBacklog || this.mustRollBack;
  }

  enter(group: RootGroup): void {
    this.isUsed = true;
    for (const { rows } of group.tuples) this.keptBytes += weightOf(rows);
  }

  /** Records that the group's trees from `start` up to `end` are complete. A rollback can still undo that. */
  markProcessed(group: RootGroup, start: number, end: number): void {
    if (group.markCompleted(start, end)) this.processed.push(group);
  }

  /**
   * Records that the group's trees from `start` up to `end` are complete and cannot be rolled back. Their spout is told
   * only after the next checkpoint.
   */
  markAwaitingCheckpoint(group: RootGroup, start: number, end: number): void {
    if (group.markCompleted(start, end)) this.savedGroups.push(group);
  }

  markFailed(roots: number): void {
    this.failures += roots;
  }

  markUntrackedFailed(failure: Failure): void {
    this.untrackedFailure = failure;
  }

  loseState(): void {
    this.hasLostState = true;
  }

  /**
   * Keeps roots that a bolt has made from its state, to be sent once that state is saved. A rollback drops them, and
   * the bolt then makes them again.
   */
  stage(group: RootGroup): void {
    this.isUsed = true;
    this.staged.push(group);
  }

  withhold(withheld: Withheld): void {
    const { inbox, rows } = withheld;
    this.isUsed = true;
    this.withheld.push(withheld);
    this.withheldMs += rows.count * inbox.sizer.msPerTuple;
    this.withheldBytes += weightOf(rows);
  }

  /**
   * Keeps tuples that a bolt has rejected for their event time. They become dead letters only if the epoch is saved.
   * After a rollback their bolt gets them again.
   */
  reject(rejected: Rejected): void {
    this.isUsed = true;
    this.rejected.push(rejected);
    this.withheldBytes += weightOf(rejected.roots.init.rows) + rejected.roots.count * LETTER_BYTES;
  }

  takeRejected(): Rejected[] {
    return this.rejected.splice(0);
  }

  withholdsFrom(bolt: string): boolean {
    const isForBolt = ({ route }: Withheld) => route.edges[0].reader.bolt.name === bolt;
    return this.withheld.some(isForBolt) || this.savedWithheld.some(isForBolt);
  }

  addToBacklog(groups: readonly RootGroup[]): void {
    for (const group of groups) this.backlog.push(group);
  }

  /** Removes the first `trees` trees from the backlog. */
  takeBacklog(trees: number): RootGroup[] {
    const { backlog } = this;
    backlog.sort((a, b) => a.serial - b.serial);
    let whole = 0;
    let left = trees;
    while (whole < backlog.length && backlog[whole].size <= left) left -= backlog[whole++].size;
    const taken = backlog.splice(0, whole);
    if (left > 0 && backlog.length > 0) {
      const [next] = backlog;
      taken.push(next.slice(0, left));
      backlog[0] = next.slice(left, next.size);
    }
    return taken;
  }

  /** Removes the only tree that the epoch has processed. */
  takeOnlyProcessed(): RootGroup {
    const [group] = this.processed.splice(0);
    group.takeCompleted();
    return group;
  }

  save(): void {
    this.savedGroups = this.savedGroups.concat(this.processed);
    this.savedWithheld = this.savedWithheld.concat(this.withheld);
    this.addToBacklog(this.staged);
    this.beginNext();
  }

  rollBack(): void {
    for (const { roots } of this.takeRejected()) roots.end();
    for (const { members } of this.staged) for (const roots of members) roots.end();
    // When an untracked tuple has failed, a complete tree does not show that its root is good.
    const areGood = this.untrackedFailure === undefined;
    for (const group of this.processed) {
      for (const [start, end] of group.takeCompleted()) {
        const again = group.slice(start, end, areGood ? 0 : group.groupLimit);
        for (const roots of again.members) roots.record({ isRetry: true, ...(areGood && AFTER_ROLLED_BACK_SUCCESS) });
        this.backlog.push(again);
      }
    }
    this.beginNext();
  }

  takeWithheld(): Withheld[] {
    return this.savedWithheld.splice(0);
  }

  /**
   * Marks the replayed dead letters in the saved epochs as successful. Call it just before the checkpoint is stored,
   * because the same transaction has to remove them from the store.
   */
  confirmLetters(): void {
    const hasLetter = ({ members }: RootGroup) => members.some(({ init }) => init.isLetter);
    for (const group of this.savedGroups.filter(hasLetter)) confirmGroup(group);
  }

  /** Marks the roots of the saved epochs as successful. Call it when the checkpoint is stored. */
  confirm(): void {
    for (const group of this.savedGroups.splice(0)) confirmGroup(group);
  }

  private beginNext(): void {
    this.number++;
    this.processed = [];
    this.staged = [];
    this.withheld = [];
    this.withheldBytes = this.withheldMs = this.keptBytes = this.failures = 0;
    this.untrackedFailure = undefined;
    this.isUsed = this.hasLostState = false;
  }
}

function confirmGroup(group: RootGroup): void {
  for (const [start, end] of group.takeCompleted()) group.succeed(start, end);
}
