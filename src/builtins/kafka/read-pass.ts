/** How far one partition has been read, and where it ends. */
export interface PartitionProgress {
  /** The offset of the first record that has not been emitted. */
  readonly nextOffset: number;
  /** Where the partition ended at its last fetch. It is undefined before the first fetch. */
  readonly endOffset: number | undefined;
}

/**
 * Tracks one pass, in which the spout reads the backlog of several partitions. During a pass the spout tells the engine
 * that unread records may be older than emitted ones. A pass ends even if records keep arriving, so that watermarks can
 * move. It first reads each partition up to where it ended when the pass began. Some partitions are then further in
 * time than others, so the pass goes on until all have reached the same timestamp.
 */
export class ReadPass {
  /**
   * The latest timestamp that a record may have to be read in this pass. It is infinite until each partition has been
   * read up to where it ended when the pass began.
   */
  lastTime = Number.POSITIVE_INFINITY;
  private readonly partitions: readonly PartitionProgress[];
  private readonly ends: (number | undefined)[];

  constructor(partitions: readonly PartitionProgress[]) {
    this.partitions = partitions;
    this.ends = partitions.map(({ endOffset }) => endOffset);
  }

  /**
   * Notes that the spout has taken records with timestamps up to `time`. The first time that all partitions have
   * reached the ends that they had when the pass began, `time` becomes the pass's `lastTime`.
   */
  onTaken(time: number): void {
    const { partitions, ends } = this;
    for (const [index, { endOffset }] of partitions.entries()) ends[index] ??= endOffset;
    const hasReachedEnds = partitions.every(({ nextOffset }, index) => nextOffset >= (ends[index] ?? Infinity));
    if (hasReachedEnds && this.lastTime === Number.POSITIVE_INFINITY) this.lastTime = time;
  }
}
