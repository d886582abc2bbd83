import { Component, type EmitOptions, type Row, runnerOf } from "./component.ts";
import { runSession } from "./session.ts";
import type { SpoutRunner } from "./spout-runner.ts";

export interface SpoutEmitOptions<Id = unknown> extends EmitOptions {
  /** Handed back to `ack` or `fail`. It never leaves this process, so it can be anything. */
  readonly id?: Id;
  /** `false` sends a tuple that is never acked, failed or replayed. */
  readonly tracked?: boolean;
}

/** A source of tuples. `Id` is the type of the ids that it gives them. */
export abstract class Spout<Id = unknown> extends Component<SpoutRunner> {
  /** Emits any number of tuples, or none if there is nothing just now. */
  abstract nextTuple(): unknown;
  /** The tuple with this id is fully processed. */
  ack?(id: Id): unknown;
  /** The tuple with this id has failed. A spout that defines this replays such tuples itself. */
  fail?(id: Id): unknown;
  activate?(): unknown;
  deactivate?(): unknown;

  emit(values: Row, options?: SpoutEmitOptions<Id>): void {
    runnerOf(this).emit(values, options, false);
  }

  /** Emits at once, and resolves to the tasks that the tuple went to. */
  emitForTaskIds(values: Row, options?: SpoutEmitOptions<Id>): Promise<number[]> {
    const runner = runnerOf(this);
    runner.emit(values, options, true);
    return runner.taskIds(options);
  }

  /** Says that there are no more tuples. */
  done(): void {
    runnerOf(this).markDone();
  }

  /**
   * Waits in `nextTuple` on a source that may stay quiet for any length of time. The signal aborts when the host needs
   * the spout's attention. A source that ignores it is left waiting, so its result is not lost.
   */
  waiting<Result>(source: PromiseLike<Result> | ((signal: AbortSignal) => PromiseLike<Result>)): Promise<Result> {
    return runnerOf(this).wait(source);
  }

  run(): void {
    runSession({ role: "spout", component: this });
  }
}
