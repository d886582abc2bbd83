/** What a pass needs to know about a partition. */
export interface PartitionProgress {
  /** The offset of the first record that has not been emitted. */
  readonly nextOffset: number;
  /** Where the partition ended at its last fetch. It is undefined before the first fetch. */
  readonly endOffset: number | undefined;
}

/**
 * One pass over the backlog of several partitions. The spout is behind (see `Answer.behind`) while a pass is under way.
 * A pass ends even if records keep arriving, so that watermarks can move.
 *
 * It first reads each partition up to where it ended when the pass began. Some partitions are then further than others,
 * so the pass goes on until all have reached the same timestamp.
 */
export class ReadPass {
  /** The pass takes no record with a later timestamp. It is infinite until all partitions have reached their ends. */
  lastTime = Number.POSITIVE_INFINITY;
  private readonly partitions: readonly PartitionProgress[];
  private readonly ends: (number | undefined)[];

  constructor(partitions: readonly PartitionProgress[]) {
    this.partitions = partitions;
    this.ends = partitions.map(({ endOffset }) => endOffset);
  }

  /** The spout has been taking records with timestamps up to `time`. */
  onTaken(time: number): void {
    const { partitions, ends } = this;
    for (const [index, { endOffset }] of partitions.entries()) ends[index] ??= endOffset;
    const hasReachedEnds = partitions.every(({ nextOffset }, index) => nextOffset >= (ends[index] ?? Infinity));
    if (hasReachedEnds && this.lastTime === Number.POSITIVE_INFINITY) this.lastTime = time;
  }
}
