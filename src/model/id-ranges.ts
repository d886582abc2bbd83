import type { IdRanges } from "./task.ts";

export function* eachId(ranges: IdRanges): Generator<number> {
  for (let at = 0; at < ranges.length; at += 2) {
    for (let id = ranges[at]; id < ranges[at] + ranges[at + 1]; id++) yield id;
  }
}
