import type { Value } from "../values/value.ts";
import { type Emitted, Harness, type Message, type Testable, type TestOptions } from "./harness.ts";

/** Prepares and activates a spout for a unit test. */
export function testSpout(spout: Testable, options: TestOptions = {}): Promise<SpoutHarness> {
  return SpoutHarness.start(spout, options);
}

/** A hook's error rejects the step that ran it. */
export class SpoutHarness extends Harness {
  /** Whether the spout has said that it has no more. */
  done = false;
  readonly #wireIds = new Map<Emitted, number>();
  readonly #replayedByHost = new Set<Emitted>();

  static async start(spout: Testable, options: TestOptions): Promise<SpoutHarness> {
    const harness = new SpoutHarness(spout);
    await harness.start("spout", options, {});
    await harness.ask({ command: "prepare" });
    await harness.activate();
    return harness;
  }

  /** Calls `nextTuple` until it has given `count` tuples, gives none or is done. Resolves to the new tuples' values. */
  async next(count = 1): Promise<Value[][]> {
    const start = this.emits.length;
    for (let before = -1; before < this.emits.length && this.emits.length < start + count; ) {
      before = this.emits.length;
      this.done = (await this.ask({ command: "next", count: 1 })).done === true;
    }
    return this.emits.slice(start).map((emit) => emit.values);
  }

  /** Takes entries of `emits`. */
  ack(...tuples: Emitted[]): Promise<void> {
    return this.#tell("ack", tuples);
  }

  /** Takes entries of `emits`. A tuple that the host would replay is not reported to the spout. */
  fail(...tuples: Emitted[]): Promise<void> {
    return this.#tell(
      "fail",
      tuples.filter((tuple) => !this.#replayedByHost.has(tuple)),
    );
  }

  async activate(): Promise<void> {
    await this.ask({ command: "activate" });
  }

  async deactivate(): Promise<void> {
    await this.ask({ command: "deactivate" });
  }

  /** Makes a `next` that is inside `waiting` give up, as Ctrl-C would. */
  interrupt(): void {
    this.server.handler.interrupt?.(false);
  }

  protected receive({ id, replay }: Message, tuples: Emitted[]): void {
    for (const [row, tuple] of tuples.entries()) {
      this.emits.push(tuple);
      if (id !== undefined) this.#wireIds.set(tuple, id + row);
      if (replay === "host") this.#replayedByHost.add(tuple);
    }
  }

  async #tell(command: "ack" | "fail", tuples: Emitted[]): Promise<void> {
    if (!tuples.every((tuple) => this.emits.includes(tuple))) throw new TypeError(`${command} takes entries of emits.`);
    const ids = tuples.flatMap((tuple) => this.#wireIds.get(tuple) ?? []).flatMap((id) => [id, 1]);
    if (ids.length > 0) await this.ask({ command, ids });
  }
}
