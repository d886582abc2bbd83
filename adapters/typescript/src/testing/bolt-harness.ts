import { json } from "../batch/codecs.ts";
import { idsIn } from "../batch/id-ranges.ts";
import type { Request } from "../batch/requests.ts";
import type { Context } from "../context.ts";
import { Outputs } from "../outputs.ts";
import type { Time } from "../time/seconds.ts";
import { TimeReader } from "../time/time-reader.ts";
import type { RejectionReason } from "../tuple.ts";
import { readEscapes } from "../values/escapes.ts";
import type { Emittable, Value } from "../values/value.ts";
import {
  byStream,
  type Emitted,
  Harness,
  type Message,
  type Streams,
  type Testable,
  type TestOptions,
} from "./harness.ts";

export interface BoltTestOptions extends TestOptions {
  /** The fields of the inputs, which come from a component named `source`. */
  readonly inputs?: Streams;
  /** The fields of inputs from other components, by their name. */
  readonly sources?: Readonly<Record<string, Streams>>;
  /** The time at which the wall clock of timers and windows starts. The default is 0. */
  readonly now?: Time;
  /** The zone in which a time with no zone is read, as in a topology. The default is UTC. */
  readonly timezone?: string;
  /** A tuple whose event time is above this is rejected. By default there is no such limit. */
  readonly maxTime?: Time;
}

/** An input that a real run would make a dead letter at once, because of its event time. */
export interface Rejection {
  readonly values: Value[];
  readonly reason: RejectionReason;
  /** The event time, in seconds. */
  readonly time: number;
}

export interface Failure {
  readonly values: Value[];
  /** The stack trace, unless the bolt failed the input by hand. */
  readonly error: string | undefined;
}

type TestableBolt = Testable & { processMany?: unknown };
type Row = readonly Emittable[];

/** Prepares a bolt for a unit test. */
export function testBolt(bolt: TestableBolt, options: BoltTestOptions = {}): Promise<BoltHarness> {
  return BoltHarness.start(bolt, options);
}

/**
 * Runs a bolt in a unit test. Each step, such as `feed` or `tick`, ends with a checkpoint, or with a rollback if
 * anything in it failed. If a hook that has no input throws, the step's promise rejects.
 */
export class BoltHarness extends Harness {
  /** The values of the inputs that were acked. */
  readonly acked: Value[][] = [];
  readonly failed: Failure[] = [];
  readonly rejected: Rejection[] = [];
  readonly #times: TimeReader;
  readonly #maxTime: number | undefined;
  readonly #bolt: TestableBolt;
  readonly #sources: Record<string, Streams>;
  /** The values of all inputs so far. An input's id is its index in this list plus 1. */
  readonly #inputs: Value[][] = [];

  static async start(bolt: TestableBolt, options: BoltTestOptions): Promise<BoltHarness> {
    const harness = new BoltHarness(bolt, options);
    await harness.start("bolt", options, harness.#sources);
    await harness.#step({ command: "prepare" });
    return harness;
  }

  private constructor(bolt: TestableBolt, { inputs, sources, now = 0, timezone, maxTime }: BoltTestOptions) {
    super(bolt);
    this.#bolt = bolt;
    this.#sources = { ...(inputs && { source: inputs }), ...sources };
    this.#times = new TimeReader(timezone);
    this.#maxTime = maxTime === undefined ? undefined : this.#times.read(maxTime, "maxTime");
    this.clock = this.#times.read(now, "now");
  }

  /** Processes tuples one by one, or as one batch if the bolt has `processMany`. */
  feed(...tuples: Row[]): Promise<void> {
    return this.feedFrom({}, ...tuples);
  }

  async feedFrom({ component = "source", stream = "default" }, ...tuples: Row[]): Promise<void> {
    const fields = byStream(this.#sources[component] ?? {});
    if (!fields[stream]) throw new TypeError(`Give the fields of "${component}" on "${stream}" in inputs or sources.`);
    const sender = new Outputs({ componentid: component, "stream->outputfields": fields } as Context, json.dialect);
    const rows = tuples.map((tuple) => {
      const row: Value[] = [];
      sender.copy(sender.route(tuple, { stream }), tuple, row, 0);
      return row;
    });
    for (const batch of this.#bolt.processMany && rows.length > 0 ? [rows] : rows.map((row) => [row])) {
      const id = this.#inputs.length + 1;
      for (const row of batch) this.#inputs.push(structuredClone(row).map(readEscapes));
      await this.#step({
        command: "tuples",
        id,
        comp: component,
        stream,
        task: 2,
        count: batch.length,
        values: batch.flat(),
        max_time: this.#maxTime,
      });
    }
  }

  tick(seconds = 1): Promise<void> {
    return this.#step({ command: "tick", seconds });
  }

  /** Moves the wall clock forward, and fires the timers and closes the windows that are then due. */
  advance(seconds: number): Promise<void> {
    this.clock += seconds;
    return this.#step({ command: "timers" });
  }

  /** Moves the watermark forward, and fires the timers and closes the windows that are then due. */
  watermark(time: Time): Promise<void> {
    return this.#step({ command: "watermark", time: this.#times.read(time, "A watermark") });
  }

  flush(): Promise<void> {
    return this.#step({ command: "flush" });
  }

  /** Ends the input. */
  finish(): Promise<void> {
    return this.#step({ command: "finish" });
  }

  protected receive({ command, ids, error, reason, times, anchors, counts }: Message, tuples: Emitted[]): void {
    if (command === "ack") for (const values of this.#inputsIn(ids)) this.acked.push(values);
    if (command === "fail") {
      for (const [index, values] of this.#inputsIn(ids).entries()) {
        if (reason === undefined) this.failed.push({ values, error });
        else this.rejected.push({ values, reason, time: times[index] });
      }
    }
    if (command !== "emit") return;
    const inputs = anchors.map((anchor) =>
      anchor === null ? null : this.#inputsIn(Array.isArray(anchor) ? anchor : [anchor, 1]),
    );
    const inputsByRow = counts.flatMap((count, run) => Array<Value[][] | null>(count).fill(inputs[run]));
    for (const [row, tuple] of tuples.entries()) this.emits.push({ ...tuple, anchors: inputsByRow[row] });
  }

  #inputsIn(ranges: readonly number[]): Value[][] {
    return idsIn(ranges).map((id) => this.#inputs[id - 1]);
  }

  async #step(request: Request): Promise<void> {
    const failures = this.failed.length;
    try {
      await this.ask(request);
      await this.ask({ command: this.failed.length > failures ? "restore" : "checkpoint" });
    } catch (error) {
      await this.ask({ command: "restore" });
      throw error;
    }
  }
}
