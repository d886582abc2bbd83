import { BoltDriver } from "../bolt-driver.ts";
import { prepareBolt, timeFeature } from "../bolt-setup.ts";
import type { Connection } from "../driver.ts";
import type { BoltHooks } from "../hooks.ts";
import { stateMessages } from "../state/state-store.ts";
import type { Firing } from "../time/timer-service.ts";
import { attempt } from "../traceback.ts";
import { Input, Rows } from "../tuple.ts";
import { InputBatch } from "../tuple-batch.ts";
import type { BatchOutbox } from "./batch-outbox.ts";
import type { Handler, Request, Tuples } from "./requests.ts";

export class BoltHandler implements Handler {
  readonly #bolt: BoltHooks;
  readonly #outbox: BatchOutbox;
  readonly #driver: BoltDriver;
  /** The number of `process` calls whose promise has not settled yet. */
  #running = 0;
  #onCallEnd: (() => void) | undefined;

  constructor(bolt: BoltHooks, connection: Connection, outbox: BatchOutbox) {
    this.#bolt = bolt;
    this.#outbox = outbox;
    this.#driver = new BoltDriver(bolt, connection, outbox);
    this.#driver.onFirstUseOfState = () => outbox.flush({ command: "state" });
  }

  async loadTimerService(): Promise<void> {
    const driver = this.#driver;
    if (!driver.connection.stateIsSaved || timeFeature(this.#bolt) === undefined) return;
    const { TimerService } = await import("../time/timer-service.ts");
    driver.timerService = new TimerService(this.#bolt, driver.store, driver.connection);
  }

  async answer(request: Request): Promise<object> {
    if (request.command !== "tuples" && request.command !== "heartbeat") await this.drain();
    const { timerService } = this.#driver;
    timerService?.beginRequest(request);
    const error = await this.#perform(request);
    for (const message of timerService?.rejections.take() ?? []) this.#outbox.flush(message);
    return { ...this.#driver.syncKeys(error), ...timerService?.endRequest(request) };
  }

  async drain(): Promise<void> {
    while (this.#running > 0) await this.#callEnd();
  }

  async #perform(request: Request): Promise<string | undefined> {
    const bolt = this.#bolt;
    const driver = this.#driver;
    switch (request.command) {
      case "tuples":
        await this.#process(request);
        return undefined;
      case "prepare":
        return prepareBolt(bolt, driver);
      case "tick":
        return driver.runHook(() => bolt.processTick?.(request.seconds));
      case "flush":
        return driver.runHook(() => bolt.flush?.());
      case "finish":
        return (await this.#fire(driver.timerService?.fireAtEnd())) ?? driver.runHook(() => bolt.finish?.());
      case "timers":
        return this.#fire(driver.timerService?.fireByWallClock());
      case "watermark":
        return this.#fire(driver.timerService?.fireByWatermark(request.time, request.reset));
      case "restore":
        return attempt(() => driver.store.restore(request.entries ?? []));
      case "checkpoint":
        return attempt(() => {
          for (const message of stateMessages(driver.store.checkpoint())) this.#outbox.flush(message);
        });
      default:
        return undefined;
    }
  }

  async #process(request: Tuples): Promise<void> {
    const { context, concurrency } = this.#driver.connection;
    const rows = new Rows(context, request, request.values, request.count);
    if (this.#bolt.processMany) return this.#driver.processMany(new InputBatch(request.id, rows, request.count));
    for (let row = 0; row < request.count; ) {
      while (this.#running >= concurrency) await this.#callEnd();
      const [next, pending] = this.#processFrom(row, request, rows);
      row = next;
      if (pending && concurrency > 1) this.#runAlongside(pending);
      else await pending;
      this.#outbox.showProgress();
    }
  }

  /** Processes rows from `first` until a call of `process` returns a promise. Returns the next row and that promise. */
  #processFrom(first: number, request: Tuples, rows: Rows): [next: number, pending?: Promise<void>] {
    for (let row = first; row < request.count; row++) {
      const pending = this.#driver.process(new Input(request.id + row, rows, row * rows.width));
      if (pending) return [row + 1, pending];
      this.#outbox.showProgress();
    }
    return [request.count];
  }

  async #runAlongside(call: Promise<void>): Promise<void> {
    this.#running++;
    await call;
    this.#running--;
    this.#driver.flushSoon();
    this.#onCallEnd?.();
  }

  #callEnd(): Promise<void> {
    return new Promise((resolve) => {
      this.#onCallEnd = resolve;
    });
  }

  /** Runs the hooks of due timers and windows. It stops at the first that throws, because the host then rolls back. */
  async #fire(firings: Iterable<Firing> = []): Promise<string | undefined> {
    for (const firing of firings) {
      this.#driver.useState("timers");
      const error = await this.#driver.runHook(firing);
      if (error !== undefined) return error;
      this.#outbox.showProgress();
    }
    return undefined;
  }
}
