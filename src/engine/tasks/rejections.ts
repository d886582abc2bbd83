// The messages for tuples that a bolt has rejected for their event time.
import { dateText, duration } from "../../base/number-text.ts";
import type { Rejection } from "../../model/task.ts";
import type { Bolt } from "../../model/topology.ts";

const SMALLER_UNITS = [
  [1e3, "milliseconds"],
  [1e6, "microseconds"],
  [1e9, "nanoseconds"],
] as const;
/**
 * The seconds since 1970 for the years 1973 and 2286. If an event time falls in this range when it is read in a smaller
 * unit, it is probably in that unit.
 */
const PLAUSIBLE_SECONDS = [1e8, 1e10] as const;

export const REJECTION_HEADLINES: Record<Rejection["reason"], string> = {
  late: "got a late tuple, which is set aside as a dead letter",
  future: "got a tuple from the future, which is set aside as a dead letter",
};

export function explainRejection(reason: Rejection["reason"], time: number, bolt: Bolt, watermark: number): string {
  if (reason === "late") {
    return `Its event time is ${timeText(time)}, and the watermark of ${bolt.name} is ${timeText(watermark)}, so its window has closed. Raise \`lateness\`, or set \`late_stream\` to get such tuples on a stream.`;
  }
  const [least, most] = PLAUSIBLE_SECONDS;
  const unit = SMALLER_UNITS.find(([perSecond]) => time / perSecond >= least && time / perSecond < most);
  const advice = unit
    ? `It looks like ${unit[1]}, but event times are in seconds: divide it by ${unit[0]} in \`event_time\`.`
    : 'If such times are right, raise "max_future", or set it to none.';
  return `Its event time is ${unit ? time : timeText(time)}, which is more than ${duration(bolt.maxFutureMs)} ahead of the clock. ${advice}`;
}

/**
 * Formats a time as its seconds and its date. The date is left out beyond 8 × 10¹² seconds, which is about the most
 * that a `Date` can hold.
 */
function timeText(seconds: number): string {
  return Math.abs(seconds) < 8e12 ? `${seconds} (${dateText(seconds)})` : String(seconds);
}
