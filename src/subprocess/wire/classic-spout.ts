import { eachId } from "../../model/id-ranges.ts";
import type { IdRanges, Request } from "../../model/task.ts";
import { classicTraits, passClassicEmit } from "./classic.ts";
import type { Driver, Link } from "./driver.ts";
import { encode } from "./encode.ts";
import type { Message } from "./message.ts";
import { type SpoutCommand, SpoutTurns } from "./spout-turns.ts";

/** The longest time for which the driver repeats the `next` command to serve one `next` request of the engine. */
const NEXT_MS = 10;

type Turn = readonly [command: SpoutCommand, id?: Buffer];

/**
 * Drives a classic spout, as Storm's ShellSpout does. Each request of the engine becomes a series of turns. A turn is
 * one command and the `sync` that answers it, and only one turn is in progress at a time.
 */
export class ClassicSpout implements Driver {
  readonly #link: Link;
  readonly #turns: SpoutTurns;
  /** The requests that are not answered yet. The first one is in progress. */
  readonly #requests: Request[] = [];
  /**
   * Maps the id that the engine uses for a root to the spout's own id, which is kept exactly as the spout encoded it.
   */
  readonly #ownIds = new Map<number, Buffer>();
  readonly #null: Buffer;
  #lastId = 0;
  #emitted = 0;
  #active = true;

  constructor(link: Link) {
    this.#link = link;
    this.#null = encode(link.codec, null);
    this.#turns = new SpoutTurns(link);
    this.#turns.start(() => link.events.ready(classicTraits(link)));
  }

  send(request: Request): void {
    if (this.#requests.push(request) === 1) this.#serve(request);
  }

  receive(command: string, message: Message): boolean {
    if (command === "emit") this.#emit(message);
    else if (command === "sync") this.#turns.sync();
    else return false;
    return true;
  }

  #emit(message: Message): void {
    const ownId = message.raw("id");
    this.#emitted++;
    if (!ownId || ownId.equals(this.#null)) {
      passClassicEmit(this.#link, message, { replay: "none" });
    } else {
      this.#ownIds.set(++this.#lastId, Buffer.from(ownId));
      passClassicEmit(this.#link, message, { replay: "spout", id: this.#lastId });
    }
  }

  #serve(request: Request): void {
    const turns = this.#turnsFor(request);
    const takeNext = (whenNone: () => void): void => {
      const { done, value } = turns.next();
      if (done) whenNone();
      else this.#turns.take(value[0], value[1], () => takeNext(() => this.#answer()));
    };
    takeNext(() => this.#link.pipe.after(0, () => this.#answer()));
  }

  #answer(): void {
    this.#requests.shift();
    if (this.#requests.length > 0) this.#serve(this.#requests[0]);
    this.#link.events.answered({});
  }

  *#turnsFor(request: Request): Generator<Turn, void> {
    switch (request.command) {
      case "next":
        yield* this.#nextTurns(request.count);
        break;
      case "ack":
      case "fail":
        yield* this.#outcomeTurns(request.command, request.ids);
        break;
      case "activate":
      case "deactivate":
        // The driver activated the spout when it started, so it sends nothing for the engine's first `activate`.
        if (this.#active === (request.command === "activate")) break;
        this.#active = !this.#active;
        yield [request.command];
    }
  }

  *#nextTurns(count: number): Generator<Turn, void> {
    const deadline = performance.now() + NEXT_MS;
    const enough = this.#emitted + count;
    let before: number;
    do {
      before = this.#emitted;
      yield ["next"];
    } while (this.#emitted > before && this.#emitted < enough && performance.now() < deadline);
  }

  *#outcomeTurns(command: "ack" | "fail", ids: IdRanges): Generator<Turn, void> {
    for (const id of eachId(ids)) {
      const ownId = this.#ownIds.get(id);
      this.#ownIds.delete(id);
      if (ownId) yield [command, ownId];
    }
  }
}
