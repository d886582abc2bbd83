import { getOrCreate } from "../../base/maps.ts";
import type { StoredRoots } from "../../model/dead-letter.ts";
import type { ReplayedLetters } from "../failure/replayed-letters.ts";
import type { RunContext } from "../tasks/run-context.ts";
import { RootSource } from "../tracking/root-source.ts";
import { FIRST_TRY, Roots } from "../tracking/roots.ts";
import type { TaskGraph } from "./task-graph.ts";

type Letter = StoredRoots & { readonly id: number };

/** Dead letters to send again. Each names a component and a stream that the topology has, and fits that stream. */
export interface Replay {
  readonly letters: Iterator<Letter>;
  /** Called when no more will be sent, and all that were sent have left the store. Some may be dead letters again. */
  done(replayed: number, failedAgain: number, late: number): void;
}

/** Sends stored dead letters as new roots of the component that first emitted them, as fast as there is room. */
export class LetterReplay {
  /** Some letters have not been sent yet. */
  hasMore = true;
  private readonly replay: Replay;
  private readonly tasks: TaskGraph;
  private readonly run: RunContext;
  /** The root sources for the letters, by the number of attempts that their roots get. */
  private readonly sources = new Map<number, RootSource>();
  private readonly progress: ReplayedLetters;
  private sent = 0;
  private next: IteratorResult<Letter> | undefined;

  constructor(replay: Replay, tasks: TaskGraph, run: RunContext) {
    this.replay = replay;
    this.tasks = tasks;
    this.run = run;
    this.progress = run.parts.letters.startReplay();
  }

  stop(): void {
    this.next = { done: true, value: undefined };
  }

  /** Sends as many letters as there is room for. Returns true while the replay goes on, and false once it is over. */
  step(): boolean {
    this.next ??= this.replay.letters.next();
    while (!this.next.done && this.trySend(this.next.value)) this.next = this.replay.letters.next();
    this.hasMore = !this.next.done;
    if (this.hasMore || this.progress.removed < this.sent) return true;
    this.replay.done(this.sent, this.progress.failedAgain, this.progress.late);
    return false;
  }

  private trySend(letter: Letter): boolean {
    const { parts, dispatcher, failures } = this.run;
    const { id, rows } = letter;
    const {
      route,
      refusal,
      source: { attempts },
    } = this.tasks.routeFor(letter);
    const source = getOrCreate(this.sources, attempts, () => new RootSource(attempts));
    if (parts.gate.roomFor(letter.source, route.edges) === 0 || source.room <= 0) return false;
    const init = {
      source,
      route,
      rows,
      id,
      listener: this.progress.outcomes,
      serial: parts.serials.take(1),
      isLetter: true,
    };
    const roots = new Roots(init, { ...FIRST_TRY, isRetry: true });
    this.sent++;
    if (refusal === undefined) dispatcher.launch(roots);
    else failures.refuse(roots, refusal);
    this.run.scheduler.requestStep();
    return true;
  }
}
