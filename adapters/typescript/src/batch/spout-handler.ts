import type { Connection } from "../driver.ts";
import type { SpoutHooks } from "../hooks.ts";
import type { Route, SpoutOutbox } from "../outbox.ts";
import { SpoutDriver } from "../spout-driver.ts";
import { stateMessages } from "../state/state-store.ts";
import { attempt } from "../traceback.ts";
import type { BatchOutbox } from "./batch-outbox.ts";
import { idsIn } from "./id-ranges.ts";
import type { Handler, Request } from "./requests.ts";

export class SpoutHandler implements Handler {
  readonly #spout: SpoutHooks;
  readonly #tracker: Tracker;
  readonly #driver: SpoutDriver;

  constructor(spout: SpoutHooks, connection: Connection, outbox: BatchOutbox) {
    this.#spout = spout;
    this.#tracker = new Tracker(spout, outbox);
    const driver = new SpoutDriver(spout, connection, outbox, this.#tracker);
    this.#driver = driver;
    driver.onFirstUseOfState = () => {
      outbox.send({ command: "state" });
      outbox.sendWithState({
        agrees: () => driver.isConsistent,
        changes(hasEmits) {
          const entries = driver.store.checkpoint();
          return hasEmits || entries.length > 0 ? stateMessages(entries) : [];
        },
      });
    };
  }

  async answer(request: Request): Promise<object> {
    const mayBeNews = request.command === "next" || !this.#driver.exhausted;
    const error = await this.#perform(request);
    return { ...this.#driver.syncKeys(error), ...(mayBeNews && this.#driver.exhausted && { done: true }) };
  }

  interrupt(forGood: boolean): void {
    if (forGood) this.#driver.stopWaiting();
    else this.#driver.interrupt();
  }

  async #perform(request: Request): Promise<string | undefined> {
    const driver = this.#driver;
    switch (request.command) {
      case "next":
        return driver.turn(request.count);
      case "ack":
      case "fail":
        return driver.tell(request.command, this.#tracker.takeOwnIds(request.ids));
      case "prepare":
        return driver.prepare();
      case "activate":
        return driver.runHook(() => this.#spout.activate?.());
      case "deactivate":
        return driver.runHook(() => this.#spout.deactivate?.());
      case "restore":
        return attempt(() => driver.store.restore(request.entries ?? []));
      default:
        return undefined;
    }
  }
}

/** Decides who replays each tuple of a spout, and remembers the spout's own id if the spout wants the outcome. */
class Tracker implements SpoutOutbox {
  readonly #spout: SpoutHooks;
  readonly #outbox: BatchOutbox;
  readonly #ownIds = new Map<number, unknown>();
  #lastId = 0;

  constructor(spout: SpoutHooks, outbox: BatchOutbox) {
    this.#spout = spout;
    this.#outbox = outbox;
  }

  emit(route: Route, values: readonly unknown[], id: unknown, tracked: boolean): void {
    if (tracked && id !== undefined && (this.#spout.ack || this.#spout.fail)) {
      this.#ownIds.set(++this.#lastId, id);
      this.#outbox.spoutEmit(route, values, this.#spout.fail ? "spout" : "host", this.#lastId);
    } else {
      this.#outbox.spoutEmit(route, values, tracked ? "host" : "none", 0);
    }
  }

  betweenCalls(): void {
    this.#outbox.flushIfDue();
  }

  setWaiting(waiting: boolean): void {
    this.#outbox.setWaiting(waiting);
  }

  takeOwnIds(ranges: readonly number[]): unknown[] {
    const ownIds: unknown[] = [];
    for (const id of idsIn(ranges)) {
      const ownId = this.#ownIds.get(id);
      if (this.#ownIds.delete(id)) ownIds.push(ownId);
    }
    return ownIds;
  }
}
