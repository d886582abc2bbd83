// What the commit path needs from the tasks. The workers in engine/tasks implement these interfaces.
import type { Progress } from "../../model/run-store.ts";
import type { Origin } from "../../model/task.ts";
import type { Bolt, Spout } from "../../model/topology.ts";
import type { Inbox } from "../routing/inbox.ts";
import type { OutputStream } from "../routing/output-stream.ts";
import type { Delivery } from "../routing/tuples.ts";
import type { RootSource } from "../tracking/root-source.ts";
import type { Positions } from "./positions.ts";
import type { TaskState } from "./task-state.ts";
import type { Watermark } from "./watermark.ts";

export interface BoltParticipant {
  readonly bolt: Bolt;
  readonly inbox: Inbox;
  readonly state: TaskState;
  /** Tracks the roots that the task starts itself, and the withheld output that is sent to the task as new roots. */
  readonly source: RootSource;
  /** Whether the task is starting, has tuples queued, or has a request that it has not answered. */
  readonly isBusy: boolean;
  /** Whether the task has tuples queued, or is working on a batch. */
  readonly isFed: boolean;
  /** Whether the task has tuples that it has neither acked nor failed. */
  readonly isHolding: boolean;
  /**
   * Whether the task can be expected to settle the tuples that it holds. A bolt that gets only untracked tuples need
   * never ack, so it may have finished with them long ago.
   */
  readonly isExpectedToAck: boolean;
  /** When the task last did something with its tuples. */
  readonly workedAt: number;
  readonly nextTickAt: number;
  /** Whether the task has a `finish` hook or wall-clock timers, and has not been sent `finish`. */
  readonly awaitsFinish: boolean;
  readonly hasBegunFinish: boolean;
  /** Whether the task is a sink that can cut its output back to the length that a checkpoint has stored. */
  readonly canRewindOutput: boolean;
  /** Whether the task has been asked for the changes to its state, and has not answered. */
  readonly owesChanges: boolean;
  /** Whether the task may have emitted for a tuple that it has not settled. */
  readonly hasPartialOutput: boolean;
  /**
   * Whether a rollback would make the task count tuples twice: it keeps totals outside `state`, and has added tuples of
   * this epoch to them.
   */
  readonly wouldCountTwice: boolean;
  /** Whether it has had enough time to settle what it holds, if it is ever going to. */
  hasHadTimeToSettle(): boolean;
  /** Whether it may be sent a watermark now. */
  mayRunHooks(): boolean;
  /** Asks it to settle what it holds, if it has a `flush` hook and was not asked since its last tuple. */
  flush(): void;
  askForChanges(): void;
  saveState(): void;
  rollBackState(): void;
  advanceTo(watermark: number): void;
  /** See `SentBatches.moveToTree`. */
  moveInFlightTo(node: number): Delivery[];
}

export interface SpoutParticipant {
  readonly spout: Spout;
  /** Its place among its spout's tasks, from 0. */
  readonly index: number;
  readonly source: RootSource;
  readonly positions: Positions;
  /** Whether the task keeps its position in state. */
  readonly hasPosition: boolean;
  readonly hasEmitted: boolean;
  /** Whether the task has nothing to give just now, or is not being asked. */
  readonly isQuiet: boolean;
  /**
   * The lowest serial number among the failed roots that were handed back to the spout and that it has yet to emit
   * again.
   */
  readonly oldestToReplay: number;
}

/** The roots that one bolt task has started. */
export interface BoltSource {
  readonly component: string;
  readonly index: number;
  readonly source: RootSource;
}

export interface Participants {
  readonly spouts: readonly SpoutParticipant[];
  /** Each bolt's tasks come after those of the bolts that feed it. */
  readonly bolts: readonly BoltParticipant[];
  readonly watermarks: readonly Watermark[];
  /**
   * Returns the root source of each bolt task. A task that a change of scale has removed is included while it has
   * unfinished roots.
   */
  boltSources(): BoltSource[];
  streamOf(origin: Origin): OutputStream;
  progress(): Progress;
}
