import type { BoltDriver } from "./bolt-driver.ts";
import { Component, driverOf } from "./component.ts";
import type { BoltEmitOptions, Row, TimerOptions } from "./options.ts";
import { runComponent } from "./serve.ts";
import type { Key } from "./state/keys.ts";
import type { Time } from "./time/seconds.ts";
import type { Tuple } from "./tuple.ts";
import type { Batch } from "./tuple-batch.ts";
import type { Emittable, Value } from "./values/value.ts";

/** Extend this class to write a bolt, which processes tuples. `Fields` gives the type of each input field. */
export abstract class Bolt<Fields = Record<string, Value>> extends Component<BoltDriver> {
  /** If this is true, an input is acked when `process` returns. */
  autoAck = true;
  /** If this is true, the emits of `process` are anchored to its input. */
  autoAnchor = true;
  /** How many seconds a tuple's event time may be behind the highest event time so far. The default is 0. */
  declare lateness?: number;

  /** Handles one input. If it throws, its emits are dropped, the input fails, and the bolt keeps running. */
  process?(tuple: Tuple<Fields>): unknown;
  /** Handles a batch of inputs, in place of `process`. Its emits are anchored to the whole batch. */
  processMany?(batch: Batch<Fields>): unknown;
  /** Returns the time at which a tuple happened. Timers and windows then follow that time and not the wall clock. */
  eventTime?(tuple: Tuple<Fields>): Time;
  /** Runs when the timer of `key` is due. `time` is the time that the timer was set for. */
  onTimer?(key: Key, time: number): unknown;
  /** Runs on each tick. `seconds` is the interval that the bolt's `tick` setting gives. */
  processTick?(seconds: number): unknown;
  /** Runs when the host needs the bolt to ack or fail every tuple that it holds. */
  flush?(): unknown;
  /** Runs when the input has ended. */
  finish?(): unknown;

  emit(values: Row, options?: BoltEmitOptions): void {
    driverOf(this).emit(values, options, false);
  }

  /** Emits at once, and resolves to the tasks that the tuple went to. */
  emitForTaskIds(values: Row, options?: BoltEmitOptions): Promise<number[]> {
    const driver = driverOf(this);
    driver.emit(values, options, true);
    return driver.taskIds(options);
  }

  /** Emits one tuple per row. There is one column per field, and all are equally long. */
  emitColumns(columns: readonly ArrayLike<Emittable>[], options?: BoltEmitOptions): void {
    const driver = driverOf(this);
    const isColumn = (column: ArrayLike<Emittable>) =>
      typeof column === "object" && column?.length === columns[0].length;
    if (!(columns[0]?.length >= 0) || !columns.every(isColumn)) {
      throw new TypeError("emitColumns takes an array of equally long arrays, as in emitColumns([words, counts]).");
    }
    const values: Emittable[] = [];
    for (let row = 0; row < columns[0].length; row++) {
      for (let field = 0; field < columns.length; field++) values[field] = columns[field][row];
      driver.emit(values, options, false);
    }
  }

  /** Makes `onTimer` run for this key at the time `when`. A key has one timer, so setting it again moves it. */
  setTimer(key: Key, when: TimerOptions): void {
    driverOf(this).useTimerService("timers").setTimer(key, when);
  }

  cancelTimer(key: Key): void {
    driverOf(this).useTimerService("timers").cancelTimer(key);
  }

  ack(tuple: Tuple<unknown>): void {
    driverOf(this).settle(tuple, "ack");
  }

  fail(tuple: Tuple<unknown>): void {
    driverOf(this).settle(tuple, "fail");
  }

  run(): void {
    runComponent({ role: "bolt", component: this });
  }
}
