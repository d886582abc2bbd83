import type { DeadLetter, StoredRoots } from "./dead-letter.ts";

/** State entries by key. Null deletes one. */
export type Changes = Map<string, string | null>;

/** What a checkpoint knows about the run, beside its tasks' entries. */
export interface Progress {
  /** Some bolt has used state. */
  readonly transactional: boolean;
  /** The spouts and bolts that have used state. */
  readonly stateful: readonly string[];
  /** The spouts that have never emitted, so that starting them over repeats nothing. */
  readonly silent?: readonly string[];
  /** The bolts that have acked something. */
  readonly worked: readonly string[];
  /** The bolts that define `finish`. */
  readonly finishing: readonly string[];
  readonly eventTime: readonly SavedEventTime[];
  /** The number of tasks of each component, where a change of scale may have made it differ from its `parallelism`. */
  readonly tasks?: Readonly<Record<string, number>>;
  /** The run has completed, and has stored all that its `finish` hooks emitted. Only an incremental run resumes from it. */
  readonly completed?: boolean;
}

export interface SavedEventTime {
  readonly bolt: string;
  readonly watermark: number;
  /** A user has set the watermark back, and the bolt's tasks have not been told yet. */
  readonly isReset?: boolean;
  /** The lowest `Answer.outputWatermark` of the bolt's tasks. */
  readonly output?: number | undefined;
  /** The highest time from each input. */
  readonly seen: readonly (readonly [input: string, time: number])[];
}

export interface Checkpoint {
  readonly progress: Progress;
  /**
   * The changes to each task's state, by slot. A slot names a task across runs, by its component and its index there.
   */
  readonly changes: ReadonlyMap<string, Changes>;
  /** The roots from before the spouts' positions that have not passed the gate. A resumed run sends them again. */
  readonly carried: readonly StoredRoots[];
}

/** What is stored in one transaction. */
export interface Commit {
  readonly newLetters: readonly DeadLetter[];
  /** The ids of dead letters whose replay has ended. */
  readonly spentLetters: readonly number[];
  readonly checkpoint: Checkpoint | undefined;
}

/** The engine's durable storage. */
export interface RunStore {
  /** The id of the first dead letter that this run stored. Later ones have higher ids. */
  readonly firstLetterId?: number | undefined;
  /** The checkpoint that this run resumes from. */
  readonly resumed: Pick<Checkpoint, "progress" | "carried"> | undefined;
  /** Starting over would lose nothing and repeat nothing, so a run that is about to finish need not checkpoint. */
  readonly disposable: boolean;
  /** False for a run that only replays dead letters and has no checkpoint to add them to. */
  readonly keepsCheckpoints: boolean;
  /** The store holds a checkpoint that the next run would resume from. */
  readonly resumable: boolean;
  /** How many dead letters of the runs that this one resumed are still stored. */
  countEarlierLetters(): number;
  /** Whether the next run would carry on from a checkpoint with this progress. */
  wouldResume(progress: Progress): boolean;
  entries(slot: string): Iterable<readonly [string, string]>;
  entry(slot: string, key: string): string | undefined;
  /** Writes the commit to the disk, and then calls `done`. If that failed, `done` gets the cause. */
  commit(commit: Commit, done: (error?: string) => void): void;
}

export function slotOf(component: string, index: number): string {
  return `${component}/${index}`;
}

/**
 * Returns the bolts that define `finish` and have acked tuples without using state. After a resume, their `finish`
 * knows nothing of those tuples.
 */
export function forgetfulBolts({ finishing, worked, stateful }: Progress): string[] {
  return finishing.filter((name) => worked.includes(name) && !stateful.includes(name));
}
