// The batch protocol sends ids as ranges: a flat list of pairs of a first id and a count. For example, `[4, 2, 9, 1]`
// means the ids 4, 5 and 9.
import type { InputId } from "../outbox.ts";

export function addToRanges(ranges: number[], first: number, count: number): void {
  const last = ranges.length - 1;
  if (last > 0 && ranges[last - 1] + ranges[last] === first) ranges[last] += count;
  else ranges.push(first, count);
}

export function toRanges(ids: readonly InputId[]): number[] {
  const ranges: number[] = [];
  for (const id of ids) addToRanges(ranges, id as number, 1);
  return ranges;
}

export function idsIn(ranges: readonly number[]): number[] {
  const ids: number[] = [];
  for (let i = 0; i < ranges.length; i += 2) for (let n = 0; n < ranges[i + 1]; n++) ids.push(ranges[i] + n);
  return ids;
}
