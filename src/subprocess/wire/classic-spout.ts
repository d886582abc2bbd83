import { eachId } from "../../model/id-ranges.ts";
import type { IdRanges, Request } from "../../model/task.ts";
import { classicTraits, passClassicEmit } from "./classic.ts";
import type { Driver, Link } from "./driver.ts";
import { encode } from "./encode.ts";
import type { Message } from "./message.ts";
import { type SpoutCommand, SpoutTurns } from "./spout-turns.ts";

/** How long one `next` request goes on asking for tuples. */
const NEXT_MS = 10;

type Turn = readonly [command: SpoutCommand, id?: Buffer];

/** Storm's ShellSpout. Each request becomes a series of turns, taken strictly one at a time. */
export class ClassicSpout implements Driver {
  readonly #link: Link;
  readonly #turns: SpoutTurns;
  /** The first is being served. */
  readonly #requests: Request[] = [];
  /** The spout's own ids, as it encoded them, by the numbers that the engine knows. */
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
        // The spout was activated as it started, so the engine's first `activate` needs no turn.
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
