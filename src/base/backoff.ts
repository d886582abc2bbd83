/**
 * Returns the wait before the next attempt. The wait starts at `first`, and doubles with each earlier attempt until it
 * reaches `most`.
 */
export function backoff([first, most]: readonly [number, number], earlierTries: number): number {
  return Math.min(most, first * 2 ** earlierTries);
}
