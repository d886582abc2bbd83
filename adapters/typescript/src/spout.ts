import { Component, driverOf } from "./component.ts";
import type { Row, SpoutEmitOptions } from "./options.ts";
import { runComponent } from "./serve.ts";
import type { SpoutDriver } from "./spout-driver.ts";

/** Extend this class to write a spout, which brings tuples in. `Id` is the type of the ids that it gives them. */
export abstract class Spout<Id = unknown> extends Component<SpoutDriver> {
  /** Emits any number of tuples, or none if there is nothing just now. */
  abstract nextTuple(): unknown;
  /** Runs when the tuple with this id has been fully processed. */
  ack?(id: Id): unknown;
  /** Runs when the tuple with this id has failed. A spout that defines this hook must replay such tuples itself. */
  fail?(id: Id): unknown;
  activate?(): unknown;
  deactivate?(): unknown;

  emit(values: Row, options?: SpoutEmitOptions<Id>): void {
    driverOf(this).emit(values, options, false);
  }

  /** Emits at once, and resolves to the tasks that the tuple went to. */
  emitForTaskIds(values: Row, options?: SpoutEmitOptions<Id>): Promise<number[]> {
    const driver = driverOf(this);
    driver.emit(values, options, true);
    return driver.taskIds(options);
  }

  /** Says that there are no more tuples. */
  done(): void {
    driverOf(this).markDone();
  }

  /**
   * Waits in `nextTuple` on a source that may stay quiet for any length of time. `source` is a promise, or a function
   * that takes an `AbortSignal` and returns a promise. The signal aborts when the host needs the spout to answer, as on
   * Ctrl-C. If the source ignores the signal, the wait goes on, so its result is not lost.
   */
  waiting<Result>(source: PromiseLike<Result> | ((signal: AbortSignal) => PromiseLike<Result>)): Promise<Result> {
    return driverOf(this).wait(source);
  }

  run(): void {
    runComponent({ role: "spout", component: this });
  }
}
