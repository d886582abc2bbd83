import type { Codec, Rows } from "../values/rows.ts";

/**
 * One running instance of a component, as the engine sees it: a subprocess on either protocol, a built-in, or a
 * simulation. A task never calls its events from inside one of these methods, nor from inside its constructor.
 */
export interface Task {
  /** The id of the process that leads the task's process group, while the task has one. */
  readonly pid?: number | undefined;
  /**
   * For a spout that can tell: how long its source is known to have had nothing new. Time in which the source could not
   * be reached does not count.
   */
  readonly quietMs?: number | undefined;
  /**
   * Sends a request to the task. Each request is followed by exactly one `answered` event, in order. Do not call it
   * before `ready`.
   */
  send(request: Request): void;
  /** Stops, or resumes, taking output from the task. */
  throttle(on: boolean): void;
  /** Asks a spout that has reported `waiting` to stop waiting and answer its current request. */
  interrupt(): void;
  /** Ends the task by force. `ended` follows, with `cause` in its description. */
  kill(cause: string): void;
  /** Ends the task in good order. `ended` follows. */
  close(): void;
}

/** Pairs of a first id and a count: `[1, 3, 9, 1]` is 1, 2, 3 and 9. */
export type IdRanges = readonly number[];

/**
 * A flat list of state entries: key, value, key, value. A null value deletes its key. The host does not interpret keys
 * or values.
 */
export type Entries = readonly (string | null)[];

export type Request =
  | TuplesRequest
  | { readonly command: "tick"; readonly seconds: number }
  | { readonly command: "heartbeat" | "flush" | "finish" | "activate" | "deactivate" }
  | { readonly command: "checkpoint" | "timers" }
  | { readonly command: "restore"; readonly entries: Entries }
  | { readonly command: "watermark"; readonly time: number; readonly reset?: boolean }
  | { readonly command: "next"; readonly count: number }
  | {
      readonly command: "ack" | "fail";
      readonly ids: IdRanges;
      /** For built-ins: those of the acked roots that ended as dead letters. */
      readonly setAside?: IdRanges;
    };

export interface TuplesRequest {
  readonly command: "tuples";
  /** The id of the first tuple; the others follow it. Ids start at 1 in each task. */
  readonly id: number;
  readonly count: number;
  readonly origin: Origin;
  /** The tuples, in pieces that may differ in codec. */
  readonly parts: readonly Rows[];
  /** For a bolt on event time: it rejects a tuple with a later time than this, in seconds since 1970. */
  readonly maxTime?: number | undefined;
}

/** Where tuples come from. There is one such object per sending task and stream. */
export interface Origin {
  readonly component: string;
  readonly task: number;
  readonly stream: string;
  readonly fields: readonly string[];
}

export interface TaskEvents {
  /** The task has loaded and prepared. It may emit before this. */
  ready(traits: Traits): void;
  /**
   * The task has emitted tuples. Returns the tasks that they went to if `needTaskIds` is set, and otherwise undefined.
   */
  emit(emit: Emit): readonly number[] | undefined;
  ack(ids: IdRanges): void;
  /**
   * The task has failed these tuples. `error` is the traceback, or undefined for an explicit fail or a rejection. With
   * a traceback, any one of the tuples may be the cause.
   */
  fail(ids: IdRanges, error: string | undefined, rejection?: Rejection): void;
  answered(answer: Answer): void;
  /**
   * Without `entries`, reports that the component has begun to use state. With `entries`, reports changes to its state:
   * a bolt does so when asked for a `checkpoint`, and a spout after each group of emits. `more` says that further
   * entries of the same report follow.
   */
  state(entries?: Entries, more?: boolean): void;
  /** A bolt is still working through a batch. */
  progress(): void;
  /** Some message of the protocol arrived. */
  alive(): void;
  /** A spout is blocked on its source, and may stay silent until its next message. */
  waiting(): void;
  /** The task and all its processes are gone. This is its last event. */
  ended(ending: Ending): void;
}

/** A bolt has turned tuples down for their event time, and they have changed no state. */
export interface Rejection {
  readonly reason: "late" | "future";
  /** Each tuple's event time in seconds, in the order of the ids. */
  readonly times: readonly number[];
}

export interface EventTimeTraits {
  /** Whether the bolt has time or session windows, so a tuple can be late. */
  readonly windows: boolean;
  readonly lateStream: boolean;
  /** How far, in seconds, the bolt's watermark stays behind the highest event time that it has seen. */
  readonly lateness: number;
}

export interface Traits {
  readonly protocol: "batch" | "classic" | "builtin";
  readonly codec: Codec | null;
  readonly hasFlush: boolean;
  readonly hasFinish: boolean;
  readonly hasProcessMany?: boolean;
  /**
   * Whether the host saves and restores the task's state. The task then starts from `TaskStart.stored`, reports `state`
   * events, and answers `checkpoint` and `restore` requests.
   */
  readonly durable?: boolean;
  /** Set for a bolt on event time whose adapter has the feature `event-time`. */
  readonly eventTime?: EventTimeTraits | undefined;
}

export interface Answer {
  /** A spout has no more tuples to emit. */
  readonly done?: boolean;
  /** The component has used a `state` that its adapter keeps only in memory, so the host cannot save it. */
  readonly stateful?: boolean;
  /** The seconds until the bolt's earliest wall-clock timer is due. */
  readonly timerIn?: number;
  /** The highest event time among the tuples of this request, less the bolt's lateness. */
  readonly eventTime?: number;
  /** How many tuples of this request went to the bolt's `late_stream`. */
  readonly late?: number;
  /** After a watermark: none of the task's later results belongs to a window that starts before this time. */
  readonly outputWatermark?: number;
  /**
   * In an answer to `next`: the spout reads several files or partitions, and some have records that it has not emitted.
   * Those may be older than the emitted ones. The spout notes where each file or partition ends when it sets this flag.
   * Once it has read all of them that far, it gives an answer without the flag.
   */
  readonly behind?: boolean;
  /** If a profile was asked for: the total seconds that this process has spent in the user's code and in the codec. */
  readonly profile?: { readonly user: number; readonly codec: number };
  /**
   * Describes input that a built-in spout knows it has missed. It is the rest of a sentence that starts with the
   * spout's name.
   */
  readonly loss?: string;
  /** The traceback of a hook that raised. */
  readonly error?: string;
}

/**
 * What an emit is anchored to. A number is the id of one input tuple. Ranges give the ids of several, and empty ranges
 * make the emit untracked. Null starts a new root that the host owns.
 */
export type Anchor = number | IdRanges | null;

export interface Emit {
  readonly stream: string;
  readonly rows: Rows;
  /** The receiving task of a direct emit. */
  readonly directTask?: number;
  /** Whether the sender wants to know which tasks get the tuple. It is allowed only if `rows` has a single row. */
  readonly needTaskIds?: boolean;
  /** For a bolt: `anchors[i]` is the anchor of the next `counts[i]` rows, or of one row if there are no counts. */
  readonly anchors?: readonly Anchor[];
  readonly counts?: readonly number[];
  /** Spouts: who replays these tuples when they fail. The default is the host. */
  readonly replay?: "host" | "spout" | "none";
  /** Spouts that want to hear outcomes: the id of the first tuple; the others follow it. */
  readonly id?: number;
  /**
   * Why this single row cannot be delivered, naming component, stream and field. Without a refusal, the stream is
   * declared, the width is right and every value is valid.
   */
  readonly refusal?: string;
}

export interface Ending {
  /**
   * `closed`: after `close`, with no fault. `terminated`: by a SIGTERM, SIGINT or SIGHUP that the host did not send.
   * `fatal`: a restart cannot help, so the run fails. `output-closed`: nobody reads this sink any more, so the run stops
   * quietly. `crashed`: anything else.
   */
  readonly kind: "closed" | "crashed" | "terminated" | "fatal" | "output-closed";
  /**
   * Whether the process was ended by a SIGKILL, SIGTERM, SIGINT or SIGHUP that the host did not send. That does not
   * show a fault in the program.
   */
  readonly fromOutside?: boolean;
  /** How the task ended, as the rest of a one-line sentence that starts with the task's name: "exited with code 3". */
  readonly description: string;
  /** The command, then the component's own traceback or last lines of stderr. */
  readonly details: string;
}
