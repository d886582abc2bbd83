import type { Bolt } from "../bolt.ts";
import { BoltRunner } from "../bolt-runner.ts";
import { prepareBolt, timeFeature } from "../bolt-setup.ts";
import type { Session } from "../runner.ts";
import { stateMessages } from "../state/store.ts";
import type { Firing } from "../time/timer-service.ts";
import { attempt } from "../traceback.ts";
import { Input, Rows } from "../tuple.ts";
import { InputBatch } from "../tuple-batch.ts";
import type { BatchLink } from "./batch-link.ts";
import type { Handler, Request, Tuples } from "./requests.ts";

export class BoltHandler implements Handler {
  readonly #bolt: Bolt<unknown>;
  readonly #link: BatchLink;
  readonly #runner: BoltRunner;
  /** How many `process` calls have returned a promise that is unsettled. */
  #running = 0;
  #onCallEnd: (() => void) | undefined;

  constructor(bolt: Bolt<unknown>, session: Session, link: BatchLink) {
    this.#bolt = bolt;
    this.#link = link;
    this.#runner = new BoltRunner(bolt, session, link);
    this.#runner.onFirstUseOfState = () => link.flush({ command: "state" });
  }

  async loadTimerService(): Promise<void> {
    const runner = this.#runner;
    if (!runner.session.stateIsSaved || timeFeature(this.#bolt) === undefined) return;
    const { TimerService } = await import("../time/timer-service.ts");
    runner.timerService = new TimerService(this.#bolt, runner.store, runner.session.now);
  }

  async answer(request: Request): Promise<object> {
    if (request.command !== "tuples" && request.command !== "heartbeat") await this.drain();
    const error = await this.#perform(request);
    return { ...this.#runner.syncKeys(error), ...this.#runner.timerService?.endRequest() };
  }

  async drain(): Promise<void> {
    while (this.#running > 0) await this.#callEnd();
  }

  async #perform(request: Request): Promise<string | undefined> {
    const bolt = this.#bolt;
    const runner = this.#runner;
    switch (request.command) {
      case "tuples":
        await this.#process(request);
        return undefined;
      case "prepare":
        return prepareBolt(bolt, runner);
      case "tick":
        return runner.runHook(() => bolt.processTick?.(request.seconds));
      case "flush":
        return runner.runHook(() => bolt.flush?.());
      case "finish":
        return (await this.#fire(runner.timerService?.fireAtEnd())) ?? runner.runHook(() => bolt.finish?.());
      case "timers":
        return this.#fire(runner.timerService?.fireByWallClock());
      case "watermark":
        return this.#fire(runner.timerService?.fireByWatermark(request.time));
      case "restore":
        return attempt(() => runner.store.restore(request.entries ?? []));
      case "checkpoint":
        return attempt(() => {
          for (const message of stateMessages(runner.store.checkpoint())) this.#link.flush(message);
        });
      default:
        return undefined;
    }
  }

  async #process(request: Tuples): Promise<void> {
    const { context, concurrency } = this.#runner.session;
    const rows = new Rows(context, request, request.values, request.count);
    if (this.#bolt.processMany) return this.#runner.processMany(new InputBatch(request.id, rows, request.count));
    for (let row = 0; row < request.count; ) {
      while (this.#running >= concurrency) await this.#callEnd();
      const [next, pending] = this.#processFrom(row, request, rows);
      row = next;
      if (pending && concurrency > 1) this.#runAlongside(pending);
      else await pending;
      this.#link.showProgress();
    }
  }

  /** Goes on from `first` for as long as `process` is synchronous. */
  #processFrom(first: number, request: Tuples, rows: Rows): [next: number, pending?: Promise<void>] {
    for (let row = first; row < request.count; row++) {
      const pending = this.#runner.process(new Input(request.id + row, rows, row * rows.width));
      if (pending) return [row + 1, pending];
      this.#link.showProgress();
    }
    return [request.count];
  }

  async #runAlongside(call: Promise<void>): Promise<void> {
    this.#running++;
    await call;
    this.#running--;
    this.#runner.flushSoon();
    this.#onCallEnd?.();
  }

  #callEnd(): Promise<void> {
    return new Promise((resolve) => {
      this.#onCallEnd = resolve;
    });
  }

  /** Stops at the first hook that throws, since the host then rolls back. */
  async #fire(firings: Iterable<Firing> = []): Promise<string | undefined> {
    for (const firing of firings) {
      this.#runner.useState("timers");
      const error = await this.#runner.runHook(firing);
      if (error !== undefined) return error;
      this.#link.showProgress();
    }
    return undefined;
  }
}
