import type { Failure } from "../../model/dead-letter.ts";
import type { Origin } from "../../model/task.ts";
import { byteSize, type Rows } from "../../values/rows.ts";
import type { Health } from "../failure/health.ts";
import { WITHHELD_BYTES, weight } from "../limits.ts";
import type { Inbox } from "../routing/inbox.ts";
import { Roots, type RootsInit } from "../tracking/roots.ts";
import { type Trees, UNTRACKED } from "../tracking/trees.ts";

const EARLY_TUPLES = 1000;

/** Tuples for a task that must get only what no rollback can undo. */
export interface Withheld {
  readonly origin: Origin;
  readonly inbox: Inbox;
  readonly rows: Rows;
}

/**
 * What has happened since the bolts' state was last saved, once a bolt uses state. It is then either saved whole, or
 * rolled back whole, and its roots are sent again.
 */
export class Round {
  /** A bolt uses state. Until then, nothing here is used. */
  active = false;
  /** A checkpoint is under way, and new roots must wait. */
  paused = false;
  /** It began before the host knew of any state, so not all of it can be undone. */
  first = false;
  /** Something was sent since the last save. */
  used = false;
  /** A task lost changes to its state, or a hook raised halfway through making some. */
  stateLost = false;
  /** An untracked tuple failed in a bolt with state. Which root it came from shows only when that is sent alone. */
  untrackedFailure: { readonly failure: Failure; readonly health: Health } | undefined;
  /** It has untracked tuples that a rollback cannot send again. */
  incomplete = false;
  /** Roots that wait for the checkpoint to send them. */
  backlog: Roots[] = [];
  /** Roots that wait for the checkpoint to be over. */
  readonly postponed: Roots[] = [];
  private readonly trees: Trees;
  private passed: Roots[] = [];
  /** Untracked tuples from before any state was seen, or undefined once they were too many to keep. */
  private early: RootsInit[] | undefined = [];
  private earlyCount = 0;
  private failedNodes: number[] = [];
  private staged: Roots[] = [];
  private withheld: Withheld[] = [];
  private withheldBytes = 0;
  private withheldMs = 0;
  private readonly intervalMs: number;
  private savedRoots: Roots[] = [];
  private savedWithheld: Withheld[] = [];

  constructor(trees: Trees, intervalMs: number) {
    this.intervalMs = intervalMs;
    this.trees = trees;
  }

  /** It withholds as much as may be kept, or as its readers get through between two checkpoints. */
  get full(): boolean {
    return this.withheldBytes >= WITHHELD_BYTES || this.withheldMs >= this.intervalMs;
  }

  get failures(): number {
    return this.failedNodes.length;
  }

  get hasPassed(): boolean {
    return this.passed.length > 0;
  }

  /** It must be rolled back. Only final once the topology has settled. */
  get spoiled(): boolean {
    const { trees } = this;
    // What an untracked tuple touched may have come from any root.
    if (this.stateLost || (this.untrackedFailure && this.hasPassed)) return true;
    return this.failedNodes.some((node) => trees.isTouched(node) || trees.isTouched(UNTRACKED));
  }

  /** Some bolt has yet to get tuples that only a checkpoint will send. */
  get owesTuples(): boolean {
    return this.staged.length > 0 || this.backlog.length > 0 || this.spoiled;
  }

  /** `resumed`: the run begins with a round, so no tuple is under way. */
  activate(resumed: boolean): void {
    this.active = true;
    this.first = this.used = !resumed;
    this.fail(this.trees.failedRoots());
    this.incomplete = this.early === undefined;
    for (const init of this.early?.splice(0) ?? [])
      this.pass(new Roots({ ...init, mark: undefined }), 0, init.rows.count);
    this.trees.onProcessed = (roots, start, count) => {
      if (roots.init.outlet.committed) roots.succeed(start, count);
      else this.pass(roots, start, count);
    };
  }

  /** The first untracked tuples are what shows that a bolt uses state, so they must be in the first round. */
  keepEarly({ init }: Roots): void {
    this.earlyCount += init.rows.count;
    if (this.earlyCount > EARLY_TUPLES) this.early = undefined;
    this.early?.push(init);
  }

  /** Takes the round's only root out of it. */
  takeOnlyPassed(): Roots {
    const [roots] = this.passed.splice(0);
    roots.passed = undefined;
    return roots;
  }

  /** These roots were fully processed, unless the round is rolled back. */
  pass(roots: Roots, start: number, count: number): void {
    if (!roots.passed) {
      roots.passed = new Uint8Array(roots.init.rows.count);
      this.passed.push(roots);
    }
    roots.passed.fill(1, start, start + count);
  }

  /** Keeps the nodes of failed roots, to see in the end whether their other tuples reached any state. */
  fail(rootNodes: readonly number[]): void {
    this.trees.hold(Int32Array.from(rootNodes));
    for (const node of rootNodes) this.failedNodes.push(node);
  }

  /** A root that a bolt made from its state exists only once that state is saved; else its cause is run again. */
  stage(roots: Roots): void {
    // Whatever root fails may have had a part in it.
    this.trees.touch([UNTRACKED]);
    this.used = true;
    this.staged.push(roots);
  }

  withhold(origin: Origin, inbox: Inbox, rows: Rows, nodes: Int32Array): void {
    this.used = true;
    this.trees.touch(nodes);
    this.withheld.push({ origin, inbox, rows });
    this.withheldMs += rows.count * inbox.pace.msPerTuple;
    this.withheldBytes += weight(byteSize(rows), rows.count);
  }

  save(): void {
    this.savedRoots = this.savedRoots.concat(this.passed);
    this.savedWithheld = this.savedWithheld.concat(this.withheld);
    this.requeue(this.staged);
  }

  rollBack(): void {
    for (const roots of this.staged) roots.end(roots.open);
    const again = this.passed.flatMap((roots) =>
      roots.takePassed().map(([start, end]) => {
        const part = roots.split(start, end);
        part.resent = true;
        // They have shown that they can pass, so their record is wiped and their next failure is free.
        if (!this.untrackedFailure) Object.assign(part, { failures: 0, groupLimit: 0, probing: true });
        return part;
      }),
    );
    this.requeue(again);
  }

  withholdsFrom(inbox: Inbox): boolean {
    return [this.withheld, this.savedWithheld].some((list) => list.some((withheld) => withheld.inbox === inbox));
  }

  takeWithheld(): Withheld[] {
    return this.savedWithheld.splice(0);
  }

  /** Replayed dead letters have their outcome just before the checkpoint is stored, since it is to remove them. */
  confirmLetters(): void {
    for (const roots of this.savedRoots) if (roots.init.stored) roots.succeedPassed();
    this.savedRoots = this.savedRoots.filter(({ init }) => !init.stored);
  }

  /** The checkpoint is stored, so the roots that passed have their outcome. */
  confirm(): void {
    for (const roots of this.savedRoots.splice(0)) roots.succeedPassed();
  }

  private requeue(roots: readonly Roots[]): void {
    this.backlog = this.backlog.concat(roots).sort((a, b) => a.init.serial - b.init.serial);
    this.trees.release(new Int32Array(this.failedNodes));
    this.trees.untouch(UNTRACKED);
    this.passed = [];
    this.failedNodes = [];
    this.staged = [];
    this.withheld = [];
    this.withheldBytes = this.withheldMs = 0;
    this.untrackedFailure = undefined;
    this.used = this.stateLost = this.first = this.incomplete = false;
  }
}
