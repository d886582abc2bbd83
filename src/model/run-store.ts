import type { DeadLetter, Parcel } from "./dead-letter.ts";

/** State entries by key. Null deletes one. */
export type Changes = Map<string, string | null>;

/** What a checkpoint knows about the run, beside its tasks' entries. */
export interface Progress {
  /** A bolt has used state, so every checkpoint is taken with the topology settled. */
  readonly transactional: boolean;
  /** The spouts and bolts that have used state. */
  readonly stateful: readonly string[];
  /** The bolts that have acked something. */
  readonly worked: readonly string[];
  /** The bolts that define `finish`. */
  readonly finishing: readonly string[];
  readonly eventTime: readonly SavedEventTime[];
  /** An incremental run reached the end of its input, and the sinks hold what its `finish` hooks emitted. */
  readonly completed?: boolean;
}

export interface SavedEventTime {
  readonly bolt: string;
  readonly watermark: number;
  /** The highest time from each input. */
  readonly seen: readonly (readonly [input: string, time: number])[];
}

export interface Checkpoint {
  readonly progress: Progress;
  /** By slot, which names a task in a way that lasts: its component and its index there. */
  readonly changes: ReadonlyMap<string, Changes>;
  /** Roots from before the spouts' positions that are still to be retried. */
  readonly carried: readonly Parcel[];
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
  readonly keepsCheckpoints: boolean;
  /** The input is finite files, so a resumed run gets all that came after its checkpoint again. */
  readonly rereadsInput: boolean;
  /** It holds a checkpoint that the next run would carry on from. */
  readonly resumable: boolean;
  /** How many dead letters of the runs that this one resumed are still stored. */
  countEarlierLetters(): number;
  /** Whether the next run would carry on from a checkpoint with this progress. */
  wouldResume(progress: Progress): boolean;
  entries(slot: string): Iterable<readonly [string, string]>;
  entry(slot: string, key: string): string | undefined;
  /** Stores it durably, then calls back; with the cause, if it could not. */
  commit(commit: Commit, done: (error?: string) => void): void;
}

export function slotOf(component: string, index: number): string {
  return `${component}/${index}`;
}
