import type { Parcel } from "../../model/dead-letter.ts";
import type { Recovery } from "../failure/recovery.ts";
import { ReplayedLetters } from "../failure/replayed-letters.ts";
import { RootSource, Roots, type Serials } from "../tracking/roots.ts";
import type { Crew } from "./crew.ts";

/** Dead letters to send again. Each names a component and a stream that the topology has, and fits that stream. */
export interface Replay {
  readonly letters: Iterator<Parcel & { readonly id: number }>;
  /** Nothing more will be sent, and all that was has left the store: some of them as dead letters again. */
  done(replayed: number, failedAgain: number): void;
}

/** Feeds stored dead letters back in as new roots of the component that first emitted them, as there is room. */
export class LetterFeed {
  private readonly replay: Replay;
  private readonly crew: Crew;
  private readonly recovery: Recovery;
  private readonly serials: Serials;
  /** By their number of attempts. */
  private readonly sources = new Map<number, RootSource>();
  private readonly replayed = new ReplayedLetters();
  private sent = 0;
  private next: ReturnType<Replay["letters"]["next"]> | undefined;

  constructor(replay: Replay, crew: Crew, recovery: Recovery, serials: Serials) {
    this.replay = replay;
    this.crew = crew;
    this.recovery = recovery;
    this.serials = serials;
    recovery.replayed = this.replayed;
    crew.otherInput = true;
  }

  stop(): void {
    this.next = { done: true, value: undefined };
  }

  /** Returns false once the feed is over. */
  step(): boolean {
    this.next ??= this.replay.letters.next();
    while (!this.next.done && this.send(this.next.value)) this.next = this.replay.letters.next();
    this.crew.otherInput = !this.next.done;
    if (!this.next.done || this.replayed.removed < this.sent) return true;
    this.replay.done(this.sent, this.replayed.failedAgain);
    return false;
  }

  /** Returns false if there is no room. */
  private send(letter: Parcel & { readonly id: number }): boolean {
    const { id, rows } = letter;
    const {
      outlet,
      directTask,
      refusal,
      source: { attempts },
    } = this.crew.pathFor(letter);
    const source = this.sources.get(attempts) ?? new RootSource(attempts);
    this.sources.set(attempts, source);
    if (outlet.room === 0 || source.room <= 0) return false;
    const roots = new Roots({
      source,
      outlet,
      rows,
      directTask,
      id,
      listener: this.replayed.outcomes,
      serial: this.serials.take(1),
      stored: true,
    });
    roots.resent = true;
    this.sent++;
    if (refusal === undefined) this.recovery.launch(roots);
    else
      this.recovery.refuse(roots, {
        reason: "refused",
        component: letter.source,
        task: outlet.origin.task,
        error: refusal,
      });
    return true;
  }
}
