import type { StartTask } from "../../model/task-start.ts";
import type { CommitParts } from "../commit/commit-parts.ts";
import type { CommitPath } from "../commit/commit-path.ts";
import type { Services } from "../failure/services.ts";

/** What the workers of one running engine share. */
export interface RunContext extends Services, CommitPath {
  readonly parts: CommitParts;
  readonly startTask: StartTask;
  /** Whether the run has been told to stop. */
  isStopping(): boolean;
  /** Ends the run quietly, because nobody reads its output. */
  outputClosed(): void;
}
