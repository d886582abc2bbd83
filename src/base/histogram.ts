const SMALLEST_MS = 0.01;
const BUCKETS_PER_DOUBLING = 4;
const BUCKETS = 28 * BUCKETS_PER_DOUBLING;

/** The upper bound of each bucket, in milliseconds. Each is 19% above the one before. */
export const BUCKET_BOUNDS_MS: readonly number[] = Array.from(
  { length: BUCKETS },
  (_, bucket) => SMALLEST_MS * 2 ** (bucket / BUCKETS_PER_DOUBLING),
);

/** Counts the latencies since the run began. To get the latencies of an interval, subtract two readings. */
export class Histogram {
  readonly buckets = new Float64Array(BUCKETS);
  sumMs = 0;

  record(ms: number, count: number): void {
    const bucket = Math.ceil(Math.log2(Math.max(1, ms / SMALLEST_MS)) * BUCKETS_PER_DOUBLING);
    this.buckets[Math.min(bucket, BUCKETS - 1)] += count;
    this.sumMs += ms * count;
  }
}
