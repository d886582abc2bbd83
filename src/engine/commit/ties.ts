import { getOrCreate } from "../../base/maps.ts";
import type { Roots } from "../tracking/roots.ts";
import type { Span } from "../tracking/trees.ts";
import type { KeptTuples } from "./kept-tuples.ts";

/**
 * Roots that share a tuple at the gate, because a bolt anchored it to all of them. The tuple cannot pass for only some of
 * its roots, so they pass together or are all retried.
 */
export interface Tie {
  readonly members: readonly Span<Roots>[];
  /** The shared tuples. Each is listed under its earliest root. */
  readonly tuples: readonly KeptTuples[];
  /** The bolts that made the shared tuples. */
  readonly bolts: ReadonlySet<string>;
  readonly size: number;
  /** How many members have work outside that is not complete. */
  readonly working: number;
  /** When its first member became ready. */
  readonly waitingSince: number;
}

interface GrowingTie extends Tie {
  readonly members: Span<Roots>[];
  readonly tuples: KeptTuples[];
  readonly bolts: Set<string>;
  size: number;
  working: number;
  waitingSince: number;
}

/** The ties among the pending roots. A root is in at most one: ties that share a root are merged. */
export class Ties {
  private readonly all = new Set<GrowingTie>();
  /**
   * For each `Roots` object with a tied root: the tie of each of its roots, by index, and how many of them have a tie.
   */
  private readonly byRun = new Map<Roots, { readonly ties: (GrowingTie | undefined)[]; tied: number }>();

  get isEmpty(): boolean {
    return this.all.size === 0;
  }

  /** The ties that have a ready member, and have been waiting for the others since `time` or longer. */
  waitingSince(time: number): Tie[] {
    return [...this.all].filter(({ working, waitingSince }) => working > 0 && waitingSince <= time);
  }

  tieOf(roots: Roots, index: number): Tie | undefined {
    return this.byRun.get(roots)?.ties[index];
  }

  /** The first tied root from `start` up to `end`, or `end` if there is none. */
  firstTied(roots: Roots, start: number, end: number): number {
    const ties = this.byRun.get(roots)?.ties;
    let index = ties ? start : end;
    while (index < end && ties?.[index] === undefined) index++;
    return index;
  }

  /** The first root after `start` that is not in the same tie, or `end` if there is none before that. */
  endOfTie(roots: Roots, start: number, end: number): number {
    const ties = this.byRun.get(roots)?.ties;
    let index = start + 1;
    while (index < end && ties?.[index] === ties?.[start]) index++;
    return index;
  }

  /** Ties these roots, none of which is ready, by a tuple that they share. */
  add(spans: readonly Span<Roots>[], tuples: KeptTuples, bolts: readonly string[]): Tie {
    let tie: GrowingTie = {
      members: [],
      tuples: [tuples],
      bolts: new Set(bolts),
      size: 0,
      working: 0,
      waitingSince: Infinity,
    };
    this.all.add(tie);
    for (const { owner, start, end } of spans) {
      const run = getOrCreate(this.byRun, owner, () => ({ ties: new Array(owner.count), tied: 0 }));
      for (let index = start; index < end; index++) {
        const other = run.ties[index];
        if (other === undefined) {
          run.ties[index] = tie;
          run.tied++;
          addMember(tie, owner, index);
        } else if (other !== tie) tie = tie.size > other.size ? this.merge(other, tie) : this.merge(tie, other);
      }
    }
    return tie;
  }

  /**
   * Records that the roots from `start` up to `end` have completed their work outside. Returns the ties whose last
   * working member was among them.
   */
  markReady(roots: Roots, start: number, end: number, now: number): Tie[] {
    const ties = this.byRun.get(roots)?.ties;
    const complete: Tie[] = [];
    for (let index = start; ties && index < end; index++) {
      const tie = ties[index];
      if (!tie) continue;
      if (now < tie.waitingSince) tie.waitingSince = now;
      if (--tie.working === 0) complete.push(tie);
    }
    return complete;
  }

  remove(tie: Tie): void {
    this.all.delete(tie as GrowingTie);
    for (const { owner, start, end } of tie.members) {
      const run = this.byRun.get(owner);
      if (!run) continue;
      run.ties.fill(undefined, start, end);
      run.tied -= end - start;
      if (run.tied === 0) this.byRun.delete(owner);
    }
  }

  private merge(smaller: GrowingTie, larger: GrowingTie): GrowingTie {
    this.all.delete(smaller);
    for (const member of smaller.members) {
      this.byRun.get(member.owner)?.ties.fill(larger, member.start, member.end);
      larger.members.push(member);
    }
    for (const tuples of smaller.tuples) larger.tuples.push(tuples);
    for (const bolt of smaller.bolts) larger.bolts.add(bolt);
    larger.size += smaller.size;
    larger.working += smaller.working;
    larger.waitingSince = Math.min(larger.waitingSince, smaller.waitingSince);
    return larger;
  }
}

function addMember(tie: GrowingTie, owner: Roots, index: number): void {
  const last = tie.members[tie.members.length - 1];
  if (last?.owner === owner && last.end === index) last.end++;
  else tie.members.push({ owner, start: index, end: index + 1 });
  tie.size++;
  tie.working++;
}
