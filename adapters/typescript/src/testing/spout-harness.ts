import type { Value } from "../values/value.ts";
import { type Emitted, Harness, type Message, type Testable, type TestOptions } from "./harness.ts";

/** Prepares and activates a spout for a unit test. */
export function testSpout(spout: Testable, options: TestOptions = {}): Promise<SpoutHarness> {
  return SpoutHarness.start(spout, options);
}

/** Runs a spout in a unit test. If a hook throws, the promise of the step that ran it rejects. */
export class SpoutHarness extends Harness {
  /** This is true if the spout has said that it has no more tuples. */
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

  /**
   * Calls `nextTuple` until there are `count` new tuples, and resolves to their values. It stops early if a call emits
   * nothing or the spout is done.
   */
  async next(count = 1): Promise<Value[][]> {
    const start = this.emits.length;
    for (let before = -1; before < this.emits.length && this.emits.length < start + count; ) {
      before = this.emits.length;
      this.done = (await this.ask({ command: "next", count: 1 })).done === true;
    }
    return this.emits.slice(start).map((emit) => emit.values);
  }

  /** Acks these tuples, which must be items of `emits`. */
  ack(...tuples: Emitted[]): Promise<void> {
    return this.#tell("ack", tuples);
  }

  /**
   * Fails these tuples, which must be items of `emits`. The spout is not told about a tuple that the host would replay.
   */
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

  /** Interrupts a `next` step while the spout is inside `waiting`, as Ctrl-C would. */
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
