/** The wait before the next try. It starts at `first`, and doubles with each earlier try until it reaches `most`. */
export function backoff([first, most]: readonly [number, number], earlierTries: number): number {
  return Math.min(most, first * 2 ** earlierTries);
}
