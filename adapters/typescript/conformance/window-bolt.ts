import {
  type Key,
  Session,
  Sliding,
  Tumbling,
  type Tuple,
  type Value,
  type Window,
  WindowBolt,
} from "polybolt/adapter";

interface Settings {
  kind: "tumbling" | "sliding" | "session";
  length: number;
  count?: number;
  gap: number;
  every: number;
  event_time?: boolean;
  lateness?: number;
  late_stream?: string;
  early?: number;
  result_sleep?: number;
  timer_after: number;
}

/** This is the value that a hook returns when it has no `return`, as can happen in JavaScript. */
const NOTHING = undefined as never;

function shapeOf({ kind, length, count, gap, every }: Settings): WindowBolt["window"] {
  if (kind === "session") return new Session(gap);
  if (kind === "tumbling") return new Tumbling(count === undefined ? length : { count });
  return count === undefined ? new Sliding(length, every) : new Sliding({ count, every });
}

export class NoMergeWindowBolt extends WindowBolt<Value[]> {
  declare window: WindowBolt["window"];

  override prepare(): void {
    const settings = this.conf["testee.window"] as Settings;
    this.window = shapeOf(settings);
    this.lateness = settings.lateness;
    this.lateStream = settings.late_stream;
    this.early = settings.early;
    if (settings.event_time) this.eventTime = (tuple) => tuple.values[1] as number;
  }

  override key = (tuple: Tuple) => tuple.values[0] as string;
  start = () => [];

  fold(values: Value[], tuple: Tuple): Value[] {
    if (tuple.values[2] === "fold-raises") throw new Error("fold-raises");
    return tuple.values[2] === "fold-returns-nothing" ? NOTHING : [...values, tuple.values[2]];
  }

  result({ key, start, end, final }: Window, values: Value[]): void {
    const { result_sleep } = this.conf["testee.window"] as Settings;
    if (result_sleep) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, result_sleep);
    this.emit([[key, start, end, final, values]]);
    if (final) values.length = 0;
  }
}

export class TesteeWindowBolt extends NoMergeWindowBolt {
  override merge(earlier: Value[], later: Value[]): Value[] {
    if (later.includes("merge-returns-nothing")) return NOTHING;
    earlier.push(...later.splice(0));
    return earlier;
  }
}

export class TimerWindowBolt extends TesteeWindowBolt {
  override onTimer = (key: Key, time: number) => this.emit([["timer", key, time]]);

  override result(window: Window, values: Value[]): void {
    super.result(window, values);
    this.setTimer("result", { after: (this.conf["testee.window"] as Settings).timer_after });
  }
}
