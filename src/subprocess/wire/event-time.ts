// Reads the keys that the feature `event-time` adds to a child's messages. protocol/state.md specifies them.

import type { Answer, EventTimeTraits, IdRanges, Rejection } from "../../model/task.ts";
import { type FieldType, type Message, NUMBER } from "./message.ts";

const REASON: FieldType<Rejection["reason"]> = {
  name: "late or future",
  fits: (value) => value === "late" || value === "future",
};

const TIMES: FieldType<number[]> = {
  name: "a list of finite numbers",
  fits: (value): value is number[] => Array.isArray(value) && value.every(Number.isFinite),
};

const COUNT: FieldType<number> = {
  name: "an integer of 0 or more",
  fits: (value): value is number => Number.isSafeInteger(value) && (value as number) >= 0,
};

interface Settings {
  readonly windows: boolean;
  readonly late_stream: boolean;
  readonly lateness: number;
}

const SETTINGS: FieldType<Settings> = {
  name: "a map with true or false for `windows` and `late_stream`, and 0 or more seconds for `lateness`",
  fits(value): value is Settings {
    const { windows, late_stream, lateness } = Object(value);
    return typeof windows === "boolean" && typeof late_stream === "boolean" && NUMBER.fits(lateness) && lateness >= 0;
  },
};

/** Reads the `sync` of `prepare`. Returns undefined if the bolt is not on event time. */
export function readEventTimeTraits(sync: Message): EventTimeTraits | undefined {
  const settings = sync.optional("on_event_time", SETTINGS);
  return settings && { windows: settings.windows, lateStream: settings.late_stream, lateness: settings.lateness };
}

export function readEventTimeAnswer(sync: Message): Pick<Answer, "late" | "outputWatermark"> {
  return { late: sync.optional("late", COUNT), outputWatermark: sync.optional("output_watermark", NUMBER) };
}

/**
 * Reads why and at which event times a bolt rejected the tuples `ids`, for example as late. Returns undefined if the
 * `fail` has no `reason`, and so is an ordinary failure.
 */
export function readRejection(fail: Message, ids: IdRanges): Rejection | undefined {
  const reason = fail.optional("reason", REASON);
  if (reason === undefined) return undefined;
  const times = fail.required("times", TIMES);
  let count = 0;
  for (let at = 1; at < ids.length; at += 2) count += ids[at];
  if (times.length !== count) throw fail.fault(`a rejection with ${times.length} \`times\` for ${count} \`ids\``);
  return { reason, times };
}
