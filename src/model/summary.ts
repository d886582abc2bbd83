import type { Traits } from "./task.ts";

/** One component's counts. For a spout, `acked` and `failed` count the outcomes of its roots. */
export interface ComponentSummary {
  tasks: number;
  protocol: Traits["protocol"] | null;
  codec: Traits["codec"];
  received: number;
  emitted: number;
  acked: number;
  failed: number;
  /** Roots of this component that the host sent again. */
  replayed: number;
  restarts: number;
}

export interface Summary {
  /** `completed`: the input ended. `stopped`: it was told to stop, and drained. `aborted`: it stopped without draining. */
  readonly status: "completed" | "stopped" | "aborted" | "output-closed" | "failed";
  readonly exit_code: 0 | 1 | 3;
  readonly seconds: number;
  /** The part of `seconds` that passed until every task was ready. */
  readonly startup_seconds: number;
  readonly dead_letters: number;
  /** Tracked roots that had no outcome yet when the run ended. */
  readonly unfinished: number;
  /** What the result may lack, beside the dead letters. */
  readonly losses: readonly string[];
  /** The next run will carry on from this one's checkpoint. */
  readonly resumes: boolean;
  /** Why the run failed. */
  readonly error?: string;
  readonly components: Readonly<Record<string, ComponentSummary>>;
}

export function emptyCounts(tasks: number): ComponentSummary {
  return { tasks, protocol: null, codec: null, received: 0, emitted: 0, acked: 0, failed: 0, replayed: 0, restarts: 0 };
}
