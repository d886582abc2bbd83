import { type Part, partitionRows } from "../../values/partition.ts";
import type { Rows } from "../../values/rows.ts";

export interface SampleLimits {
  readonly rows: number;
  readonly bytes: number;
}

interface Candidate {
  readonly batch: Rows;
  readonly row: number;
  readonly bytes: number;
  /** A random number from 0 to 1. The rows with the lowest keys stay in the sample. */
  readonly key: number;
}

/**
 * A uniform random sample of rows, limited in number and in bytes. In effect each row gets a random key, and the rows with
 * the lowest keys are kept (bottom-k sampling). The code jumps over the rows whose keys would be too high, so a fast stream
 * costs little more than a slow one.
 */
export class RowSample {
  private readonly limits: SampleLimits;
  private readonly random: () => number;
  /** The rows that may end up in the sample, in the order of their arrival. */
  private candidates: Candidate[] = [];
  private bytes = 0;
  private seen = 0;
  /** A row whose key is at least this high can no longer be in the sample. */
  private threshold = 1;

  constructor(limits: SampleLimits, random = Math.random) {
    this.limits = limits;
    this.random = random;
  }

  add(batch: Rows): void {
    const { offsets, width, count } = batch;
    this.seen += count;
    for (let row = this.gap(); row < count; row += 1 + this.gap()) {
      const bytes = offsets[(row + 1) * width] - offsets[row * width];
      this.candidates.push({ batch, row, bytes, key: this.random() * this.threshold });
      this.bytes += bytes;
      if (this.candidates.length > 2 * this.limits.rows || this.bytes > 2 * this.limits.bytes) this.trim();
    }
  }

  /** Returns the sampled rows in their original order and the number of rows that were added. Then starts a new sample. */
  take(): { parts: Rows[]; seen: number } {
    this.trim();
    const { candidates, seen } = this;
    this.candidates = [];
    this.bytes = 0;
    this.seen = 0;
    this.threshold = 1;
    return { parts: gather(candidates), seen };
  }

  /**
   * Returns a random number of rows to skip before the next row whose key is below the threshold. That number has a
   * geometric distribution.
   */
  private gap(): number {
    return this.threshold === 1 ? 0 : Math.floor(Math.log1p(-this.random()) / Math.log1p(-this.threshold));
  }

  /**
   * Drops the candidate rows with the highest keys until the others fit the limits, and lowers the threshold to match.
   * One row is always kept, however large it is.
   */
  private trim(): void {
    for (;;) {
      const { candidates, limits } = this;
      // The limit on bytes is converted to a number of rows by using the rows' mean size. That is only an estimate, so
      // the loop may need several passes to meet the limit.
      const fitting =
        this.bytes > limits.bytes ? Math.floor((candidates.length * limits.bytes) / this.bytes) : Infinity;
      const kept = Math.max(1, Math.min(limits.rows, fitting));
      if (candidates.length <= kept) return;
      this.threshold = new Float64Array(candidates.map(({ key }) => key)).sort()[kept];
      this.candidates = candidates.filter(({ key }) => key < this.threshold);
      this.bytes = this.candidates.reduce((sum, { bytes }) => sum + bytes, 0);
    }
  }
}

/** Copies the candidate rows out of their batches. Returns one `Rows` for each batch. */
function gather(candidates: readonly Candidate[]): Rows[] {
  const selections: { batch: Rows; isChosen: Int32Array }[] = [];
  for (const [index, { batch, row }] of candidates.entries()) {
    const previous = candidates[index - 1];
    // A retry may send the same batch twice in a row. A row number that does not rise shows that the second copy has
    // begun, so it also starts a new selection.
    if (previous?.batch !== batch || previous.row >= row)
      selections.push({ batch, isChosen: new Int32Array(batch.count) });
    selections[selections.length - 1].isChosen[row] = 1;
  }
  return selections.map(({ batch, isChosen }) => (partitionRows(batch, isChosen, 2, isChosen)[1] as Part).rows);
}
